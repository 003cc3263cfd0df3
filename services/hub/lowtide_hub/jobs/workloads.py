"""Catches up with a Workload of Kueue's. Each time that Kueue admits it is an attempt."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime

from lowtide.annotations import LET_GO
from lowtide.api.attempts import Attempt, Preemption
from lowtide.api.jobs import Phase
from lowtide.kueue import Admission
from lowtide.messages.jobs import JobEnded, JobPreempted, JobRequeued
from lowtide.messages.runs import RunObserved
from lowtide.stretches import merged
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.in_place import Sighted, follow_terms, opened_unasked
from lowtide_hub.jobs.kinds import AsWorkload
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job, State

LEFT_TO_KUEUE = "Waiting for Kueue to admit it."
DEACTIVATED = "Someone deactivated its Workload. It goes on when they reactivate it."


def catch_up_with_kueue(
    job: Job, seen: Sighted, clusters: Mapping[str, Cluster], now: datetime, over_limits: str = ""
) -> Change:
    """Bring the job up to date with its Workload. `over_limits` says why its team has no room for it."""
    return _CatchUp(job, seen, clusters, now, over_limits).all()


class _CatchUp:
    def __init__(self, job: Job, seen: Sighted, clusters: Mapping[str, Cluster], now: datetime, over: str) -> None:
        self._change, self._seen, self._clusters, self._now, self._over_limits = Change(job), seen, clusters, now, over

    @property
    def _job(self) -> Job:
        return self._change.job

    def all(self) -> Change:
        seen, how = self._seen, self._job.spec.runs_as
        if self._job.state is State.ENDED or not isinstance(how, AsWorkload):
            return self._change
        if not (seen.resumed_at or seen.is_inactive or seen.admissions or seen.outcome):
            is_waiting = self._job.state is State.WAITING
            return follow_terms(self._job, how, seen, self._now) if is_waiting else self._change
        self._change = self._change.amend(spec=replace(self._job.spec, runs_as=how.let_go()))
        if self._job.awaits_room:
            self._change = self._change.amend(awaits=(), message="")
        for admission in seen.admissions:
            self._follow(admission)
        if seen.outcome:
            self._end()
        elif seen.is_inactive:
            self._drop_unadmitted(DEACTIVATED)
        elif self._job.state is State.WAITING and (home := self._clusters.get(self._job.spec.home_cluster or "")):
            self._open(home, self._now)  # it has its place in Kueue's queue, so it counts against the room
        if self._job.state is State.WAITING:
            self._change = self._change.amend(plan=None, blocked=DEACTIVATED if seen.is_inactive else LEFT_TO_KUEUE)
        return self._change

    def _follow(self, admission: Admission) -> None:
        run_id = self._run_id(f"admission {admission.number}")
        known = next((each for each in self._job.attempts if each.run.run_id == run_id), None)
        if known and known.ended_at:
            self._add_last_moments(known, admission)
            return
        if not known and not self._begin(admission, run_id):
            return
        progress = "running" if admission.started_at else "created"
        self._observe(progress=progress, started_at=admission.started_at, ran=admission.ran, pods=admission.pods)
        if admission.evicted_at:
            self._evict(admission, admission.evicted_at)

    def _begin(self, admission: Admission, run_id: str) -> bool:
        """Make an attempt of it. False if the hub does not know where it ran, or has no more use for attempts."""
        cluster = self._clusters.get(admission.cluster or self._job.spec.home_cluster or "")
        if not cluster or (self._job.state is State.ENDED):
            return False
        if (live := self._job.live_attempt) and live.progress != "ordered":
            self._evict(Admission(number=0, at=live.opened_at, message="it was admitted again"), admission.at)
        elif live and live.site.cluster != cluster.name:
            self._drop_unadmitted(f"Kueue admitted it on {cluster.name}, and not on {live.site.cluster}.")
        if self._job.state is State.WAITING:
            self._open(cluster, admission.at)
        if not (live := self._job.live_attempt):
            return False
        opened_at = min(live.opened_at, self._opened_at(admission.at, len(self._job.attempts)))
        run = live.run.model_copy(update={"run_id": run_id})
        self._change = self._change.amend_attempt(run=run, opened_at=opened_at)
        return True

    def _open(self, cluster: Cluster, at: datetime) -> None:
        number, was_held = len(self._job.attempts) + 1, bool(self._job.plan)
        why = "It was released before its gate opened." if was_held else "Kueue decides when it starts."
        run_id, at = self._run_id(f"gate {number} {self._job.version}"), self._opened_at(at, number)
        over_limits = self._over_limits if number == 1 else ""
        self._then(lambda job: opened_unasked(job, cluster, self._clusters, run_id, at, self._now, why, over_limits))

    def _opened_at(self, at: datetime, attempt: int) -> datetime:
        """The first attempt begins as the Workload is let go, since its baseline goes by that."""
        let_go_at = self._seen.resumed_at if attempt == 1 else None
        return max(min(at, let_go_at or at), self._job.submitted_at)

    def _evict(self, admission: Admission, at: datetime) -> None:
        if self._job.state is State.STOPPING:
            self._observe(progress="ended", outcome="stopped", ended_at=max((at, *(end for _, end in admission.ran))))
            return
        attempt, cluster = self._job.attempts[-1], self._job.cluster
        why = (admission.message or admission.reason or "no reason was given").rstrip(".")
        ended_at = max(at, attempt.started_at or attempt.opened_at)
        change = self._change.amend_attempt(progress="ended", outcome="evicted", ended_at=ended_at, message=why)
        if admission.reason == "Preempted" and self._job.state is State.RUNNING:
            change = change.amend_attempt(preemption=Preemption(at=at, ground="priority"))
            change = change.move(JobPreempted, self._now, f"Kueue preempted it on {cluster}: {why}.")
        said = f"Kueue evicted it from {cluster}, and it may run again: {why}."
        self._change = change.move(JobRequeued, self._now, said, plan=None, message="")
        self._add_last_moments(self._job.attempts[-1], admission)

    def _add_last_moments(self, attempt: Attempt, admission: Admission) -> None:
        """Pods run on for their grace period after an eviction."""
        if admission.ran and attempt.ended_at:
            ran = merged(attempt.ran, admission.ran)
            times = {"started_at": attempt.started_at or ran[0][0], "ended_at": max(attempt.ended_at, ran[-1][1])}
            longer = attempt.model_copy(update={"ran": ran, "pods": attempt.pods_with(admission.pods), **times})
            attempts = tuple(longer if each.run == attempt.run else each for each in self._job.attempts)
            self._change = self._change.amend(attempts=attempts)

    def _drop_unadmitted(self, said: str) -> None:
        """Give back the room of an attempt that Kueue has not admitted. It counts as none."""
        if self._job.state is State.RELEASED and self._job.attempts[-1].progress == "ordered":
            earlier = self._job.attempts[:-1]
            self._change = self._change.move(JobRequeued, self._now, said, attempts=earlier, plan=None, message="")

    def _end(self) -> None:
        seen = self._seen
        self._drop_unadmitted("Its Workload ended while it waited in Kueue's queue.")
        if self._job.live_attempt:
            self._observe(progress="ended", outcome=seen.outcome, ended_at=seen.ended_at, message=seen.message)
        elif self._job.state is State.WAITING and self._job.attempts:
            result = Phase.COMPLETED if seen.outcome == "succeeded" else Phase.FAILED
            said, at = f"Its Workload ended: {seen.message or seen.outcome}.", seen.ended_at or self._now
            self._change = self._change.move(JobEnded, self._now, said, result=result, ended_at=at, message=said)
        elif self._job.state is State.WAITING:
            self._then(lambda job: lifecycle.cancel(job, self._now, LET_GO))

    def _observe(self, **seen: object) -> None:
        report = RunObserved.model_validate({"run": self._job.attempts[-1].run, **seen})
        self._then(lambda job: lifecycle.observe(job, report, self._now))

    def _then(self, step: Callable[[Job], Change]) -> None:
        then = step(self._job)
        self._change = Change(then.job, self._change.events + then.events)

    def _run_id(self, of: str) -> str:
        """The same for the same admission, so that a repeated report finds its attempt."""
        return hashlib.sha256(f"{self._job.id} {of}".encode()).hexdigest()[:16]
