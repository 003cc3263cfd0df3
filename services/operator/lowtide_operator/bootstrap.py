"""Wires the operator together."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial
from typing import Any

from fastapi import FastAPI
from prometheus_client import CollectorRegistry, Counter, Gauge

from lowtide.client import AsyncClient
from lowtide.client.drivers import Awaiting
from lowtide.client.service import ENGINE
from lowtide.clock import Clock
from lowtide.kube.informer import Informer
from lowtide.kube.kinds import CRON_JOB, DEPLOYMENT, JOB, POD, SERVICE, Kind, Manifest
from lowtide.service.http import create_app
from lowtide.service.links import Links
from lowtide.service.loops import Loop, looping
from lowtide.service.token import find_token
from lowtide_operator.adoption.cron_jobs import CronJobs
from lowtide_operator.adoption.holds import HoldReconciler
from lowtide_operator.adoption.hub import HubAdoptions
from lowtide_operator.adoption.hub_sync import HubSync
from lowtide_operator.adoption.job_cache import JobCache
from lowtide_operator.adoption.job_writer import JobWriter
from lowtide_operator.adoption.observed import ObservedSavings
from lowtide_operator.adoption.run_times import RunTimes
from lowtide_operator.client import KubeClient
from lowtide_operator.ensembles.reconciler import EnsembleReconciler
from lowtide_operator.kinds import ENSEMBLE, JOB_UID, MANAGED, OUR_SELECTOR, TRAFFIC_SCHEDULE
from lowtide_operator.kueue.cache import WorkloadCache
from lowtide_operator.kueue.holds import WorkloadHolds
from lowtide_operator.kueue.hub import HubWorkloads
from lowtide_operator.kueue.hub_sync import WorkloadSync
from lowtide_operator.kueue.loads import Loads
from lowtide_operator.kueue.metrics import watch_workloads
from lowtide_operator.kueue.names import POD_SET, WORKLOAD
from lowtide_operator.kueue.owners import Owners
from lowtide_operator.kueue.pods import PodTimes
from lowtide_operator.kueue.queues import Queues, Watched
from lowtide_operator.kueue.writer import WorkloadWriter
from lowtide_operator.leadership import LeaderLease
from lowtide_operator.settings import OperatorSettings
from lowtide_operator.traffic.discovery import ENABLED, PRECISION
from lowtide_operator.traffic.engine import EngineClient
from lowtide_operator.traffic.mesh import CONSUMER_PODS
from lowtide_operator.traffic.reconciler import TrafficReconciler

REST_SECONDS = 0.25
ANSWER_SECONDS = 5.0

_OnObject = Callable[[Manifest, bool], None]


@asynccontextmanager
async def running(settings: OperatorSettings, links: Links) -> AsyncIterator[FastAPI]:
    """Run the loops. One replica leads, but each lets holds lapse, since only one write to a Job's version lands."""
    registry, token = CollectorRegistry(), find_token(settings) or ""
    calls = Counter(
        "lowtide_operator_adoption_calls",
        "Calls to the hub about adopted Jobs and Workloads",
        ["method"],
        registry=registry,
    )
    passes = Counter("lowtide_operator_passes", "Comparisons of everything, completed", ["loop"], registry=registry)
    leads = Gauge("lowtide_operator_leader", "1 on the replica that acts", registry=registry)

    async with AsyncExitStack() as stack:
        kube = await stack.enter_async_context(aclosing(KubeClient(settings.context, registry)))
        hub = await stack.enter_async_context(
            AsyncClient(settings.url or "", token, timeout=ANSWER_SECONDS, direct=True)
        )
        engine = await stack.enter_async_context(
            Awaiting(ENGINE, settings.engine_url or "", token, timeout=ANSWER_SECONDS, direct=True)
        )
        leadership = LeaderLease(kube, settings.lease_namespace, settings.lease_seconds, links.clock)
        stack.push_async_callback(leadership.resign)
        leads.set_function(lambda: leadership.is_leader)

        def loop(name: str, reconcile: Callable[[], Awaitable[None]], seconds: float = settings.resync_seconds) -> Loop:
            async def step() -> None:
                if await leadership.if_leading(reconcile):
                    passes.labels(name).inc()

            return Loop(name, step, seconds, REST_SECONDS)

        routing = TrafficReconciler(kube, EngineClient(engine, settings.cluster_name), settings, links.clock)
        traffic = loop("traffic", routing.reconcile)
        ensembles = loop("ensembles", EnsembleReconciler(kube, hub, links.clock).reconcile)
        jobs = JobCache(links.clock)
        writer, job_hub = JobWriter(kube, jobs, links.clock), HubAdoptions(hub, kube, settings, calls)
        run_times, cron_jobs = RunTimes(kube, jobs, links.clock), CronJobs(kube)
        savings = ObservedSavings(registry)
        hub_sync = HubSync(kube, job_hub, jobs, run_times, cron_jobs, writer, settings.slot_seconds, savings)
        reconcile_holds = HoldReconciler(kube, jobs, cron_jobs, writer, settings, links.clock).reconcile
        holds = Loop("holds", reconcile_holds, settings.adoption_seconds, REST_SECONDS)
        adopted = loop("adopted", hub_sync.reconcile, settings.adoption_seconds)
        kueue = _Kueue(kube, job_hub, cron_jobs, savings, loop, settings, links.clock, registry)

        async def campaign() -> None:
            if not leadership.is_leader:
                hub_sync.stand_by(links.clock())
                kueue.sync.stand_by(links.clock())
            if await leadership.campaign():
                for each in (traffic, ensembles, adopted, kueue.syncing):
                    each.nudge()

        lease = Loop("lease", campaign, leadership.renew_seconds)
        await stack.enter_async_context(
            looping(lease, traffic, ensembles, holds, adopted, kueue.holding, kueue.syncing)
        )
        # These only wake the loops, which compare everything on a timer too, so a missed event costs only time.
        watch = partial(Informer[Manifest], kube, parse=dict, is_cached=False)
        for informer in (
            watch(JOB, on_change=holds.nudge, on_object=_both(kueue.see_owner, jobs.see)),
            watch(CRON_JOB, on_object=cron_jobs.see),
            watch(POD, labels=JOB_UID, on_object=_both(run_times.see_pod, kueue.pods.see_pod)),
            watch(TRAFFIC_SCHEDULE, on_change=traffic.nudge),
            watch(SERVICE, labels=ENABLED, on_change=traffic.nudge),
            watch(DEPLOYMENT, labels=PRECISION, on_change=traffic.nudge),
            watch(POD, labels=CONSUMER_PODS, on_change=traffic.nudge),
            *(watch(kind, labels=OUR_SELECTOR, on_change=traffic.nudge) for kind in MANAGED),
            watch(ENSEMBLE, on_change=ensembles.nudge),
            *kueue.informers,
        ):
            informer.start()
            stack.push_async_callback(informer.aclose)

        yield create_app("Lowtide operator", {"kubernetes": partial(_check_access, kube, leadership)}, registry)


