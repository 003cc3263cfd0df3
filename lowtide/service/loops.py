"""Work that repeats on a timer, and sooner when something happens."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any

import structlog

from lowtide.errors import Unavailable

log = structlog.get_logger()

RETRY_SECONDS = 1.0
STOP_SECONDS = 3.0


class Loop:
    """Runs `step` every `every_seconds`. Any number of nudges during a step cause one more step after it."""

    def __init__(
        self, name: str, step: Callable[[], Awaitable[object]], every_seconds: float, rest_seconds: float = 0.02
    ) -> None:
        self.name = name
        self._step = step
        self._every_seconds = every_seconds
        self._rest_seconds = rest_seconds
        self._nudged = asyncio.Event()
        self._stopped = asyncio.Event()
        self._last_failure = ""

    def nudge(self) -> None:
        self._nudged.set()

    async def nudge_on(self, _event: object) -> None:
        """`nudge`, in the shape of a bus handler."""
        self.nudge()

    def stop(self) -> None:
        self._stopped.set()
        self.nudge()

    async def run(self) -> None:
        while not self._stopped.is_set():
            self._nudged.clear()
            pause = self._every_seconds if await self._try_step() else min(self._every_seconds, RETRY_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._nudged.wait()
                async with asyncio.timeout(self._rest_seconds):  # lets a burst of nudges become one step
                    await self._stopped.wait()

    async def _try_step(self) -> bool:
        """A failure is logged when it begins and when it ends, so that an outage does not flood the log."""
        try:
            await self._step()
        except Exception as error:
            if (failure := repr(error)) != self._last_failure:
                self._last_failure = failure
                if isinstance(error, Unavailable):
                    log.warning("loop is waiting", loop=self.name, reason=str(error))
                else:
                    log.exception("loop failed", loop=self.name)
            return False
        if self._last_failure:
            self._last_failure = ""
            log.info("loop recovered", loop=self.name)
        return True


@asynccontextmanager
async def looping(*loops: Loop) -> AsyncIterator[None]:
    """Run loops in the background. On the way out, a step under way gets a moment to finish."""
    tasks = [asyncio.create_task(loop.run(), name=loop.name) for loop in loops]
    try:
        yield
    finally:
        for loop in loops:
            loop.stop()
        await stop_tasks(tasks, STOP_SECONDS)


async def stop_tasks(tasks: Iterable[asyncio.Task[Any]], patience_seconds: float) -> None:
    """Give the tasks this long to finish, and then cancel the rest and wait for them to end."""
    if tasks := set(tasks):
        _, slow = await asyncio.wait(tasks, timeout=patience_seconds)
        for task in slow:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
