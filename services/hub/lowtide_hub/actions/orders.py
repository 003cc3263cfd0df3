"""Answers a dispatcher that asks what it should be doing."""

from collections import defaultdict
from dataclasses import dataclass, field

from lowtide.messages.runs import Assignment, ListOrders, Order, Orders, Run
from lowtide_hub.actions.handed_back import take_back
from lowtide_hub.actions.restore_detector import RestoreDetector
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job
from lowtide_hub.restores.model import Stray
from lowtide_hub.runs.orders import busy_clusters, lease, order_for, pinned, recorded
from lowtide_hub.store import clusters, ensembles, jobs

JOBS_AT_ONCE = 100


@dataclass
class _Findings:
    """What the calls that ran out of time have found out about a dispatcher's runs, since one restore."""

    restored_at: int
    looked_up: set[tuple[Run, str | None]] = field(default_factory=set)
    """Each with its cluster, if that had shown its counter."""
    recorded: set[Run] = field(default_factory=set)


class OrderActions:
    def __init__(self, hub: Context, detector: RestoreDetector) -> None:
        self._hub = hub
        self._detector = detector
        self._findings: dict[str, _Findings] = {}

    async def list_orders(self, asker: ListOrders) -> Orders:
        lineage = await self._detector.compare(asker.clusters)
        ended = await self._look_up(asker, lineage.restored_at)
        await take_back(self._hub, asker)
        async with self._hub.database.read() as connection:
            known = await clusters.load_all(connection)
            live = await self._hub.live.all(connection)
            idle = await ensembles.placeholders(connection)
            doubted = await self._hub.doubt.find(connection)
        now, busy = self._hub.clock(), busy_clusters(live)
        leased = [cluster for each in known.values() if (cluster := lease(each, asker, busy, now))]
        if any(cluster is not known[cluster.name] for cluster in leased):
            leased, live = await self._renew(asker)
        orders: dict[str, list[Order]] = defaultdict(list)
        for job in live:
            attempt = job.attempts[-1]
            if not job.spec.is_adopted and not job.awaits_room:
                order = order_for(job, attempt, known.get(attempt.site.cluster))
                orders[attempt.site.cluster].append(_only_to_follow(order) if doubted.has_job(job) else order)
        states = {each.name: state for each in leased if (state := asker.clusters.get(each.name))}
        counters = await self._detector.advance(lineage, states, orders, ended)
        self._findings.pop(asker.dispatcher, None)
        return Orders(
            assignments=tuple(
                Assignment(
                    access=each.access,
                    orders=tuple(
                        orders[each.name] if each.name in counters else map(_only_to_follow, orders[each.name])
                    ),
                    placeholders=tuple(pinned(held, each) for held in idle[each.name]),
                    counter=counters.get(each.name),
                )
                for each in leased
            ),
            recorded=frozenset(run.run_id for name in counters for run in states[name].holding) & ended,
            restored_at=lineage.restored_at,
        )

    async def _look_up(self, asker: ListOrders, restored_at: int) -> frozenset[str]:
        """Give the ids of the runs that it holds whose ends are stored. After a restore, follow the others.

        After a restart or a restore it asks about thousands. A call that runs out of time leaves its findings to the
        next, or each would begin again and none be answered.
        """
        if not (found := self._findings.get(asker.dispatcher)) or found.restored_at != restored_at:
            found = self._findings[asker.dispatcher] = _Findings(restored_at)
        places: dict[Run, str | None] = dict.fromkeys(asker.holding)
        places |= {run: name for name, state in asker.clusters.items() for run in state.holding}
        by_job = defaultdict(list)
        for run, cluster in places.items() - found.looked_up:
            by_job[run.job_id].append((run, cluster))
        names = sorted(by_job)
        for first in range(0, len(names), JOBS_AT_ONCE):
            some = names[first : first + JOBS_AT_ONCE]
            held = [each for name in some for each in by_job[name]]
            async with self._hub.database.read() as connection:
                found.recorded |= recorded((run for run, _ in held), await jobs.named(connection, some))
            if restored_at:
                await self._detector.follow_strays(
                    [Stray(cluster=name, run=run) for run, name in held if name and run not in found.recorded]
                )
            found.looked_up.update(held)
        return frozenset(run.run_id for run in asker.holding if run in found.recorded)

    async def _renew(self, asker: ListOrders) -> tuple[list[Cluster], list[Job]]:
        """Decide again under the lock, since another dispatcher may be asking another hub, or a run be recalled."""
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            known, live = await clusters.load_all(connection), await self._hub.live.all(connection)
            busy = busy_clusters(live)
            now = self._hub.clock()
            leased = [cluster for each in known.values() if (cluster := lease(each, asker, busy, now))]
            await clusters.put(connection, *leased)
        return leased, live


def _only_to_follow(order: Order) -> Order:
    return order.model_copy(update={"workload": None}) if order.workload else order
