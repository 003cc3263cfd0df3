"""The two shapes of a server process: one service, or all of them."""

import asyncio
import fcntl
import socket
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, contextmanager
from pathlib import Path
from typing import Any

import structlog
import uvloop
from pydantic import SecretStr, ValidationError

from lowtide.errors import Conflict, Refusal, suggest_one_of
from lowtide.parsing import fault_from
from lowtide.service.links import open_links
from lowtide.service.passes import sign_in_link
from lowtide.service.token import ensure_token
from lowtide.settings import Settings
from lowtide_cli.output import say
from lowtide_cli.serving.freezing import freezing_survivors
from lowtide_cli.serving.logs import configure_logging
from lowtide_cli.serving.server import listen, proxying, serving, stop_signal
from lowtide_cli.serving.services import SERVICES, check_config_file

log = structlog.get_logger()

METRICS_PORT = 8001


def serve_one(
    name: str, host: str, port: int | None, flags: Mapping[str, object], metrics_port: int | None = None
) -> None:
    """`flags` are settings, by their names."""
    if not (service := SERVICES.get(name)):
        raise Refusal.of("known-service", name, "is not a service", suggest_one_of(name, SERVICES))
    strays = [flag for flag in flags if flag not in service.settings_type.model_fields]
    if metrics_port is not None and name != "router":
        strays.append("metrics_port")
    if strays:
        raise Refusal.of("unknown-field", _flag(strays[0]), f"does not apply to the {name}", "Leave it out")
    check_config_file()
    settings = _with_flags(service.settings_type, flags)
    configure_logging(settings, name)
    if not settings.amqp_url and service.needs_bus and not service.on_request_path:
        log.warning("LOWTIDE_AMQP_URL is unset, so this service cannot hear the others")
    with ExitStack() as ports:
        listener = ports.enter_context(listen(host, service.default_port if port is None else port))
        proxy_listener = None
        if name == "router":
            metrics_port = METRICS_PORT if metrics_port is None else metrics_port
            _check_apart(listener.getsockname()[1], "the router's", metrics_port, "--metrics-port")
            proxy_listener, listener = listener, ports.enter_context(listen(host, metrics_port, "--metrics-port"))
        run = uvloop.run if service.uses_uvloop else asyncio.run
        run(_run_one(name, settings, listener, proxy_listener))


async def _run_one(name: str, settings: Settings, listener: socket.socket, proxy: socket.socket | None) -> None:
    async with AsyncExitStack() as stack:
        links = await stack.enter_async_context(open_links(settings, name))
        app = await stack.enter_async_context(SERVICES[name].running(settings, links))
        await stack.enter_async_context(serving(app, listener))
        if proxy:
            await stack.enter_async_context(proxying(app.state.proxy, proxy))
        stack.enter_context(freezing_survivors())
        stop = stop_signal()
        log.info("serving", url=_url_of(proxy or listener))
        await stop.wait()
    log.info("stopped")


def _with_flags(settings_type: type[Settings], flags: Mapping[str, Any]) -> Settings:
    settings_type.load()  # so that what is wrong below can only be a flag
    try:
        return settings_type(**flags)
    except ValidationError as error:
        faults = map(fault_from, error.errors())
        raise Refusal(*(fault.model_copy(update={"field": _flag(fault.field)}) for fault in faults)) from None


def _flag(setting: str) -> str:
    return {"targets": "--target", "pin_policy": "--policy"}.get(setting, f"--{setting.replace('_', '-')}")


def _check_apart(port: int, whose: str, other_port: int, other_flag: str) -> None:
    if port and port == other_port:
        raise Refusal.of("port", other_flag, f"is {port}, which is {whose} port", "Choose another")


def serve_all(host: str, port: int, engine_port: int, *, demo: bool) -> None:
    # A service that runs by itself does without the client, and so without the API's types.
    from lowtide.client.finding import URL_FILE
    from lowtide_cli.demo.fleet import DEMO_SETTINGS

    _check_apart(port, "the hub's", engine_port, "--engine-port")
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
            # Its own folder, and no shared server, keep real jobs away from clusters whose carbon is made up.
            overrides |= {name: value for name, value in DEMO_SETTINGS.items() if name not in shared.model_fields_set}
            overrides["data_dir"] = shared.data_dir / "demo"
            if servers := [name for name in ("database_url", "amqp_url", "redis_url") if getattr(shared, name)]:
                overrides |= dict.fromkeys(servers)
                say(f"The demo keeps to itself, and ignores {', '.join(f'LOWTIDE_{n.upper()}' for n in servers)}.")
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
        stack.enter_context(freezing_survivors())
        stop = stop_signal()
        say(f"Lowtide is up at {_url_of(hub)} (API pages: /docs), with its data in {settings['hub'].data_dir}.")
        say(f"The decision engine is at {_url_of(engine)} (API pages: /docs).")
        say(f"Dashboard: {sign_in_link(_url_of(hub), ensure_token(settings['hub']), links.clock())}")
        say("That link signs in once, within 15 minutes, and `lowtide dashboard` prints another.")
        say("`lowtide token` prints the admin token. Ctrl-C stops Lowtide, and running jobs carry on.")
        if demo_token:
            from lowtide.client import Client
            from lowtide_cli.demo.host import simulated_host
            from lowtide_cli.demo.tour import touring
            from lowtide_cli.demo.traffic import routed_demo

            routed = routed_demo(settings["decision-engine"], links, _url_of(engine), demo_token)
            await stack.enter_async_context(routed)
            await stack.enter_async_context(simulated_host(links, settings["hub"].data_dir))
            await stack.enter_async_context(touring(Client(_url_of(hub), demo_token), links.bus))
        await stop.wait()


@contextmanager
def _only_process_in(data_dir: Path) -> Iterator[None]:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data_dir / "up.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            suggestion = "Stop it, or give this one another LOWTIDE_DATA_DIR"
            raise Conflict(f"Another `lowtide up` is using {data_dir}. {suggestion}.") from None
        yield


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
