"""Answers a dispatcher that asks what it should be doing."""

from collections import defaultdict

from lowtide.messages.runs import Assignment, ListOrders, Order, Orders, Run
from lowtide_hub.actions.handed_back import take_back
from lowtide_hub.actions.restore_detector import RestoreDetector
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job
from lowtide_hub.runs.orders import busy_clusters, lease, order_for, pinned, recorded
from lowtide_hub.store import clusters, ensembles, jobs

RUNS_AT_ONCE = 200


class OrderActions:
    def __init__(self, hub: Context, detector: RestoreDetector) -> None:
        self._hub = hub
        self._detector = detector
        self._found: dict[str, tuple[int, set[Run]]] = {}
        """By dispatcher: the last restore, and the runs found recorded since in calls that ran out of time."""

    async def list_orders(self, asker: ListOrders) -> Orders:
        lineage = await self._detector.compare(asker.clusters)
        ended = await self._recorded(asker, lineage.restored_at)
        await self._detector.follow_strays(asker.clusters, lineage, but_for=ended)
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
        self._found.pop(asker.dispatcher, None)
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

    async def _recorded(self, asker: ListOrders, restored_at: int) -> frozenset[str]:
        """The ids of the runs that it holds whose ends are stored.

        After a restart or a restore it asks about thousands. A call that runs out of time leaves its findings to the
        next, or each would begin again and none be answered.
        """
        since, found = self._found.get(asker.dispatcher, (restored_at, set()))
        self._found[asker.dispatcher] = restored_at, (found := found if since == restored_at else set())
        unknown = [run for run in asker.holding if run not in found]
        for first in range(0, len(unknown), RUNS_AT_ONCE):
            runs = unknown[first : first + RUNS_AT_ONCE]
            async with self._hub.database.read() as connection:
                found.update(recorded(runs, await jobs.named(connection, {run.job_id for run in runs})))
        return frozenset(run.run_id for run in asker.holding if run in found)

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
