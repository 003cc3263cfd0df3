"""Serving an app on a port until the process is told to stop."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp

from lowtide.errors import Fault, Refusal

DRAIN_SECONDS = 3


def listen(host: str, port: int, flag: str = "--port") -> socket.socket:
    """Take the port before anything else starts, so that a taken one costs nothing."""
    try:
        with ExitStack() as on_failure:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = on_failure.enter_context(socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP))
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((host, port))
            on_failure.pop_all()
    except OSError as error:
        message = f"cannot listen on {host}:{port}: {error.strerror}"
        raise Refusal(
            Fault(rule="port", field=flag, value=port, message=message, suggestion="Choose another")
        ) from None
    return listener


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # `stop_signal` owns them, since one process may run several servers


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    """Answer requests in the background. On the way out, those under way get a moment to finish."""
    config = uvicorn.Config(
        app, lifespan="off", log_config=None, access_log=False, timeout_graceful_shutdown=DRAIN_SECONDS
    )
    server = _Server(config)
    listener.listen(config.backlog)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await task


def stop_signal() -> asyncio.Event:
    """An event that SIGINT and SIGTERM set."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop
