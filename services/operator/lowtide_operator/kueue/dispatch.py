"""Nominates a Workload's workers for MultiKueue: the best first and then one more at a time, or else all at once."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from lowtide.errors import Unavailable
from lowtide_operator.client import KubeClient
from lowtide_operator.kueue.names import KUEUES_MANAGER, MULTIKUEUE_CONTROLLER, WORKLOAD
from lowtide_operator.kueue.queues import Queues
from lowtide_operator.kueue.workloads import Workload
from lowtide_operator.kueue.writer import Outdated, WorkloadWriter

SHORTEST_TURN, LONGEST_TURN = timedelta(seconds=5), timedelta(minutes=1)
"""A worker has one slot to admit a Workload before the next is asked too, within these."""


def nominees(
    workload: Workload, workers: Sequence[str], turn: timedelta, now: datetime
) -> tuple[list[str], datetime | None]:
    """The workers to nominate by now, and when to add the next. All of them have been asked before its latest start."""
    best, deadline = [name for name in workload.plan.workers if name in workers], workload.deadline
    if not best or not deadline:
        return list(workers), None
    order = list(dict.fromkeys((*best, *workers)))
    began = max(filter(None, (workload.since("QuotaReserved"), workload.memory.released_at)), default=now)
    turn = min(turn, (deadline - workload.runtime - began) / len(order))
    count = max(0, (now - began) // turn) + 1 if turn > timedelta() else len(order)
    return order[:count], began + count * turn if count < len(order) else None


class Dispatcher:
    def __init__(self, kube: KubeClient, queues: Queues, writer: WorkloadWriter, slot: timedelta) -> None:
        self._kube, self._queues, self._writer = kube, queues, writer
        self._turn = max(SHORTEST_TURN, min(slot, LONGEST_TURN))

    def is_asked_about(self, workload: Workload) -> bool:
        """Whether it has quota here, has passed its other checks, and MultiKueue has yet to find it a worker."""
        checks = self._queues.checks_by(MULTIKUEUE_CONTROLLER, workload)
        is_reserved = workload.is_active and workload.condition("QuotaReserved") and not workload.condition("Evicted")
        is_open = any(each["state"] == "Pending" for each in checks) and not (workload.worker or workload.is_over)
        has_passed = all(each["state"] == "Ready" for each in workload.checks if each not in checks)
        return bool(is_reserved and is_open and has_passed)

    async def nominate(self, workload: Workload, now: datetime) -> datetime | None:
        """Returns when to look again. Names are only ever added, so Kueue's own dispatchers are not fought."""
        if not self.is_asked_about(workload):
            return None
        wanted, again_at = nominees(workload, await self._queues.workers_for(workload), self._turn, now)
        await self._add(workload, wanted)
        return again_at

    async def nominate_all(self, workload: Workload) -> None:
        await self._add(workload, await self._queues.workers_for(workload))

    async def _add(self, workload: Workload, wanted: Sequence[str]) -> None:
        if added := [name for name in wanted if name not in workload.nominated]:
            await self._apply(workload, [*workload.nominated, *added])
            with suppress(Unavailable):
                await self._writer.tell(workload, "Nominated", f"MultiKueue may now run it on {', '.join(added)}.")

    async def _apply(self, workload: Workload, names: list[str]) -> None:
        """Apply them as Kueue, which can clear only a field that it alone owns. So all else that it owns goes along."""
        live = await self._kube.get(WORKLOAD, workload.namespace, workload.metadata.name)
        if not live:
            raise Outdated
        owned = {
            key.removeprefix("f:")
            for each in live["metadata"].get("managedFields", ())
            if (each.get("manager"), each.get("operation")) == (KUEUES_MANAGER, "Apply")
            for key in each.get("fieldsV1", {}).get("f:status", ())
        }
        status = {key: value for key, value in live["status"].items() if key in owned}
        status["nominatedClusterNames"] = names
        await self._writer.sent(
            workload, self._kube.apply_status_as(KUEUES_MANAGER, WORKLOAD, workload.metadata, status)
        )
