"""One connection to the broker, and the many ways it fails turned into `Unavailable`.

aio-pika's robust connection is not used: it neither retries its first attempt nor restores a cancelled consumer.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Self

import aio_pika
from aio_pika.abc import AbstractChannel, AbstractConnection
from aio_pika.exceptions import CONNECTION_EXCEPTIONS
from yarl import URL

from lowtide.errors import Refusal, Unavailable

ANSWER_SECONDS = 5.0
CLOSE_SECONDS = 1.0
HEARTBEAT_SECONDS = 15
PORTS = {"amqp": 5672, "amqps": 5671}


class BrokerConnection:
    def __init__(self, url: str, name: str) -> None:
        given = _parse(url)
        self.url = given.with_query({"name": name, "heartbeat": HEARTBEAT_SECONDS, **given.query})
        self._place = f"{given.host}:{given.port or PORTS[given.scheme]}"
        self._connection: AbstractConnection | None = None
        self._why_closed = ""
        self.is_silent = False
        """The last attempt to connect timed out, so another would be slow too."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close(self._connection)

    @property
    def is_open(self) -> bool:
        return self._connection is not None and self._connection.connected.is_set()

    async def reconnect(self) -> None:
        if self.is_open:
            return
        await self.close(self._connection)
        self._connection = aio_pika.Connection(self.url)
        try:
            async with self.talking():
                await self._connection.connect()
        except Unavailable as error:
            self._why_closed, self.is_silent = str(error), isinstance(error.__cause__, TimeoutError)
            raise
        self._why_closed, self.is_silent = "", False

    def connection(self) -> AbstractConnection:
        if not self._connection or not self.is_open:
            raise Unavailable(self._why_closed) if self._why_closed else self.unavailable("is not connected")
        return self._connection

    def unavailable(self, reason: str) -> Unavailable:
        return Unavailable(f"RabbitMQ at {self._place} {reason}")

    @asynccontextmanager
    async def talking(self, seconds: float | None = None) -> AsyncIterator[None]:
        seconds = seconds or ANSWER_SECONDS
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError as error:
            raise self.unavailable(f"gave no answer in {seconds:g} s") from error
        except (*CONNECTION_EXCEPTIONS, EOFError) as error:
            raise self.unavailable(f"failed: {str(error) or type(error).__name__}") from error
        except asyncio.CancelledError:
            # When a connection dies, the client cancels whatever awaits it, although nobody cancelled our task.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise self.unavailable("closed the connection") from None

    async def close(self, part: AbstractConnection | AbstractChannel | None) -> None:
        """Close the connection or one of its channels, in whatever state it is."""
        if part and not part.is_closed:
            with suppress(Unavailable):
                async with self.talking(CLOSE_SECONDS):
                    await part.close()


def _parse(text: str) -> URL:
    """The URL itself is never shown, since it holds a password."""
    with suppress(ValueError):
        url = URL(text.strip())
        # An `@` past the host means that punctuation cut a password short, and part of it would pass for the port.
        cut_short = "@" in url.raw_path_qs + url.raw_fragment
        if url.scheme in PORTS and url.host and url.host.encode("idna") and not cut_short:
            return url
    suggestion = (
        "Write it as amqp://USER:PASSWORD@HOST:5672/VHOST, with any punctuation in the password percent-encoded"
    )
    raise Refusal.of("valid-value", "LOWTIDE_AMQP_URL", "is not an AMQP URL", suggestion)
