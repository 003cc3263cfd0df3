"""Makes one run's Job and its companions, in steps that can be repeated after a crash."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus

from lowtide.kube.api import Api, Query, Rejected
from lowtide.kube.kinds import COMPANION_KINDS, JOB, Manifest
from lowtide.kube.objects import Metadata
from lowtide.messages.runs import ManifestObjects, Outcome, Run, Workload
from lowtide_dispatcher.executor import Declined
from lowtide_dispatcher.kube.naming import INCOMPLETE, job_name, owner_labels
from lowtide_dispatcher.kube.objects import RunJob
from lowtide_dispatcher.kube.runs.creation_log import CreationLog
from lowtide_dispatcher.kube.runs.manifest import companion_manifests
from lowtide_dispatcher.kube.runs.namespace import Namespace
from lowtide_dispatcher.kube.runs.user_manifest import has_same_content, user_companion, user_job

STRICT: Query = {"fieldValidation": "Strict"}
DRY_RUN: Query = {**STRICT, "dryRun": "All"}

_FOR_GOOD = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
_FOR_NOW = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)
_MADE_NOTHING = (*_FOR_GOOD, *_FOR_NOW, HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)


@dataclass(frozen=True)
class Creation:
    """One try at making a run. Its public methods return whether the run now exists."""

    api: Api
    namespace: Namespace
    cluster: str
    run: Run
    valid_until: float
    log: CreationLog

    async def of_command(self, workload: Workload, manifest: Manifest) -> bool:
        job = await self._job(manifest)
        if job and INCOMPLETE in job.metadata.annotations:
            for kind, companion in companion_manifests(self.cluster, self.run, workload, job.metadata.uid).items():
                with _declining(kind.name):
                    await self.namespace.create_companion(kind, companion)
            await self._release()
        return job is not None

    async def of_user_job(self, workload: Workload, given: ManifestObjects) -> bool:
        manifest = user_job(self.cluster, self.run, workload, given)
        if given.companions:
            # Only a dry run shows the queue that Kueue gives a Job which names none.
            if not (tried := await self._job(manifest, DRY_RUN)):
                return False
            if tried.queue:
                # Kueue may admit it at once, so they come first. Nothing owns them yet, hence their own dry run.
                await self._companions(given.companions, None, DRY_RUN)
                await self._companions(given.companions, None)
        job = await self._job(manifest)
        if job and INCOMPLETE in job.metadata.annotations:
            await self._companions(given.companions, job)
            await self._release()
        return job is not None

    async def _job(self, manifest: Manifest, query: Query = STRICT) -> RunJob | None:
        if time.monotonic() >= self.valid_until:
            return None
        with _declining("Job"):
            try:
                return await self._send(manifest, query)
            except Rejected as error:
                # A full quota is reported before a name that is taken, even where our own Job is what fills it.
                if error.status != HTTPStatus.CONFLICT and "exceeded quota" not in str(error):
                    raise
                job = await self.namespace.job_named_for(self.run)
                if not job and error.status != HTTPStatus.CONFLICT:
                    raise
        if not job or job.run == self.run:
            return job  # a 409 also comes when a quota is being updated and nothing was made
        name = job_name(self.run)
        if job.run and self._is_ours(job.metadata):
            raise Declined("stuck", f"waiting for the Job {name} of an earlier run to be removed")
        fix = "delete that one, or give yours another name or a generateName"
        raise Declined("failed", f"someone else's Job already has the name {name} in {self.namespace.name}; {fix}")

    async def _send(self, manifest: Manifest, query: Query) -> RunJob | None:
        """POST the Job. The request is noted first, since the Job may be made though no answer comes."""
        if query != DRY_RUN and not await asyncio.to_thread(self.log.begin_sending, self.run.run_id):
            return None
        try:
            # The request dies with the order, so a slow login or connection cannot deliver it late.
            return await self.namespace.create_job(manifest, query, self.valid_until - time.monotonic())
        except Rejected as error:
            if query != DRY_RUN and error.status in _MADE_NOTHING:
                await asyncio.to_thread(self.log.note_refusal, self.run.run_id)
            raise

    async def _release(self) -> None:
        with _declining("Job"):
            await self.namespace.release_job(self.run)

    async def _companions(self, companions: Sequence[Manifest], job: RunJob | None, query: Query = STRICT) -> None:
        for companion in companions:
            what = f"{companion['kind']} {companion['metadata']['name']}"
            owners = []
            if job and companion["kind"] != "PersistentVolumeClaim":  # its data must outlive the Job
                owners = [{"apiVersion": "batch/v1", "kind": "Job", "name": job.metadata.name, "uid": job.metadata.uid}]
            with _declining(what):
                await self._companion(what, companion, owners, query)

    async def _companion(self, what: str, companion: Manifest, owners: list[Manifest], query: Query) -> None:
        kind = COMPANION_KINDS[companion["kind"]]
        if not (found := await self.api.get(kind, self.namespace.name, companion["metadata"]["name"])):
            manifest = user_companion(self.cluster, companion, owners)
            await self.api.send("POST", kind.path(self.namespace.name), manifest, query)
            return
        metadata, present = Metadata.model_validate(found["metadata"]), found["metadata"].get("ownerReferences", [])
        is_ours, is_same = self._is_ours(metadata), has_same_content(companion, found)
        if metadata.deletion_timestamp or (is_ours and not is_same and present and await self._are_gone(present)):
            raise Declined("stuck", f"waiting for an earlier {what} to be removed")
        if not is_same:
            fix = "delete that one, give yours another name, or leave yours out of the manifest"
            raise Declined("failed", f"a {what} with other content is already in {self.namespace.name}; {fix}")
        if is_ours and (missing := [each for each in owners if each["uid"] not in {one["uid"] for one in present}]):
            await self.api.patch(kind, metadata, {"metadata": {"ownerReferences": present + missing}})

    async def _are_gone(self, owners: Sequence[Manifest]) -> bool:
        for owner in owners:
            job = await self.api.get(JOB, self.namespace.name, owner["name"])
            if job and job["metadata"]["uid"] == owner["uid"] and not job["metadata"].get("deletionTimestamp"):
                return False
        return True

    def _is_ours(self, metadata: Metadata) -> bool:
        return owner_labels(self.cluster).items() <= metadata.labels.items()


@contextmanager
def _declining(kind: str) -> Iterator[None]:
    try:
        yield
    except Rejected as error:
        if error.status in _FOR_GOOD:
            raise Declined("failed", f"Kubernetes refused its {kind}: {error}") from None
        if error.status in _FOR_NOW:
            outcome: Outcome = "no-room" if "exceeded quota" in str(error) else "stuck"
            raise Declined(outcome, f"its {kind} cannot be created: {error}") from None
        raise
