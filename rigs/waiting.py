"""Wait for a condition rather than for a length of time."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

POLL_SECONDS = 0.05


def until(condition: Callable[[], T | None], timeout: float = 60, what: str = "") -> T:
    """The first truthy value of `condition`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise _gave_up(condition, timeout, what, value)
        time.sleep(POLL_SECONDS)
    return value


async def eventually(
    condition: Callable[[], Awaitable[T | None] | T | None],
    timeout: float = 60,  # noqa: ASYNC109 (a bare `asyncio.timeout` could not say what was awaited)
    what: str = "",
) -> T:
    """The first truthy value of `condition`, which may be sync or async."""
    deadline = time.monotonic() + timeout
    while True:
        result = condition()
        if value := await result if inspect.isawaitable(result) else result:
            return value
        if time.monotonic() > deadline:
            raise _gave_up(condition, timeout, what, value)
        await asyncio.sleep(POLL_SECONDS)


def block_on(coroutine: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but also from sync code that an async test has called."""
    with ThreadPoolExecutor(max_workers=1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def _gave_up(condition: Callable[[], object], timeout: float, what: str, last: object) -> AssertionError:
    return AssertionError(f"waited {timeout:g} s for {what or _describe(condition)}; the last value was {last!r}")


def _describe(condition: Callable[[], object]) -> str:
    try:
        return f"`{inspect.getsource(condition).strip()}`"
    except (OSError, TypeError):
        return repr(condition)
