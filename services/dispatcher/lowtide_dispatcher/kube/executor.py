"""A Kubernetes cluster: each run is one Job with one Pod."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

from lowtide.clock import Clock
from lowtide.errors import Unavailable
from lowtide.messages.runs import LOG_TAIL_BYTES, Access, Outcome, Run, Survey, Workload
from lowtide_dispatcher.executor import Declined
from lowtide_dispatcher.kube.api import Api, Rejected
from lowtide_dispatcher.kube.kubeconfig import Kubeconfig
from lowtide_dispatcher.kube.manifest import CONTAINER, RUN_ID, STOPPED, cluster_labels, job_manifest, job_name, run_of
from lowtide_dispatcher.kube.mirror import Mirror
from lowtide_dispatcher.kube.objects import Event, Job, Pod
from lowtide_dispatcher.kube.status import Patience, Stopped, Traces, is_live, sight, started_at
from lowtide_dispatcher.kube.survey import KubernetesSurvey
from lowtide_dispatcher.settings import DispatcherSettings
from lowtide_dispatcher.sightings import Sighting, log_tail

_FOR_GOOD = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
_FOR_NOW = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)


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
        namespace = access.namespace or settings.namespace
        scope = f"namespaces/{quote(namespace, safe='')}"
        self._cluster = access.cluster
        self._clock = clock
        self._grace_seconds = settings.stop_grace_seconds
        stuck, start = timedelta(minutes=settings.stuck_minutes), timedelta(minutes=settings.start_minutes)
        self._patience = Patience(stuck, max(stuck, start))
        self._saved_logs = spool / "pod-logs"
        self._jobs_path, self._pods_path = f"/apis/batch/v1/{scope}/jobs", f"/api/v1/{scope}/pods"

        self._api = api = Api(kubeconfig, access.context)
        ours = {"labelSelector": ",".join(f"{key}={value}" for key, value in cluster_labels(access.cluster).items())}
        complaints = {"fieldSelector": "reason=FailedCreate,involvedObject.kind=Job"}
        self._jobs = Mirror(api, Job, self._jobs_path, ours, on_change)
        self._pods = Mirror(api, Pod, self._pods_path, ours, on_change)
        self._events = Mirror(api, Event, f"/api/v1/{scope}/events", complaints, on_change)
        self._survey = KubernetesSurvey(api, access.cluster, namespace)

    async def held(self) -> Mapping[str, Sighting]:
        complaints = await self._complaints()
        jobs = {run: job for job in await self._jobs.objects() if (run := run_of(job.metadata))}
        pods = defaultdict(list)
        for pod in await self._pods.objects():
            if run := run_of(pod.metadata):
                pods[run].append(pod)
        sightings = (self._sight(Traces(run, jobs.get(run), pods[run]), complaints) for run in {*jobs, *pods})
        return {sighting.run.run_id: sighting for sighting in sightings if sighting}

    async def read(self, run: Run) -> Sighting | None:
        return self._sight(await self._traces(run), await self._complaints())

    async def create(self, run: Run, workload: Workload, valid_until: float) -> bool:
        start_seconds = self._patience.start.total_seconds()
        job = job_manifest(self._cluster, run, workload, grace_seconds=self._grace_seconds, start_seconds=start_seconds)
        if (seconds_left := valid_until - time.monotonic()) <= 0:
            return False
        try:
            # The request dies with the order, so a slow login or connection cannot deliver it late.
            async with self._api.stream("POST", self._jobs_path, job, seconds=seconds_left) as response:
                await response.aread()
        except Rejected as error:
            if error.status == HTTPStatus.CONFLICT:
                return await self._is_ours(run)
            if error.status in _FOR_GOOD:
                raise Declined("failed", f"Kubernetes refused its Job: {error}") from None
            if error.status in _FOR_NOW:
                outcome: Outcome = "no-room" if "exceeded quota" in str(error) else "stuck"
                raise Declined(outcome, f"its Job cannot be created: {error}") from None
            raise
        return True

    async def stop(self, run: Run, outcome: Outcome, message: str) -> None:
        """Suspend the Job and delete its Pod. The Job stays, to say what happened until the hub has heard."""
        traces = await self._traces(run)
        began = started_at(traces.pod) if traces.pod else None
        if traces.pod and began and not traces.stopped:
            with suppress(Unavailable, OSError):  # a Node that gives no logs must not keep a job from stopping
                await asyncio.to_thread(self._save_logs, run, await self._pod_logs(traces.pod))
        if traces.job and not traces.stopped:
            note = Stopped(outcome=outcome, message=message, at=self._clock(), started_at=began)
            patch = {"metadata": {"annotations": {STOPPED: note.model_dump_json()}}, "spec": {"suspend": True}}
            await self._api.send_if_there("PATCH", self._job_path(run), patch)
        for pod in traces.pods:
            if not pod.has_ended:
                await self._delete_pod(pod, self._grace_seconds if started_at(pod) else 1)

    async def remove(self, run: Run) -> None:
        traces = await self._traces(run)
        await asyncio.to_thread((self._saved_logs / run.run_id).unlink, missing_ok=True)
        for pod in traces.pods:
            if not is_live(pod, self._clock()):  # by force, or one on a dead Node would hold its room for ever
                await self._delete_pod(pod, 0)
        if traces.job:
            await self._api.send_if_there("DELETE", self._job_path(run), {"propagationPolicy": "Background"})

    async def logs(self, run: Run) -> str:
        traces = await self._traces(run)
        if traces.stopped or not traces.job:  # a kubelet may answer for a removed container with an apology and a 200
            with suppress(FileNotFoundError):
                return log_tail(await asyncio.to_thread((self._saved_logs / run.run_id).read_bytes))
        try:
            return await self._pod_logs(traces.pod) if traces.pod and started_at(traces.pod) else ""
        except Unavailable as error:
            return f"[lowtide: cannot read the Pod's logs: {error}]\n"

    async def survey(self) -> Survey:
        return await self._survey.take()

    async def aclose(self) -> None:
        await asyncio.gather(self._jobs.aclose(), self._pods.aclose(), self._events.aclose(), self._survey.aclose())
        await self._api.aclose()

    def _job_path(self, run: Run) -> str:
        return f"{self._jobs_path}/{job_name(run)}"

    def _sight(self, traces: Traces, complaints: Mapping[str, str]) -> Sighting | None:
        complaint = complaints.get(traces.job.metadata.uid, "") if traces.job else ""
        return sight(Traces(traces.run, traces.job, traces.pods, complaint), self._clock(), self._patience)

    async def _traces(self, run: Run) -> Traces:
        found = await self._api.send_if_there("GET", self._job_path(run))
        job = Job.model_validate(found) if found else None
        listed = await self._api.send("GET", self._pods_path, query={"labelSelector": f"{RUN_ID}={run.run_id}"})
        pods = [Pod.model_validate(item) for item in listed["items"] or ()]
        return Traces(run, job if job and run_of(job.metadata) == run else None, pods)

    async def _complaints(self) -> dict[str, str]:
        """The latest for each Job, by its uid. Reading events is a permission that we can do without."""
        try:
            events = sorted(await self._events.objects(), key=lambda event: event.metadata.name)
        except Unavailable:
            return {}
        # Each try names another Pod, which would make every one of them look like news.
        return {e.about_uid: e.message.partition("is forbidden: ")[2] or e.message for e in events}

    async def _is_ours(self, run: Run) -> bool:
        """After a 409, which also comes when a quota is being updated and nothing was made."""
        if not (found := await self._api.send_if_there("GET", self._job_path(run))):
            return False
        if run_of(Job.model_validate(found).metadata) != run:
            raise Declined("failed", f"someone else's Job already has the name {job_name(run)}")
        return True

    async def _delete_pod(self, pod: Pod, grace_seconds: int) -> None:
        path = f"{self._pods_path}/{pod.metadata.name}"
        await self._api.send_if_there("DELETE", path, {"gracePeriodSeconds": grace_seconds})

    async def _pod_logs(self, pod: Pod) -> str:
        """Kubernetes can cut a log's end by bytes but not its start, so all of it streams past."""
        tail, path = bytearray(), f"{self._pods_path}/{pod.metadata.name}/log"
        async with self._api.stream("GET", path, query={"container": CONTAINER}) as response:
            async for chunk in response.aiter_bytes():
                tail += chunk
                del tail[:-LOG_TAIL_BYTES]
        return log_tail(bytes(tail))

    def _save_logs(self, run: Run, text: str) -> None:
        if text:
            self._saved_logs.mkdir(mode=0o700, exist_ok=True)
            (self._saved_logs / run.run_id).write_bytes(text.encode())
