"""The annotated Jobs as last seen, from the watch, from lists and from our own writes, in whatever order those come."""

from collections.abc import Iterable
from datetime import datetime

from lowtide.clock import Clock
from lowtide.kube.kinds import Manifest
from lowtide_operator.adoption.jobs import AnnotatedJob, is_addressed_to_us
from lowtide_operator.adoption.states import UNDER_WAY

MOST_GONE = 1000


class JobCache:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._present: dict[str, AnnotatedJob] = {}
        self._gone: dict[str, AnnotatedJob] = {}
        """Kept until the hub has heard, since a Job may be deleted the moment that it ends."""
        self.is_complete = False

    @property
    def present(self) -> list[AnnotatedJob]:
        return list(self._present.values())

    @property
    def gone(self) -> list[AnnotatedJob]:
        return list(self._gone.values())

    def may_be_running(self, uid: str) -> bool:
        job = self._present.get(uid) or self._gone.get(uid)
        return job is not None and job.state in UNDER_WAY

    def see(self, body: Manifest, is_deleted: bool = False) -> None:
        uid = body["metadata"]["uid"]
        if not is_addressed_to_us(body):
            self._present.pop(uid, None)
        elif is_deleted:
            self._mark_gone(AnnotatedJob.model_validate(body))
        elif uid not in self._gone:
            job, known = AnnotatedJob.model_validate(body), self._present.get(uid)
            if not known or not job.metadata.is_older_than(known.metadata):
                self._present[uid] = job

    def see_all(self, listed: Iterable[Manifest], known_before: Iterable[AnnotatedJob]) -> None:
        """Take in a full list. Only a Job that was known before it was asked for can be missed from it."""
        bodies = {body["metadata"]["uid"]: body for body in listed}
        for body in bodies.values():
            self.see(body)
        for uid in {job.metadata.uid for job in known_before} - bodies.keys():
            if uid in self._present:
                self._mark_gone(self._present[uid])
        self.is_complete = True

    def forget(self, job: AnnotatedJob) -> None:
        self._gone.pop(job.metadata.uid, None)

    def forget_gone_before(self, moment: datetime) -> None:
        self._gone = {uid: job for uid, job in self._gone.items() if job.gone_at and job.gone_at >= moment}

    def _mark_gone(self, job: AnnotatedJob) -> None:
        self._present.pop(job.metadata.uid, None)
        if job.state in UNDER_WAY:
            self._gone[job.metadata.uid] = job.model_copy(update={"gone_at": self._clock()})
        if len(self._gone) > MOST_GONE:
            del self._gone[next(iter(self._gone))]
