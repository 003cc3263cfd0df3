"""What both ends share: staying connected, and the one place where a service's queues are declared."""

import asyncio
import re
from collections.abc import Collection
from contextlib import suppress
from typing import cast

import structlog
from pamqp import commands
from pamqp.common import FieldTable
from yarl import URL

from lowtide.calls import UNDER_WAY_SECONDS, Lane, Queues
from lowtide.calls.amqp.wire import Wire, publishing
from lowtide.errors import Unavailable
from lowtide.messages.traffic import FULL_PRECISION

log = structlog.get_logger()

RECONNECT_SECONDS, REDECLARE_SECONDS, GOODBYE_SECONDS = 0.5, 10, 2
NO_PROPERTIES = b"\0\0"
DEAD_LETTERS: FieldTable = {"x-max-length": 10_000, "x-message-ttl": 24 * 3600 * 1000}
UNDER_WAY: FieldTable = {"x-max-length": 100_000, "x-message-ttl": 2000 * UNDER_WAY_SECONDS - 100}
"""Markers last two rounds, so that a busy flavour's queue is never empty between them."""
CLASSIC: FieldTable = {"x-queue-type": "classic"}
"""Stated, since a virtual host may default to quorum queues, which write every call to disk."""
OF_ANOTHER_TYPE = "inequivalent arg 'x-queue-type'"
KEEPS_WHOLE_CALLS = re.compile(r"inequivalent arg 'x-(dead-letter-|(?!queue-type').*\.dead-letters' in vhost)")
"""How the broker refuses to declare a queue that dead-letters whole calls, or one that keeps them for ever."""


class Link:
    def __init__(self, url: str, queues: Queues, name: str) -> None:
        self.queues = queues
        self.to_dead_letters = publishing("", queues.dead_letters)
        self.wire: Wire | None = None
        self.lanes: frozenset[Lane] = frozenset()
        self._url, self._name = URL(url), name
        self._trouble = "not connected yet"
        self._changed = asyncio.Event()
        self._made_otherwise: set[str] = set()
        self._made_with_no_type: set[str] = set()
        self._must_replace = False
        self.tried = asyncio.Event()

    def use(self, lanes: Collection[Lane]) -> None:
        if (wanted := frozenset(lanes)) != self.lanes:
            self.lanes = wanted
            self._changed.set()

    def unsent_bytes(self) -> int:
        return self.wire.unsent_bytes() if self.wire else 0

    async def check(self) -> None:
        if not self.wire or self.wire.closed.done():
            raise Unavailable(self._trouble)
        if self.wire.is_blocked:
            raise Unavailable("RabbitMQ has a memory or disk alarm")

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            untyped = len(self._made_with_no_type)
            try:
                await self._stay_connected()
            except Unavailable as error:
                if not self._must_replace and KEEPS_WHOLE_CALLS.search(str(error)):
                    self._must_replace = True
                    continue  # at once, before another process has replaced them and begun to use them
                if len(self._made_with_no_type) > untyped:
                    continue
                if str(error) != self._trouble:
                    log.warning("calls have no broker", reason=str(error))
                self._trouble = str(error)
                self.tried.set()
            await asyncio.sleep(RECONNECT_SECONDS)

    async def say_goodbye(self) -> None:
        """The broker answers only once it has dealt with all that was sent before."""
        with suppress(Unavailable, TimeoutError):
            if wire := self.wire:  # held here, since a connection that is lost meanwhile clears the attribute
                wire.before_flush()
                await asyncio.wait_for(wire.ask(commands.Channel.Close(200, "stopping", 0, 0)), GOODBYE_SECONDS)
                await asyncio.wait_for(wire.ask(commands.Connection.Close(200, "stopping", 0, 0), 0), GOODBYE_SECONDS)

    async def _stay_connected(self) -> None:
        wire = await Wire.open(self._url, self._name)
        wire.closed.add_done_callback(lambda _: self._changed.set())
        try:
            if self._must_replace:
                await self._replace_queues(wire)
            await self.opened(wire)
            while True:
                self._changed.clear()
                await self._declare(wire, lanes := self.lanes)
                await self.declared(wire, lanes)
                self.wire = wire
                self.tried.set()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), REDECLARE_SECONDS)
        finally:
            self.wire = None
            wire.close("stopped")
            self.lost()

    async def _replace_queues(self, wire: Wire) -> None:
        """Delete every queue that the service may have, since arguments cannot be changed, and purge its letters.

        The letters' queue is made anew first, which keeps an older process from declaring the others again.
        """
        dead = self.queues.dead_letters
        await wire.ask(commands.Queue.Delete(queue=dead))
        await wire.ask(commands.Queue.Declare(queue=dead, durable=True, arguments=DEAD_LETTERS | CLASSIC))
        lanes: list[Lane] = ["urgent", *range(FULL_PRECISION, 0, -1)]
        await asyncio.gather(*(wire.ask(commands.Queue.Delete(queue=self.queues.queue(lane))) for lane in lanes))
        await wire.ask(commands.Queue.Purge(queue=dead))
        self._must_replace = False
        self._made_otherwise.clear()
        self._made_with_no_type.clear()
        log.info("replaced the queues that kept whole calls as dead letters", service=self.queues.service)

    async def _declare(self, wire: Wire, lanes: Collection[Lane]) -> None:
        names = self.queues
        await self._declare_queue(wire, names.dead_letters, DEAD_LETTERS)
        arguments: FieldTable = {"x-max-length": names.limit, "x-overflow": "reject-publish"}
        for lane in lanes:
            self.found(wire, lane, await self._declare_queue(wire, names.queue(lane), arguments))
            if lane != "urgent":
                await self._declare_queue(wire, names.under_way(lane), UNDER_WAY)

    async def _declare_queue(self, wire: Wire, queue: str, arguments: FieldTable) -> commands.Queue.DeclareOk:
        """A queue that was made otherwise costs this connection, and the next asks for less.

        First it leaves out the type, so that the other arguments are still compared, and then takes the queue as it is.
        """
        as_it_is, is_typed = queue in self._made_otherwise, queue not in self._made_with_no_type
        arguments = arguments | CLASSIC if is_typed else arguments
        question = commands.Queue.Declare(queue=queue, passive=as_it_is, durable=True, arguments=arguments)
        try:
            return cast(commands.Queue.DeclareOk, await wire.ask(question))
        except Unavailable as error:
            if is_typed and OF_ANOTHER_TYPE in str(error):
                self._made_with_no_type.add(queue)
            elif "inequivalent arg" in str(error):
                self._made_otherwise.add(queue)
            else:
                self._made_otherwise.discard(queue)
                self._made_with_no_type.discard(queue)
            raise

    async def opened(self, wire: Wire) -> None:
        """Each end sets a new connection up here."""

    def found(self, wire: Wire, lane: Lane, queue: commands.Queue.DeclareOk) -> None:
        """What the broker has just said of a lane's queue."""

    async def declared(self, wire: Wire, lanes: frozenset[Lane]) -> None:
        """These queues are known to exist."""

    def lost(self) -> None:
        """The connection is gone, with all that was under way on it."""
