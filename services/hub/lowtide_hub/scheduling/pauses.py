"""When a job that has started is paused, and until when. The hub's leader and a replay both run this.

A pause swaps the room that the job holds for room at a later time, which fits all of its rest unbroken.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide.maintenance import first_clear_start
from lowtide.messages.planning import MOST_PAUSES, Part, PlanParts, StartedJob
from lowtide.queue_order import margin_of
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.eligibility import Eligibility, sound_clusters
from lowtide_hub.jobs.lifecycle import Change, hurry
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.jobs.pauses import end_pause, note_parts, pause, plan_afresh, resume_at
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.engine_terms import waiting_on
from lowtide_hub.scheduling.maintenance import before_maintenance, windows_on
from lowtide_hub.scheduling.pause_rooms import PauseRooms
from lowtide_hub.scheduling.room import rest_of
from lowtide_hub.scheduling.timing import GateRules

REVIEW_SLOTS = 6
"""A job's parts are planned again this often, and as the one that it is in ends."""
LEAST_AT_ONCE, MOST_LOOKS = 50, 20
"""Each look reads what every job holds. So looks grow with the fleet, and this many get through all of its jobs."""


def may_pause(job: Job) -> bool:
    """Whether it runs and has allowed it, and has shown no reason not to."""
    if not job.may_pause or job.state is not State.RUNNING or job.resumes_at or job.held:
        return False
    attempt = job.attempts[-1]
    return not (attempt.is_paused or attempt.restored or attempt.overran)


def is_paused(job: Job) -> bool:
    return bool(job.resumes_at) and job.state in (State.WAITING, State.RUNNING) and not job.held


def without_the_engine(
    jobs: Iterable[Job], clusters: Mapping[str, Cluster], now: datetime, *, is_released: bool
) -> list[Change]:
    """End the pauses of suspended Jobs whose time has come, that are hurried, or all under the emergency switch.

    None is brought forward into a maintenance window, as no gate opens into one.
    """
    suspended = [(job, at) for job in jobs if job.state is State.RUNNING and (at := job.resumes_at)]
    changes = [end_pause(job, now) for job, at in suspended if at <= now]
    for job, at in suspended:
        if (is_released or job.hurried) and (clear := _soonest_resumption(job, clusters, now)) < at:
            changes.append(resume_at(job, (), clear, now, f"because of maintenance on {job.cluster}"))
    return changes


def start_now(job: Job, clusters: Mapping[str, Cluster], now: datetime) -> Change:
    """Hurry it. A suspended Job has no gate, so it is given the first time that maintenance leaves it."""
    hurried = hurry(job, now)
    return next(iter(without_the_engine([hurried.job], clusters, now, is_released=False)), hurried)


def _soonest_resumption(job: Job, clusters: Mapping[str, Cluster], now: datetime) -> datetime:
    cluster = clusters.get(job.attempts[-1].site.cluster)
    return first_clear_start(cluster.spec.maintenance, now, rest_of(job, now) + job.overrun_margin) if cluster else now


def _outlasts_its_share(job: Job, end: datetime) -> bool:
    """Whether that end misses its deadline, or takes time that later steps need."""
    left_to_others = timedelta(seconds=job.step.left_to_others_seconds if job.step and job.step.needed_by else 0)
    return bool(job.deadline and end + left_to_others > job.deadline)


def around_maintenance(jobs: Iterable[Job], clusters: Mapping[str, Cluster], now: datetime) -> list[Change]:
    """Give another time to each paused job whose rest would run into a window that was set since. It needs no engine.

    That is now if the rest can still end before the window, and otherwise the first time after it. One that its time
    makes late resumes as soon as windows let it, since the one that it waits out may have been shortened or removed.
    One that could do better on another cluster is planned afresh.
    """
    changes = []
    for job in filter(is_paused, jobs):
        cluster, rest = clusters.get(job.attempts[-1].site.cluster), rest_of(job, now)
        if not cluster or not (at := job.resumes_at):
            continue
        length, is_late = rest + job.overrun_margin, _outlasts_its_share(job, at + rest)
        clear = _soonest_resumption(job, clusters, now)
        if name := _window_to_move_around(job, cluster, clusters, now):
            changes.append(plan_afresh(job, f"because of maintenance on {name}", now))
        elif at > now and (cluster.why_not_for(length, at) or (is_late and clear < at)):
            is_for_window = clear > now or cluster.why_not_for(length, at)
            why = f"because of maintenance on {cluster.name}" if is_for_window else "as no time is left for more"
            changes.append(resume_at(job, (), clear, now, why))
    return changes


def _window_to_move_around(job: Job, own: Cluster, clusters: Mapping[str, Cluster], now: datetime) -> str | None:
    """The cluster whose maintenance would hold up a paused job that need not resume where it stopped, if any."""
    if job.state is not State.WAITING or not job.spec.migratable:
        return None
    length, at = job.longest_runtime, max(now, job.earliest_start)
    if not own.why_closed(now) and not (own.why_not_for(length, at) and own.why_not_for(length, now)):
        return None
    others = [clusters[name] for name in sound_clusters(job, clusters, now) if name != own.name]
    return next((each.name for each in (own, *others) if others and each.why_not_for(length, at)), None)


class Reviews:
    """Remembers when each job is next looked at. Losing that only brings a look forward."""

    def __init__(self, rules: GateRules) -> None:
        self._rules = rules
        self._next: dict[str, datetime] = {}

    @property
    def next_at(self) -> datetime | None:
        return min(self._next.values(), default=None)

    def due(self, jobs: Sequence[Job], now: datetime) -> list[Job]:
        """Some of those that run or are paused. Each then rests, whatever comes of the look."""
        kept, self._next, due = self._next, {}, list[Job]()
        most = max(LEAST_AT_ONCE, math.ceil(len(jobs) / MOST_LOOKS))
        for job in jobs:
            if may_pause(job):
                shortest = max(self._rules.slot, job.spec.grace)
                attempt = job.attempts[-1]
                began = attempt.sat_out[-1].end if attempt.sat_out else attempt.started_at
                self._next[job.id] = max(kept.get(job.id, now), (began or now) + shortest)
            elif is_paused(job) and not job.hurried and job.resumes_at and job.resumes_at > now:
                self._next[job.id] = kept.get(job.id, now)
            else:
                continue
            if self._next[job.id] <= now and len(due) < most:
                self._next[job.id] = self._rest_until(now)
                due.append(job)
        return due

    def question(self, jobs: Sequence[Job], fleet: FleetState, paused: Sequence[Job]) -> PlanParts | None:
        """For the engine. `paused` are all the jobs that wait to resume."""
        if not (asked := [each for job in jobs if (each := _started(job, fleet))]):
            return None
        rooms = PauseRooms(fleet, paused)
        teams = {team: rooms.terms(team) for team in sorted({job.spec.team for job in jobs})}
        return PlanParts(now=fleet.now, offers=rooms.offers(), teams=teams, jobs=tuple(asked))

    def decide(
        self, jobs: Sequence[Job], planned: Mapping[str, tuple[Part, ...]], fleet: FleetState, paused: Sequence[Job]
    ) -> list[Change]:
        """Follow the engine's parts, as far as the fleet has room. Call it under the fleet's lock."""
        changes, rooms = [], PauseRooms(fleet, paused)
        for job in jobs:
            is_current = job.id in rooms.holders and rooms.holders[job.id].version == job.version
            if not is_current:
                self._next.pop(job.id, None)
            elif (parts := planned.get(job.id)) and (change := self._follow(job, parts, fleet, rooms)):
                changes.append(change)
        return changes

    def _follow(self, job: Job, parts: tuple[Part, ...], fleet: FleetState, rooms: PauseRooms) -> Change | None:
        now, start, slot = fleet.now, max(fleet.now, parts[0].start), self._rules.slot
        if abs(start - (job.resumes_at or now)) >= slot / 2:
            change = resume_at(job, parts, start, now) if job.resumes_at else pause(job, parts, now)
            return change if self._book(change.job, start, fleet, rooms) else None
        if not job.resumes_at and len(parts) > 1:
            self._next[job.id] = min(self._rest_until(now), max(parts[0].end, now + slot / 10))
        parts = parts if len(parts) > 1 or job.resumes_at else ()
        shown = job.plan.parts if job.plan else ()
        is_same = len(shown) == len(parts) and all(abs(a.end - b.end) < slot for a, b in zip(shown, parts, strict=True))
        return None if is_same else note_parts(job, parts)

    def _book(self, job: Job, resumes_at: datetime, fleet: FleetState, rooms: PauseRooms) -> bool:
        """Keep room and quota for its rest from then. False if it has none, or would end within its margin."""
        now, rest, started = fleet.now, rest_of(job, fleet.now), _started(job, fleet)
        if not started or not (deadline := started.rest.deadline):
            return False
        if resumes_at + rest + margin_of(started.rest, self._rules.margin) > deadline + timedelta(milliseconds=50):
            return False
        cluster = fleet.clusters[job.attempts[-1].site.cluster]
        if cluster.why_not_for(rest + job.overrun_margin + self._rules.margin, resumes_at):
            return False
        return rooms.swap(job, now if job.spec.pauses_in_place else resumes_at, resumes_at + rest)

    def _rest_until(self, now: datetime) -> datetime:
        every = REVIEW_SLOTS * self._rules.slot
        return now + every - (now - datetime.fromtimestamp(0, now.tzinfo)) % every


def _started(job: Job, fleet: FleetState) -> StartedJob | None:
    """None if its cluster might not stop it, or might not take it back."""
    site, now = job.attempts[-1].site, fleet.now
    cluster, rest = fleet.clusters.get(site.cluster), rest_of(job, now)
    if not cluster or cluster.why_closed(now) or rest <= timedelta():
        return None
    here = (site.cluster,)
    found = Eligibility(here, {}, ((site.gpu_type, here),) if job.spec.demand.gpu and cluster.gpu_types else ())
    terms = replace(
        waiting_on(job, found, fleet.clusters),
        runtime_seconds=rest.total_seconds(),
        checkpoint_seconds=job.spec.grace.total_seconds(),
        home=site.cluster,
        data_on=None,
        team=job.spec.team,
    )
    terms = before_maintenance(terms, windows_on(here, fleet.clusters))
    if job.step:
        terms = replace(terms, margin_seconds=max(terms.margin_seconds, job.step.left_to_others_seconds))
    left = MOST_PAUSES - job.times_paused if job.may_pause else 0
    return StartedJob(rest=terms, resumes_at=job.resumes_at, keeps_room=job.spec.pauses_in_place, pauses_left=left)
