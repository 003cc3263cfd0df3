"""The routes of routed services, which are k8s-carbonrouter's."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response

from lowtide.clock import Clock
from lowtide.errors import Refusal, split_suggestion
from lowtide.messages.traffic import service_name
from lowtide.parsing import parse
from lowtide.service.http import documented_body, read_json
from lowtide.settings import Settings
from lowtide.values import Text, Value
from lowtide_decision_engine.carbon.forecasts import FIRST_USE_SECONDS
from lowtide_decision_engine.carbon.sources import Sources
from lowtide_decision_engine.traffic.changes import Override, configured, overridden, retired
from lowtide_decision_engine.traffic.config import TrafficConfig
from lowtide_decision_engine.traffic.reading import read_config
from lowtide_decision_engine.traffic.schedule import Schedule
from lowtide_decision_engine.traffic.service.evaluating import Evaluator
from lowtide_decision_engine.traffic.service.storage import ServiceStorage, existing
from lowtide_decision_engine.traffic.store import services

EXAMPLE_CONFIG = {
    "scheduler": {"policy": "forecast-aware-global", "targetError": 0.15, "carbonTarget": "GB"},
    "flavours": [{"precision": 100, "carbonIntensity": 1}, {"precision": 50, "carbonIntensity": 0.6}],
}
EXAMPLE_OVERRIDE = {"flavourWeights": {"precision-100": 80, "precision-50": 20}}


class Accepted(Value):
    status: Literal["accepted"] = "accepted"
    warnings: tuple[str, ...] = ()


class Pending(Value):
    status: Literal["pending"] = "pending"


class Services(Value):
    services: tuple[str, ...]


async def _service(namespace: str, name: str) -> str:
    try:
        return service_name(f"{namespace}/{name}")
    except ValueError as error:
        raise Refusal.of("valid-value", "NS/NAME", *split_suggestion(str(error))) from None


Name = Annotated[str, Depends(_service)]
Owner = Annotated[Text | None, Query(max_length=300, description="A label by which a sender finds its configs again")]
Exclusive = Annotated[bool, Query(description="Answer 409 rather than replace a config that has another owner")]


def traffic_routes(
    storage: ServiceStorage, evaluator: Evaluator, sources: Sources, settings: Settings, clock: Clock
) -> APIRouter:
    router = APIRouter(tags=["traffic"])

    async def body_of(request: Request) -> object:
        return await read_json(request, max_bytes=settings.max_body_bytes, max_nesting=settings.max_nesting)

    @router.get("/services")
    async def list_services(owner: Owner = None) -> Services:
        """The name of every routed service."""
        return Services(services=tuple(await storage.names(owner)))

    @router.put(
        "/config/{namespace}/{name}",
        status_code=202,
        openapi_extra=documented_body(TrafficConfig, EXAMPLE_CONFIG),
    )
    async def put_config(
        service: Name, request: Request, owner: Owner = None, exclusive: Exclusive = False
    ) -> Accepted:
        """Make a routed service, or replace its config. Its ledger is kept. `warnings` names what has no effect."""
        config, warnings = read_config(await body_of(request))
        unserved = await sources.why_unserved(config.scheduler.carbon_target, FIRST_USE_SECONDS)
        async with storage.changing(service) as connection:
            stored = await services.find(connection, service)
            await services.save(connection, configured(stored, service, config, owner, exclusive=exclusive))
        await evaluator.evaluate(service)
        if unserved:
            warnings.insert(0, f"carbonTarget: {unserved.problem}, so carbon is unknown. {unserved.suggestion}.")
        return Accepted(warnings=tuple(warnings))

    @router.delete("/config/{namespace}/{name}", status_code=204)
    async def delete_config(service: Name) -> None:
        """No more schedules are made. Its ledger is kept, and applies again if the name gets a new config."""
        async with storage.changing(service) as connection:
            await services.save(connection, retired(await existing(connection, service)))
        await evaluator.evaluate(service)

    @router.get("/config/{namespace}/{name}")
    async def get_config(service: Name) -> TrafficConfig:
        """With every default filled in."""
        return (await storage.get(service)).config

    @router.get("/schedule/{namespace}/{name}", responses={202: {"model": Pending}})
    async def get_schedule(service: Name, response: Response) -> Schedule | Pending:
        """The latest schedule, or 202 before the first."""
        if schedule := (await storage.get(service)).schedule:
            return schedule
        response.status_code = 202
        return Pending()

    @router.post(
        "/schedule/{namespace}/{name}/manual",
        status_code=202,
        openapi_extra=documented_body(Override, EXAMPLE_OVERRIDE),
    )
    async def override_schedule(service: Name, request: Request) -> Accepted:
        """Use these weights for `validFor` seconds, as far as the quality floor allows."""
        override = parse(Override, await body_of(request))
        async with storage.changing(service) as connection:
            await services.save(connection, overridden(await existing(connection, service), override, clock()))
        await evaluator.evaluate(service)
        return Accepted()

    return router
