"""Works through many Workloads a few at a time, so that one which is slow or fails holds up no other."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable

from lowtide_operator.failures import FailureLog
from lowtide_operator.kueue.workloads import Workload
from lowtide_operator.kueue.writer import Outdated

AT_ONCE = 8
BATCH = 100
"""How many Workloads one pass takes, so that what is urgent never waits long behind a flood."""


async def work_through(
    workloads: Iterable[Workload], step: Callable[[Workload], Awaitable[None]], failures: FailureLog
) -> list[Workload]:
    """Returns those whose step did not finish."""
    left, unfinished = iter(workloads), dict[str, Workload]()

    async def work() -> None:
        for workload in left:
            unfinished[workload.uid] = workload
            with failures.contained(f"Workload {workload.id}"):
                try:
                    await step(workload)
                except Outdated:
                    continue
                del unfinished[workload.uid]

    await asyncio.gather(*(work() for _ in range(AT_ONCE)))
    return list(unfinished.values())
