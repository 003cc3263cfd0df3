"""The handlers that are under way, kept so that shutdown can wait for them."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

DRAIN_SECONDS = 2.0


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def drain(self) -> None:
        """Give them a moment to finish, then cancel the rest."""
        if tasks := set(self._running):
            await asyncio.wait(tasks, timeout=DRAIN_SECONDS)
            await _cancel(tasks)

    async def cancel(self) -> None:
        await _cancel(set(self._running))


async def _cancel(tasks: set[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
