"""A Kubernetes cluster: each run is one Job, in the cluster's namespace or in its team's."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from lowtide.clock import Clock
from lowtide.errors import Unavailable
from lowtide.kube.api import Api
from lowtide.kube.informer import Informer
from lowtide.kube.kinds import JOB, SECRET, SERVICE
from lowtide.kube.kubeconfig import Kubeconfig
from lowtide.kube.started_pods import started_pods
from lowtide.messages.runs import (
    Access,
    CheckFit,
    Fit,
    NodeRooms,
    Outcome,
    Placeholders,
    ReadNodeRooms,
    Run,
    Survey,
    Workload,
)
from lowtide.pod_runs import merged_pods
from lowtide_dispatcher.executor import Barred, Declined
from lowtide_dispatcher.kube.capacity.fit import check_fit
from lowtide_dispatcher.kube.capacity.survey import KubernetesSurvey
from lowtide_dispatcher.kube.counters import ConfigMapCounters
from lowtide_dispatcher.kube.naming import COMPANIONS, HISTORY, TEAM_NAMESPACE, runs_selector
from lowtide_dispatcher.kube.objects import Pod, RunJob
from lowtide_dispatcher.kube.placeholders.deployments import PlaceholderDeployments
from lowtide_dispatcher.kube.runs.command_status import sight_command
from lowtide_dispatcher.kube.runs.creation import Creation
from lowtide_dispatcher.kube.runs.creation_log import CreationLog
from lowtide_dispatcher.kube.runs.history import history_of, needs_history, noted_history
from lowtide_dispatcher.kube.runs.manifest import job_manifest
from lowtide_dispatcher.kube.runs.namespace import Namespace
from lowtide_dispatcher.kube.runs.parts import RunObjects, Stopped, has_run, is_live, is_migratable
from lowtide_dispatcher.kube.runs.status import Patience
from lowtide_dispatcher.kube.runs.user_status import containers_with_logs, sight_user_job
from lowtide_dispatcher.local.counters import SpoolCounters
from lowtide_dispatcher.logs import joined_logs, log_tail, share_bytes
from lowtide_dispatcher.settings import DispatcherSettings
from lowtide_dispatcher.sightings import Sighting

REFRESH_TICKS = 5
"""How often a run whose objects have not changed is judged again, for what the passing of time does to it."""
GATHER_SECONDS = 0.25
"""After one change, those that the informers see within this time are told as one."""


class KubernetesExecutor:
    def __init__(
        self,
        access: Access,
        kubeconfig: Kubeconfig,
        spool: Path,
        settings: DispatcherSettings,
        clock: Clock,
        on_change: Callable[[], None],
    ) -> None:
        self._cluster = access.cluster
        self._configured = access.namespace or settings.namespace
        is_stated = access.namespace or "namespace" in settings.model_fields_set
        self._home = (not is_stated and kubeconfig.current().namespace_of(access.context)) or self._configured
        self._clock = clock
        self._on_change = on_change
        self._telling: asyncio.TimerHandle | None = None
        self._told_at = 0.0
        self._grace_seconds = settings.stop_grace_seconds
        stuck, start = timedelta(minutes=settings.stuck_minutes), timedelta(minutes=settings.start_minutes)
        self._patience = Patience(stuck, max(stuck, start))
        self._saved_logs = spool / "pod-logs"
        self._creations = CreationLog(spool / "made")

        self._api = api = Api(kubeconfig, access.context)
        self.counters = ConfigMapCounters(api, access.cluster, self._home, SpoolCounters(spool, access.cluster))
        self._sightings: dict[str, tuple[RunObjects, Sighting | None]] = {}
        self._places: dict[str, str] = {}
        """What `held` last worked out for each run, by its id: how it stands, and its namespace."""
        self._refresh_seconds, self._refresh_at = REFRESH_TICKS * settings.tick_seconds, 0.0
        self._namespaces: dict[str, Namespace] = {}
        of_teams = f"{runs_selector(access.cluster)},{TEAM_NAMESPACE}"
        self._team_jobs = Informer(api, JOB, RunJob.model_validate, labels=of_teams)
        self._survey = KubernetesSurvey(api, access.cluster, self._home)
        self._placeholders = PlaceholderDeployments(api, access.cluster, self._home, settings.placeholder_image)

    async def held(self, ordered: Iterable[Run] = ()) -> Mapping[str, Sighting]:
        if time.monotonic() >= self._refresh_at:
            self._sightings, self._places, self._refresh_at = {}, {}, time.monotonic() + self._refresh_seconds
        try:
            found = await self._watched(self._home)
        except Unavailable:
            self._survey.probe_soon()
            raise
        runs = {run.run_id: run for run in ordered}
        wanted = set(map(self._cached_where, runs.values()))
        with suppress(Unavailable):  # no order names a run that has ended and only waits to be removed
            wanted |= {job.metadata.namespace for job in await self._team_jobs.objects()}
        teams = (wanted | self._namespaces.keys()) - {self._home}
        for objects in await asyncio.gather(*(self._watched_for_team(name, keep=name in wanted) for name in teams)):
            found += objects
        changed = [each for each in found if (each,) != self._sightings.get(each.run.run_id, ())[:1]]
        await asyncio.gather(*(self._note_history(each) for each in changed if each.run.run_id in runs))
        self._sightings |= {each.run.run_id: (each, self._sight(each)) for each in changed}
        return {each.run.run_id: seen for each in found if (seen := self._sightings[each.run.run_id][1])}

    async def read(self, run: Run) -> Sighting | None:
        objects = await self._namespace_of(run).read(run)
        if not objects.job and not run.namespace and self._where(run) != self._configured:
            with suppress(Barred):  # it may have been made from another spool, before the context named a namespace
                if (earlier := await self._namespace(self._configured).read(run)).job:
                    await asyncio.to_thread(self._creations.note, run.run_id, self._configured)
                    self._refresh_at = 0
                    objects = earlier
        return self._sight(objects)

    async def create(self, run: Run, workload: Workload, valid_until: float) -> bool:
        namespace = self._namespace_of(run)
        if self._creations.has(run.run_id) and not (await namespace.read(run)).job:
            return True  # it was deleted before this order could show that the hub had heard of it
        with namespace.creating():
            if not namespace.is_in_burst:
                await self._check_reach(namespace, run)
            creation = Creation(self._api, namespace, self._cluster, run, valid_until, self._creations)
            if workload.brought:
                exists = await creation.of_user_job(workload, workload.brought)
            else:
                grace, start = self._grace_seconds, self._patience.start.total_seconds()
                manifest = job_manifest(self._cluster, run, workload, grace_seconds=grace, start_seconds=start)
                exists = await creation.of_command(workload, manifest)
            if exists:
                await asyncio.to_thread(self._creations.note, run.run_id, namespace.name)
        return exists

    async def withhold(self, run: Run) -> bool:
        return await asyncio.to_thread(self._creations.withhold, run.run_id)

    async def stop(self, run: Run, outcome: Outcome, message: str) -> None:
        """Halt the Job and delete its Pods. The Job stays, to say what happened until the hub has heard."""
        namespace = self._namespace_of(run)
        objects = await namespace.read(run)
        if not (seen := self._sight(objects)) or seen.progress == "ended":
            return
        if not objects.stopped:
            with suppress(OSError):  # a full disk must not keep a job from stopping
                await asyncio.to_thread(self._save_logs, run, await self._pod_logs(objects))
            note = Stopped(
                outcome=outcome,
                message=message,
                at=self._clock(),
                started_at=seen.started_at if objects.is_user_job else objects.started_at,
                exit_code=seen.exit_code,
                ran=seen.ran,
            )
            if objects.job:
                await namespace.halt_job(run, note)
            objects = await namespace.read(run)  # a Pod may have finished while its logs were read
        if (job := objects.job) and job.queue and not job.metadata.deletion_timestamp:
            await self._api.delete(JOB, job.metadata)
        for pod in objects.pods:
            if not pod.has_ended:
                needs_grace = has_run(pod) or is_migratable(pod)
                await namespace.delete_pod(pod, pod.spec.termination_grace_period_seconds if needs_grace else 1)

    async def suspend(self, run: Run, until: datetime | None) -> None:
        await self._namespace_of(run).suspend_job(run, until)

    async def remove(self, run: Run) -> None:
        """Delete the run's objects. The Job goes last, so that a removal which is cut short is tried again."""
        namespace = self._namespace_of(run)
        objects = await namespace.read(run)
        await asyncio.to_thread((self._saved_logs / run.run_id).unlink, missing_ok=True)
        for kind in (SERVICE, SECRET):
            if kind.plural in objects.annotations.get(COMPANIONS, "").split(","):
                await namespace.delete_companion(kind, run)
        for pod in objects.pods:
            if not is_live(pod, self._clock()):  # by force, or one on a dead Node would hold its room for ever
                await namespace.delete_pod(pod, 0)
        if objects.job:
            await self._api.delete(JOB, objects.job.metadata)
            await namespace.drop_finalizer(run)

    async def logs(self, run: Run) -> str:
        objects = await self._namespace_of(run).read(run)
        if objects.stopped or not objects.job:  # a kubelet may answer for a removed container with an apology and a 200
            with suppress(FileNotFoundError):
                return log_tail(await asyncio.to_thread((self._saved_logs / run.run_id).read_bytes))
        return await self._pod_logs(objects)

    async def hold(self, wanted: Sequence[Placeholders], seconds_left: Callable[[], float]) -> None:
        await self._placeholders.hold(wanted, seconds_left)

    async def survey(self) -> Survey:
        survey = await self._survey.take()
        return survey.model_copy(update={"warnings": survey.warnings + self._placeholders.warnings})

    async def check_fit(self, question: CheckFit) -> Fit:
        return await check_fit(self._api, question, self._home, self._survey.nodes)

    async def node_rooms(self, question: ReadNodeRooms) -> NodeRooms:
        return await self._survey.node_rooms(question)

    async def aclose(self) -> None:
        await asyncio.gather(*(each.aclose() for each in self._namespaces.values()))
        await asyncio.gather(self._team_jobs.aclose(), self._survey.aclose(), self._placeholders.aclose())
        await self._api.aclose()

    async def _check_reach(self, namespace: Namespace, run: Run) -> None:
        """Read before writing. A read that fails leaves no doubt about the Job, so the run can be handed back."""
        try:
            # No survey has shown that we could follow a Job in a team's namespace.
            await (namespace.read(run) if run.namespace else namespace.job_named_for(run))
        except Barred as error:
            raise Declined("stuck", str(error)) from None

    def _note_change(self) -> None:
        def tell() -> None:
            self._telling, self._told_at = None, time.monotonic()
            self._on_change()

        delay = max(0, self._told_at + GATHER_SECONDS - time.monotonic())
        self._telling = self._telling or asyncio.get_running_loop().call_later(delay, tell)

    def _cached_where(self, run: Run) -> str:
        return run.namespace or self._places.get(run.run_id) or self._places.setdefault(run.run_id, self._where(run))

    def _where(self, run: Run) -> str:
        """The run's namespace. It stays where it was made, though the context may have come to name another."""
        if run.namespace or (noted := self._creations.namespace_of(run.run_id)) is None:
            return run.namespace or self._home
        return noted or self._configured

    def _namespace_of(self, run: Run) -> Namespace:
        return self._namespace(self._where(run))

    def _namespace(self, name: str) -> Namespace:
        if name not in self._namespaces:
            self._namespaces[name] = Namespace(self._api, self._cluster, name, self._clock, self._note_change)
        return self._namespaces[name]

    async def _watched(self, name: str) -> list[RunObjects]:
        """The runs that belong in this namespace. A copy of another's Job says nothing of that run."""
        return [each for each in await self._namespace(name).watched() if self._cached_where(each.run) == name]

    async def _watched_for_team(self, name: str, *, keep: bool) -> list[RunObjects]:
        """As `_watched`, but empty on failure. Its runs are then read one by one, before any is taken for lost."""
        found = []
        with suppress(Unavailable):
            found = await self._watched(name)
        if not found and not keep:
            await self._namespaces.pop(name).aclose()
        return found

    def _sight(self, objects: RunObjects) -> Sighting | None:
        now = self._clock()
        seen = (sight_user_job if objects.is_user_job else sight_command)(objects, now, self._patience)
        if not seen or not seen.started_at:
            return seen
        return replace(seen, ran=objects.ran(now), pods=merged_pods(objects.left, started_pods(objects.pods, now)))

    async def _note_history(self, objects: RunObjects) -> None:
        if not objects.job or not needs_history(objects):
            return
        if (history := history_of(objects, self._clock())) != noted_history(objects.job):
            with suppress(Unavailable):  # the next look tries again
                patch = {"metadata": {"annotations": {HISTORY: history.model_dump_json()}}}
                await self._api.patch(JOB, objects.job.metadata, patch)

    async def _pod_logs(self, objects: RunObjects) -> str:
        namespace = self._namespace_of(objects.run)
        sources: Sequence[tuple[Pod | None, str]]
        if objects.is_user_job:
            sources = found = containers_with_logs(objects.pods)
            names = [f"{pod.metadata.name}/{container}" for pod, container in found]
        else:
            sources, names = [(part.pod if part.started_at else None, part.container) for part in objects.parts], []

        async def output(pod: Pod | None, container: str) -> bytes:
            try:
                return await namespace.output(pod, container, share_bytes(len(sources))) if pod else b""
            except Unavailable as error:
                return f"[lowtide: cannot read the Pod's logs: {error}]\n".encode()

        return joined_logs(await asyncio.gather(*(output(*source) for source in sources)), names)

    def _save_logs(self, run: Run, text: str) -> None:
        if text:
            self._saved_logs.mkdir(mode=0o700, exist_ok=True)
            (self._saved_logs / run.run_id).write_bytes(text.encode())
