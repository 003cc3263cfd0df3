"""Asks the hub for orders, and serves the clusters that they name."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager

import structlog

from lowtide.errors import Unavailable
from lowtide.kube.kubeconfig import Kubeconfig
from lowtide.messages.runs import (
    ORDERS_VALID_SECONDS,
    Access,
    Assignment,
    CheckFit,
    ClusterState,
    Fit,
    ListOrders,
    Logs,
    NodeRooms,
    ReadLogs,
    ReadNodeRooms,
    Survey,
    SurveyCluster,
)
from lowtide.service.links import Links
from lowtide.service.loops import Loop, looping
from lowtide.service.token import kept_secret
from lowtide_dispatcher.executor import Executor
from lowtide_dispatcher.kube.executor import KubernetesExecutor
from lowtide_dispatcher.local.executor import LocalExecutor
from lowtide_dispatcher.loops.cluster import ClusterLoops
from lowtide_dispatcher.metrics import Metrics
from lowtide_dispatcher.settings import DispatcherSettings

log = structlog.get_logger()

ASK_SECONDS = 4.0


class Dispatcher:
    def __init__(self, settings: DispatcherSettings, links: Links, metrics: Metrics, kubeconfig: Kubeconfig) -> None:
        self._settings = settings
        self._links = links
        self._metrics = metrics
        self._kubeconfig = kubeconfig
        self._spool = settings.data_dir.resolve() / "spool"
        self._served: dict[Access, ClusterLoops] = {}
        self._leaving: set[asyncio.Task[None]] = set()
        self._restored_at = 0
        self.dispatcher_id = kept_secret(self._spool / "id")[:16]
        self.loop = Loop("orders", self._fetch_orders, settings.tick_seconds, rest_seconds=0.05)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        try:
            async with looping(self.loop):
                yield
        finally:
            for access in list(self._served):
                self._leave(access)
            await asyncio.gather(*self._leaving)

    async def survey_cluster(self, request: SurveyCluster) -> Survey:
        async with aclosing(self._open(request.access, on_change=lambda: None)) as executor:
            return await executor.survey()

    async def check_fit(self, question: CheckFit) -> Fit:
        if served := self._served.get(question.access):
            return await served.executor.check_fit(question)
        async with aclosing(self._open(question.access, on_change=lambda: None)) as executor:
            return await executor.check_fit(question)

    async def read_node_rooms(self, question: ReadNodeRooms) -> NodeRooms:
        return await self._executor_of(question.cluster).node_rooms(question)

    async def read_logs(self, request: ReadLogs) -> Logs:
        return Logs(text=await self._executor_of(request.cluster).logs(request.run))

    def _executor_of(self, cluster: str) -> Executor:
        for access, served in self._served.items():
            if access.cluster == cluster:
                return served.executor
        raise Unavailable(f"this dispatcher does not serve the cluster {cluster} at present")

    async def _fetch_orders(self) -> None:
        request = ListOrders(
            dispatcher=self.dispatcher_id,
            allow_local=self._settings.allow_local,
            contexts=self._kubeconfig.current().contexts,
            holding=tuple(run for served in self._served.values() for run in served.runs.unaccounted()),
            clusters={
                access.cluster: ClusterState(
                    counters=counters, holding=tuple(served.runs.unaccounted()), restored_at=self._restored_at
                )
                for access, served in self._served.items()
                if served.runs.has_looked and (counters := served.counters.shown()) is not None
            },
            handed_back=tuple([run for each in self._served.values() for run in await each.unsent.to_hand_back()]),
        )
        # Counted from the asking, since the answer may have lain unread while this process was frozen.
        valid_until = time.monotonic() + ORDERS_VALID_SECONDS
        orders = await self._links.bus.call(request, seconds=ASK_SECONDS)
        self._metrics.orders_at.set_to_current_time()

        assigned = {assignment.access: assignment for assignment in orders.assignments}
        for access in self._served.keys() - assigned.keys():
            self._leave(access)
        if orders.restored_at != self._restored_at:
            self._restored_at = orders.restored_at
            for served in self._served.values():
                served.runs.forget_recorded()
        for access, assignment in assigned.items():
            if access not in self._served:
                self._served[access] = await self._join(access)
            self._served[access].take(assignment, orders.recorded, valid_until, access.cluster in request.clusters)

    async def _join(self, access: Access) -> ClusterLoops:
        executor = self._open(access, on_change=lambda: served.wake_runs())
        served = ClusterLoops(access.cluster, executor, self._settings, self._links, self._metrics, self.loop.nudge)
        await served.start()
        log.info("serving cluster", cluster=access.cluster, executor=access.executor)
        return served

    def _leave(self, access: Access) -> None:
        """Stop serving a cluster in the background, since a step on a slow cluster may be under way."""
        served = self._served.pop(access)
        served.take(Assignment(access=access, orders=()), frozenset(), valid_until=0, is_compared=False)
        task = asyncio.create_task(served.aclose())
        self._leaving.add(task)
        task.add_done_callback(self._leaving.discard)

    def _open(self, access: Access, on_change: Callable[[], None]) -> Executor:
        if access.executor == "local":
            return LocalExecutor(access.cluster, self._spool, self._settings, on_change)
        return KubernetesExecutor(access, self._kubeconfig, self._spool, self._settings, self._links.clock, on_change)
