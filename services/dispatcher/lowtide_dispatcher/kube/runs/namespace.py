"""A cluster's Jobs, Pods, Services and Secrets in one namespace."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from http import HTTPStatus

from lowtide.clock import Clock
from lowtide.errors import Unavailable
from lowtide.kube.api import Api, Query, Rejected, ignoring
from lowtide.kube.informer import Informer
from lowtide.kube.kinds import EVENT, JOB, POD, Kind, Manifest
from lowtide.kube.started_pods import started_pods
from lowtide.messages.runs import Run
from lowtide.pod_runs import PodRuns, merged_pods
from lowtide.stretches import Stretches, merged
from lowtide_dispatcher.executor import Barred
from lowtide_dispatcher.kube.naming import (
    FINALIZER,
    INCOMPLETE,
    PAUSED_UNTIL,
    RUN_ID,
    STOPPED,
    companion_name,
    job_name,
    runs_selector,
)
from lowtide_dispatcher.kube.objects import Event, Pod, RunJob
from lowtide_dispatcher.kube.runs.parts import RunObjects, Stopped, ran_within_grace


class Namespace:
    def __init__(self, api: Api, cluster: str, name: str, clock: Clock, on_change: Callable[[], None]) -> None:
        self._api = api
        self._clock = clock
        self.name = name
        ours, complaints = runs_selector(cluster), "reason=FailedCreate,involvedObject.kind=Job"
        self._jobs = Informer(api, JOB, RunJob.model_validate, name, labels=ours, on_change=on_change)
        self._pods = Informer(
            api, POD, Pod.model_validate, name, labels=ours, on_change=on_change, on_object=self._note_if_leaving
        )
        self._events = Informer(api, EVENT, Event.model_validate, name, fields=complaints, on_change=on_change)
        self._evicted: dict[str, dict[str, Pod]] = {}
        """By the run's id and the Pod's name."""
        self._ran_on: dict[str, Stretches] = {}
        """When each run's deleted Pods ran, by its id."""
        self._left: dict[str, PodRuns] = {}
        """Those Pods themselves."""
        self._creations_under_way = 0
        self.is_in_burst = False
        """Creations have overlapped without a failure since one succeeded. So no read need test the server."""

    @contextmanager
    def creating(self) -> Iterator[None]:
        self._creations_under_way += 1
        try:
            yield
        except BaseException:
            self.is_in_burst = False
            raise
        finally:
            self._creations_under_way -= 1
            self.is_in_burst &= self._creations_under_way > 0

    async def watched(self) -> list[RunObjects]:
        """Every run's objects, from the informers. It is cheap, and may lag."""
        complaints = await self._complaints()
        runs, jobs, pods = {}, {}, defaultdict(list)
        for pod in await self._pods.objects():
            if run := pod.run:
                runs[run.run_id] = run
                pods[run.run_id].append(pod)
        for job in await self._jobs.objects():
            if run := job.run:
                runs[run.run_id], jobs[run.run_id] = run, job
        self._evicted = {run_id: evicted for run_id, evicted in self._evicted.items() if run_id in runs}
        self._ran_on = {run_id: ran for run_id, ran in self._ran_on.items() if run_id in runs}
        self._left = {run_id: left for run_id, left in self._left.items() if run_id in runs}
        return [self._objects(run, jobs.get(run_id), pods[run_id], complaints) for run_id, run in runs.items()]

    async def read(self, run: Run) -> RunObjects:
        """One run's objects, read from the server."""
        try:
            job = await self.job_named_for(run)
            listed = await self._api.list(POD, f"{RUN_ID}={run.run_id}", self.name)
        except Rejected as error:
            if error.status == HTTPStatus.FORBIDDEN:
                fix = "create it if it is missing, and grant the dispatcher its Role there"
                raise Barred(f"cannot look into the namespace {self.name!r}: {error}; {fix}") from None
            raise
        pods = [Pod.model_validate(item) for item in listed]
        return self._objects(
            run, job if job and job.run == run else None, pods, await self._complaints() if job else {}
        )

    async def job_named_for(self, run: Run) -> RunJob | None:
        found = await self._api.get(JOB, self.name, job_name(run))
        return RunJob.model_validate(found) if found else None

    async def create_job(self, manifest: Manifest, query: Query, seconds: float) -> RunJob | None:
        """POST a Job, unless no `seconds` are left."""
        if not (created := await self._api.send("POST", JOB.path(self.name), manifest, query, seconds=seconds)):
            return None
        self.is_in_burst = True
        return RunJob.model_validate(created)

    async def create_companion(self, kind: Kind, manifest: Manifest) -> None:
        try:
            await self._api.send("POST", kind.path(self.name), manifest)
        except Rejected as error:
            # A 409 also comes when a quota is being updated and nothing was made.
            if error.status != HTTPStatus.CONFLICT or "already exists" not in str(error):
                raise

    async def release_job(self, run: Run) -> None:
        """Let a Job that waited for its companions make Pods, unless it has been stopped meanwhile."""

        def released(job: RunJob) -> Manifest | None:
            if STOPPED in job.metadata.annotations or INCOMPLETE not in job.metadata.annotations:
                return None
            return {"metadata": {"annotations": {INCOMPLETE: None}}} | (
                {} if job.queue else {"spec": {"suspend": False}}
            )

        await self._change_job(run, released)

    async def halt_job(self, run: Run, note: Stopped) -> None:
        """Have it make no more Pods. Kueue would undo a suspension, so its Jobs are deleted under our finalizer."""

        def noted(job: RunJob) -> Manifest | None:
            metadata: Manifest = {"annotations": {STOPPED: note.model_dump_json()}}
            if not job.queue:
                return {"metadata": metadata, "spec": {"suspend": True}}
            if not job.metadata.deletion_timestamp:  # a webhook may have given it its queue
                metadata["finalizers"] = list(dict.fromkeys((*job.metadata.finalizers, FINALIZER)))
            return {"metadata": metadata}

        await self._change_job(run, noted)

    async def suspend_job(self, run: Run, until: datetime | None) -> None:
        """Pause it, or with None end our own pause. A Job that Kueue has taken, or that is stopped, is left alone."""

        def switched(job: RunJob) -> Manifest | None:
            noted = job.metadata.annotations
            if job.queue or STOPPED in noted or not (until or PAUSED_UNTIL in noted):
                return None
            marks = {PAUSED_UNTIL: until.isoformat() if until else None}
            return {"metadata": {"annotations": marks}, "spec": {"suspend": bool(until)}}

        await self._change_job(run, switched)

    async def drop_finalizer(self, run: Run) -> None:
        def freed(job: RunJob) -> Manifest | None:
            others = [each for each in job.metadata.finalizers if each != FINALIZER]
            return {"metadata": {"finalizers": others}} if FINALIZER in job.metadata.finalizers else None

        await self._change_job(run, freed)

    async def delete_companion(self, kind: Kind, run: Run) -> None:
        with ignoring(HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN):  # never made, or left to the garbage collector
            await self._api.send("DELETE", kind.path(self.name, companion_name(run)))

    async def delete_pod(self, pod: Pod, grace_seconds: int) -> None:
        with ignoring(HTTPStatus.NOT_FOUND):
            await self._api.send("DELETE", POD.path(self.name, pod.name), {"gracePeriodSeconds": grace_seconds})

    async def output(self, pod: Pod, container: str, tail_bytes: int) -> bytes:
        """The end of a container's log. Kubernetes cannot cut its start by bytes, so all of it streams past."""
        tail, path = bytearray(), f"{POD.path(self.name, pod.name)}/log"
        async with self._api.stream("GET", path, query={"container": container}) as response:
            async for chunk in response.content.iter_any():
                tail += chunk
                del tail[:-tail_bytes]
        return bytes(tail)

    async def aclose(self) -> None:
        await asyncio.gather(self._jobs.aclose(), self._pods.aclose(), self._events.aclose())

    async def _change_job(self, run: Run, patch_for: Callable[[RunJob], Manifest | None]) -> None:
        """Patch this run's Job, and no later run's that has taken its name."""

        def if_ours(found: Manifest) -> Manifest | None:
            job = RunJob.model_validate(found)
            return patch_for(job) if job.run == run else None

        await self._api.change(JOB, self.name, job_name(run), if_ours)

    def _note_if_leaving(self, pod: Pod, is_deleted: bool) -> None:
        """Remember an evicted or deleted Pod. It can be gone before anyone looks, and its Job does not say how."""
        if not (run := pod.run):
            return
        if pod.eviction:
            self._evicted.setdefault(run.run_id, {})[pod.name] = pod
        if is_deleted or pod.metadata.deletion_timestamp:
            self._ran_on[run.run_id] = merged(self._ran_on.get(run.run_id, ()), ran_within_grace(pod, self._clock()))
            self._left[run.run_id] = merged_pods(self._left.get(run.run_id, ()), started_pods([pod], self._clock()))

    def _objects(self, run: Run, job: RunJob | None, pods: list[Pod], complaints: dict[str, str]) -> RunObjects:
        complaint = complaints.get(job.metadata.uid, "") if job else ""
        evicted = tuple(self._evicted.get(run.run_id, {}).values())
        ran_on, left = self._ran_on.get(run.run_id, ()), self._left.get(run.run_id, ())
        return RunObjects(run, job, pods, complaint, evicted, ran_on, left)

    async def _complaints(self) -> dict[str, str]:
        """Why each Job last got no Pod, by its uid. Empty without the permission to read Events."""
        try:
            events = sorted(await self._events.objects(), key=lambda event: event.metadata.name)
        except Unavailable:
            return {}
        # Each try names another Pod, which would make every one of them look like news.
        return {e.about_uid: e.message.partition("is forbidden: ")[2] or e.message for e in events}
