"""The two shapes of a server process: one service, or all of them."""

import asyncio
import fcntl
import socket
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import structlog
from pydantic import SecretStr

from lowtide.errors import Conflict, Fault, Refusal, suggest_one_of
from lowtide.service.links import open_links
from lowtide.service.logs import configure_logging
from lowtide.service.server import listen, serving, stop_signal
from lowtide.service.token import ensure_token
from lowtide.settings import Settings
from lowtide_cli.client import URL_FILE, HubClient
from lowtide_cli.demo.fleet import DEMO_SETTINGS
from lowtide_cli.demo.tour import touring
from lowtide_cli.output import say
from lowtide_cli.services import SERVICES, check_config_file

log = structlog.get_logger()


def serve_one(name: str, host: str, port: int | None, flags: Mapping[str, object]) -> None:
    if not (service := SERVICES.get(name)):
        mend = suggest_one_of(name, SERVICES)
        raise Refusal(Fault(rule="known-service", field=name, message="is not a service", suggestion=mend))
    if stray := next((flag for flag in flags if flag not in service.settings_type.model_fields), None):
        field, message = f"--{stray.replace('_', '-')}", f"does not apply to the {name}"
        raise Refusal(Fault(rule="unknown-field", field=field, message=message, suggestion="Leave it out"))
    check_config_file()
    settings = service.settings_type.load().model_copy(update=flags)
    configure_logging(settings, name)
    if not settings.amqp_url:
        log.warning("LOWTIDE_AMQP_URL is unset, so this service cannot hear the others")

    async def run(listener: socket.socket) -> None:
        async with open_links(settings, name) as links, service.running(settings, links) as app, serving(app, listener):
            stop = stop_signal()
            log.info("serving", url=_url_of(listener))
            await stop.wait()
        log.info("stopped")

    with listen(host, service.default_port if port is None else port) as listener:
        asyncio.run(run(listener))


def serve_all(host: str, port: int, engine_port: int, *, demo: bool) -> None:
    if port and port == engine_port:
        message = f"is {port}, which is the hub's port"
        raise Refusal(Fault(rule="port", field="--engine-port", message=message, suggestion="Choose another"))
    check_config_file()
    shared = Settings.load()
    with (
        _only_process_in(shared.data_dir),
        listen(host, port) as hub,
        listen(host, engine_port, "--engine-port") as engine,
    ):
        token = ensure_token(shared)
        overrides: dict[str, object] = {"token": SecretStr(token), "allow_local": True}
        if demo:
            # Its own folder keeps real jobs away from clusters whose carbon is made up.
            overrides |= {name: value for name, value in DEMO_SETTINGS.items() if name not in shared.model_fields_set}
            overrides["data_dir"] = shared.data_dir / "demo"
        settings = {name: SERVICES[name].settings_type.load().model_copy(update=overrides) for name in _UP_ORDER}
        configure_logging(settings["hub"], "up")
        (shared.data_dir / URL_FILE).write_text(f"{_url_of(hub)}\n")
        asyncio.run(_run_all(settings, hub, engine, token if demo else None))


_UP_ORDER = ("decision-engine", "hub", "dispatcher")
"""Each starts after the one that it asks questions of."""


async def _run_all(
    settings: Mapping[str, Settings], hub: socket.socket, engine: socket.socket, demo_token: str | None
) -> None:
    async with AsyncExitStack() as stack:
        links = await stack.enter_async_context(open_links(settings["hub"], "up"))
        apps = {
            name: await stack.enter_async_context(SERVICES[name].running(settings[name], links)) for name in _UP_ORDER
        }
        await stack.enter_async_context(serving(apps["decision-engine"], engine))
        await stack.enter_async_context(serving(apps["hub"], hub))
        stop = stop_signal()
        say(f"Lowtide is up at {_url_of(hub)} (API pages: /docs), with its data in {settings['hub'].data_dir}.")
        say("`lowtide token` prints the admin token. Ctrl-C stops Lowtide, and running jobs carry on.")
        if demo_token:
            await stack.enter_async_context(touring(HubClient(_url_of(hub), demo_token), links.bus))
        await stop.wait()


@contextmanager
def _only_process_in(data_dir: Path) -> Iterator[None]:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data_dir / "up.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            mend = "Stop it, or give this one another LOWTIDE_DATA_DIR"
            raise Conflict(f"Another `lowtide up` is using {data_dir}. {mend}.") from None
        yield


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
