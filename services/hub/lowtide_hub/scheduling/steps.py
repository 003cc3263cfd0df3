"""Keeps the waiting steps of pipelines in their windows. A change times only its own pipeline again."""

import heapq
import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from lowtide.graphs import in_order
from lowtide.maintenance import last_clear_start
from lowtide.messages.planning import WaitingJob
from lowtide_hub.jobs.model import Job
from lowtide_hub.keys import name_in
from lowtide_hub.pipelines.windows import StepTerms, Window, windows_of
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.maintenance import windows_for
from lowtide_hub.scheduling.queued_jobs import QueuedJob
from lowtide_hub.scheduling.room import expected_end
from lowtide_hub.scheduling.step_terms import StepPrices
from lowtide_hub.scheduling.timing import GateRules

MOST_TIMED = 200
"""A turn begins no further pipeline once it has timed this many steps."""
KEPT_FOR_SLOTS = 12
"""Windows are worked out again this often, to follow the forecast."""
KEPT_WITHOUT_FORECAST = timedelta(seconds=30)


@dataclass(slots=True)
class _Step:
    job: QueuedJob
    own_margin_seconds: float
    doubt_seconds: float
    crowded_seconds: float = 0
    """Kept in hand as well, because it found no room in time in an earlier window."""
    gives_way: bool = False
    timed_until: datetime | None = None


class Steps:
    def __init__(
        self, rules: GateRules, held: Container[str], on_change: Callable[[QueuedJob, datetime], None]
    ) -> None:
        """`on_change` is told of each job whose terms, or whose `waits_for_place_of`, have been changed.

        `held` has the keys of the waiting jobs that are not planned, as after a restore.
        """
        self._rules, self._held, self._on_change = rules, held, on_change
        self._steps: dict[str, _Step] = {}
        self._followers: dict[str, dict[str, None]] = {}
        """Those that wait here, by the key of a job that they wait for, which may be running."""
        self._outdated: dict[str, None] = {}
        self._live_versions: dict[str, int] = {}
        self._timers: list[tuple[datetime, str]] = []
        """A heap. An entry counts only while its time is its step's `timed_until`."""

    @property
    def has_more(self) -> bool:
        return bool(self._outdated)

    def add(self, job: QueuedJob, stored: Job) -> None:
        margin = job.terms.margin_seconds
        doubt = min(margin, 60 * (stored.allowed_minutes - _known_minutes(stored)))
        self._steps[job.id], self._outdated[job.id] = _Step(job, margin - doubt, doubt), None
        job.is_timed = not job.waits_for
        for key in job.waits_for:
            self._followers.setdefault(key, {})[job.id] = None

    def drop(self, job: QueuedJob) -> None:
        if not self._steps.pop(job.id, None):
            return
        self._outdated.pop(job.id, None)
        self._outdate(self._beside(job))
        for key in job.waits_for:
            del self._followers[key][job.id]
            if not self._followers[key]:
                del self._followers[key]

    def outdate(self, job: QueuedJob) -> None:
        """Time its pipeline again, if it is a step."""
        if job.id in self._steps:
            self._outdated[job.id] = None

    def follow(self, live: Iterable[Job], now: datetime) -> None:
        """Find the pipelines whose running steps have changed, or whose windows have grown old."""
        if self._followers:
            before, self._live_versions = (
                self._live_versions,
                {x.id: x.version for x in live if x.id in self._followers},
            )
            for key, _ in self._live_versions.items() - before.items():
                self._outdate(self._followers[key])
        while self._timers and self._timers[0][0] <= now:
            moment, key = heapq.heappop(self._timers)
            if key in self._steps and self._steps[key].timed_until == moment:
                self._outdated[key] = None

    def note_plan(self, job: QueuedJob, now: datetime) -> None:
        """Keep its followers behind its plan. If it finds no room in time, those before it give up some slack."""
        if not (step := self._steps.get(job.id)):
            return
        place, end = job.place, job.planned_end(now)
        for follower in (self._steps[key].job for key in self._followers.get(job.id, ())):
            if (follower.waits_for_place_of == job.name) if place else not follower.waits_for_place_of:
                self._outdated[follower.id] = None
            elif end and (follower.terms.not_before or now) < end:
                follower.terms = replace(follower.terms, not_before=end)
                self._on_change(follower, now)
        if place and step.gives_way and (latest := job.latest_start):
            over = (place.start - latest + self._rules.margin).total_seconds()
            if over > 0 and place.start > (job.terms.not_before or now):
                step.crowded_seconds = max(2 * step.crowded_seconds, over + job.terms.runtime_seconds)
                step.gives_way, self._outdated[job.id] = False, None

    def retime(self, fleet: FleetState) -> Iterator[None]:
        """Give the outdated pipelines new windows, one for each step of the iterator.

        With no forecast, as just after a start, all hours look alike. That must hurry no step, so only margins are set.
        """
        is_blind = not fleet.carbon and any(each.spec.followed_zone for each in fleet.clusters.values())
        kept_for = min(self._rules.slot, KEPT_WITHOUT_FORECAST) if is_blind else KEPT_FOR_SLOTS * self._rules.slot
        prices, timed, slot_seconds = StepPrices(fleet), 0, self._rules.slot.total_seconds()
        ends = {job.id: expected_end(job, fleet.now) for job in fleet.live if job.id in self._followers}
        while self._outdated and timed < MOST_TIMED:
            steps = self._pipeline_of(next(iter(self._outdated)))
            terms = {key: self._terms(step, ends, prices, fleet.now) for key, step in steps.items()}
            windows = windows_of(terms, slot_seconds, fleet.now.timestamp(), self._rules.wait_percent_per_hour)
            changed: set[str] = set()
            for key, step in steps.items():
                earlier = [steps[each].job for each in terms[key].after]
                window = windows[key]._replace(start_by=math.inf) if is_blind else windows[key]
                if self._set_window(step, window, earlier, changed, fleet.now):
                    changed.add(key)
                    self._on_change(step.job, fleet.now)
            for key in steps:
                self._outdated.pop(key, None)
            self._set_timer(steps, fleet.now, kept_for)
            timed += len(steps)
            yield

    def _outdate(self, keys: Iterable[str]) -> None:
        self._outdated |= dict.fromkeys(keys)

    def _beside(self, job: QueuedJob) -> list[str]:
        return [key for key in (*job.waits_for, *self._followers.get(job.id, ())) if key in self._steps]

    def _pipeline_of(self, key: str) -> dict[str, _Step]:
        found, reached = dict[str, tuple[str, ...]](), [key]
        while reached:
            if (key := reached.pop()) not in found:
                found[key] = (job := self._steps[key].job).waits_for
                reached += self._beside(job)
        return {key: self._steps[key] for key in in_order(found)}

    def _terms(self, step: _Step, ends: Mapping[str, datetime], prices: StepPrices, now: datetime) -> StepTerms:
        job = step.job
        return StepTerms(
            after=[key for key in job.waits_for if key in self._steps],
            ready=max(now, job.earliest_start, *(ends.get(key, now) for key in job.waits_for)).timestamp(),
            runtime=job.terms.runtime_seconds,
            deadline=job.terms.deadline.timestamp() if job.terms.deadline else math.inf,
            margin=self._rules.margin.total_seconds() + step.own_margin_seconds + step.crowded_seconds,
            load=prices.load(job.job_class, job.terms.data_on),
            grams_from=prices.grams_from(job),
            doubt=step.doubt_seconds,
            since=job.earliest_start.timestamp(),
            last_end=partial(_last_clear_end, job) if job.job_class.maintenance else None,
        )

    def _set_window(
        self, step: _Step, window: Window, earlier: list[QueuedJob], changed: set[str], now: datetime
    ) -> bool:
        """Returns whether the job must be planned again. Those in `changed` will be, and then move their followers."""
        job, old, step.gives_way = step.job, step.job.terms, window.gives_way
        kept_ends = filter(None, (each.planned_end(now) for each in earlier if each.id not in changed))
        margin = old.deadline.timestamp() - window.safe_end - self._rules.margin.total_seconds() if old.deadline else 0
        new = replace(
            old,
            not_before=max([_moment(window.not_before), *kept_ends]) if job.waits_for else old.not_before,
            start_by=_moment(window.start_by) if window.start_by < math.inf else None,
            margin_seconds=round(max(0, margin), 3),
        )
        placeless = next((x.name for x in earlier if x.waits_for_place_of or (x.has_plan and not x.place)), "")
        placeless = placeless or next((name_in(key) for key in job.waits_for if key in self._held), "")
        if job.is_timed and placeless == job.waits_for_place_of and _is_near(old, new, self._rules.slot):
            return False
        job.terms, job.is_timed, job.waits_for_place_of = new, True, placeless
        return True

    def _set_timer(self, steps: Mapping[str, _Step], now: datetime, kept_for: timedelta) -> None:
        """Look again after that long, or once a step should have been able to start, as behind one that overruns."""
        starts = [max(now, x.job.terms.not_before or now) for x in steps.values() if x.job.waits_for]
        for step in steps.values():
            step.timed_until = None
        if starts:
            key, slot = next(iter(steps)), self._rules.slot
            steps[key].timed_until = until = min(min(starts) + slot, now + kept_for)
            heapq.heappush(self._timers, (until, key))