class _Kueue:
    """The loops and watches for Kueue. Where it is not installed, the watches wait for it and the loops idle."""

    def __init__(
        self,
        kube: KubeClient,
        hub: HubAdoptions,
        cron_jobs: CronJobs,
        savings: ObservedSavings,
        leaders_loop: Callable[[str, Callable[[], Awaitable[None]], float], Loop],
        settings: OperatorSettings,
        clock: Clock,
        registry: CollectorRegistry,
    ) -> None:
        cache, queues = WorkloadCache(clock), Queues(kube)
        loads, owners = Loads(queues, settings.lapse_margin), Owners(kube, queues, cron_jobs)
        writer, self.pods = WorkloadWriter(kube, cache, queues, owners, clock), PodTimes(kube, cache, clock)
        self.sync = sync = WorkloadSync(
            kube, HubWorkloads(hub), cache, queues, loads, self.pods, writer, savings, settings, clock
        )
        self._holds = holds = WorkloadHolds(
            kube, cache, queues, loads, owners, writer, settings, clock, lambda: sync.is_hub_up
        )
        queues.checks.on_change = queues.workers.on_change = holds.look_at_all
        queues.local_queues.on_change, queues.quotas.on_change = holds.read_again, holds.survey_soon
        watch_workloads(registry, cache, queues, clock)

        async def hold() -> None:
            if await holds.reconcile():
                self.holding.nudge()

        async def synchronise() -> None:
            if await sync.reconcile():
                self.syncing.nudge()

        self.holding: Loop = Loop("workload-holds", hold, settings.tick_seconds)
        self.syncing: Loop = leaders_loop("workloads", synchronise, settings.tick_seconds)
        watch = partial(Informer[Manifest], kube, parse=dict, is_cached=False)

        def watch_kueues(kind: Kind, of: WorkloadCache | Watched[Any]) -> Informer[Manifest]:
            def on_listed(uids: Collection[str]) -> None:
                if not of.is_listed:  # Kueue may just have been installed
                    for each in self.informers:
                        each.wake()
                of.keep_only(uids)

            return watch(kind, on_change=self.holding.nudge, on_object=of.see, on_listed=on_listed)

        watched: list[Watched[Any]] = [queues.checks, queues.local_queues, queues.quotas, queues.workers]
        self.informers: list[Informer[Manifest]] = [
            watch_kueues(WORKLOAD, cache),
            *(watch_kueues(each.kind, each) for each in watched),
            watch(POD, labels=f"{POD_SET},!{JOB_UID}", on_object=self.pods.see_pod),
        ]

    def see_owner(self, body: Manifest, _is_deleted: bool) -> None:
        if self._holds.see_owner(body):
            self.holding.nudge()


def _both(first: _OnObject, second: _OnObject) -> _OnObject:
    def see(body: Manifest, is_deleted: bool) -> None:
        first(body, is_deleted)
        second(body, is_deleted)

    return see


async def _check_access(kube: KubeClient, leadership: LeaderLease) -> None:
    for kind in (JOB, CRON_JOB):  # these need no CRD
        await kube.send("GET", kind.path(), query={"limit": 1})
    await kube.cluster_uid()
    await leadership.read()
