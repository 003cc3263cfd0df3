"""Every service that the command can run."""

import os
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from importlib import import_module

from fastapi import FastAPI

from lowtide.errors import Fault, Refusal, suggest_one_of
from lowtide.service.links import Links
from lowtide.settings import Settings, read_config_file
from lowtide_decision_engine.settings import EngineSettings
from lowtide_dispatcher.settings import DispatcherSettings
from lowtide_hub.settings import HubSettings


@dataclass(frozen=True)
class Service:
    package: str
    settings_type: type[Settings]
    default_port: int

    def running(self, settings: Settings, links: Links) -> AbstractAsyncContextManager[FastAPI]:
        """A service's libraries are imported only by the process that runs it."""
        started: AbstractAsyncContextManager[FastAPI] = import_module(f"{self.package}.bootstrap").running(
            settings, links
        )
        return started


SERVICES = {
    "hub": Service("lowtide_hub", HubSettings, 8080),
    "decision-engine": Service("lowtide_decision_engine", EngineSettings, 8081),
    "dispatcher": Service("lowtide_dispatcher", DispatcherSettings, 8082),
}


def check_config_file() -> None:
    """One file may serve every service, so a key is a typo only if none of them knows it."""
    known = {name for service in SERVICES.values() for name in service.settings_type.model_fields}
    faults = [
        Fault(rule="unknown-field", field=key, message="is not a setting", suggestion=suggest_one_of(key, known, 60))
        for key in read_config_file()
        if key not in known
    ]
    if faults:
        raise Refusal(*faults, source=os.environ["LOWTIDE_CONFIG"])