def _known_minutes(job: Job) -> float:
    """As much of the time that is allowed for it as its estimate or earlier runs have shown to be needed."""
    if not (known := job.expected):
        return job.allowed_minutes
    shown = known.least_minutes if known.is_stated or known.is_learned else known.high_minutes
    return min(job.allowed_minutes, max(job.usual_minutes, job.stated_minutes or 0, shown))


def _last_clear_end(job: QueuedJob, end: float) -> float:
    """The last time up to `end` at which a run of it can end and have met no maintenance."""
    start, windows = _moment(end) - job.runtime, windows_for(job.terms, job.job_class.maintenance)
    lost = start - max(last_clear_start(each, start, job.terms.longest_runtime) for each in windows)
    return end - lost.total_seconds()


def _moment(unix_time: float) -> datetime:
    return datetime.fromtimestamp(unix_time, UTC)


def _is_near(old: WaitingJob, new: WaitingJob, slot: timedelta) -> bool:
    """Whether the old window is within the new one, and smaller by too little to be worth a new plan."""

    def is_just_before(one: datetime | None, other: datetime | None) -> bool:
        return timedelta() <= other - one < slot if one and other else one == other

    is_within = is_just_before(new.not_before, old.not_before) and is_just_before(old.start_by, new.start_by)
    return is_within and old.margin_seconds == new.margin_seconds
