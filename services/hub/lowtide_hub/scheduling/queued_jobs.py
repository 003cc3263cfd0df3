"""A waiting job as the cycle keeps it in memory: a small part of its document, with the rest shared by its class."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import isclose
from operator import attrgetter
from sys import intern

from lowtide.budgets import BECAUSE_OF_BUDGET
from lowtide.maintenance import Windows
from lowtide.messages.planning import Place, WaitingJob
from lowtide.queue_order import Rank, Tier
from lowtide.resources import Resources
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.eligibility import Eligibility, eligibility, needs_checks, tolerates_on, with_tolerated
from lowtide_hub.jobs.model import Job, Plan
from lowtide_hub.jobs.work import Work
from lowtide_hub.scheduling.engine_terms import startup_of, waiting_job
from lowtide_hub.scheduling.maintenance import before_maintenance, windows_on

_UNASSESSED = Eligibility((), {})


@dataclass(eq=False, slots=True)
class JobClass:
    """One team's jobs of one size that may use the same clusters. What is true of one is worked out once for all."""

    likeness: Hashable
    team: str
    demand: Resources
    is_adopted: bool
    needs_checks: bool
    """Whether dispatchers must say which clusters have what it needs."""
    is_checked: bool
    work: Work
    """That of one of its jobs. Only what it says of their Pods is true of all."""
    eligibility: Eligibility = _UNASSESSED
    startup: timedelta = field(init=False)
    """How long it may take to start once its gate is open."""
    reaches: frozenset[str] = field(init=False)
    """The clusters that it may use or has run on, open or not."""
    tolerates_on: tuple[str, ...] = field(init=False)
    maintenance: Mapping[str, Windows] = field(default_factory=dict)
    """By usable cluster. Empty if none has any."""
    longest: timedelta = timedelta()
    members: dict[str, "QueuedJob"] = field(default_factory=dict)

    @classmethod
    def of(cls, job: Job, likeness: Hashable = None) -> "JobClass":
        spec, is_in_doubt = job.spec, needs_checks(job)
        is_checked = not is_in_doubt or bool(job.fits)
        return cls(likeness, spec.team, spec.demand, spec.is_adopted, is_in_doubt, is_checked, spec)

    def assess(self, member: Job, clusters: Mapping[str, Cluster], now: datetime) -> None:
        self.eligibility = eligibility(member, with_tolerated(clusters, [member]), now)
        self.startup = startup_of(member, self.eligibility, clusters)
        ran_on = (attempt.site.cluster for attempt in member.attempts)
        self.reaches = frozenset((*ran_on, *(name for name, each in clusters.items() if member.spec.may_use(each))))
        self.tolerates_on, self.maintenance = tolerates_on(member), windows_on(self.eligibility.usable, clusters)

    def assess_as(self, other: "JobClass") -> None:
        """Take over what was found for another team's class of like jobs."""
        self.eligibility, self.startup = other.eligibility, other.startup
        self.reaches, self.tolerates_on, self.maintenance = other.reaches, other.tolerates_on, other.maintenance

    @property
    def is_plannable(self) -> bool:
        return self.is_checked and bool(self.eligibility.usable)


@dataclass(eq=False, slots=True)
class QueuedJob:
    id: str
    name: str
    version: int
    job_class: JobClass
    terms: WaitingJob
    """As the engine sees it, but with no plan, and with the clusters that it could use when it was taken in."""
    runtime: timedelta
    submitted_at: datetime
    earliest_start: datetime
    waiting_since: datetime
    spent_g: float
    first_estimate_g: float
    series: str | None = None
    """That of its expectation. None if it has none."""
    preempted_by: tuple[str, ...] = ()
    no_room_on: tuple[str, ...] = ()
    """The clusters on which a run of it has found no room."""
    is_step: bool = False
    waits_for: tuple[str, ...] = ()
    """The jobs that must complete first. While there are any, the gates and preemption do not know of it."""
    is_timed: bool = True
    """False until such a step has its window."""
    waits_for_place_of: str = ""
    """The name of one of those that has no place, so that this cannot be planned either."""
    has_plan: bool = False
    place: Place | None = None
    planned_g: float | None = None
    last_part_ends_at: datetime | None = None
    is_late: bool = False
    is_brief: bool = False
    why_no_place: str = ""
    blocked: str = ""
    unsaved: Plan | None = None
    is_announced: bool = True
    """False while its unsaved plan is owed an event."""
    rank: Rank = (Tier.NO_DEADLINE, 0, 0, 0, 0)
    line: "Line | None" = None
    looked_at_next: datetime | None = None
    waits_for_room: bool = False
    """Whether it is counted in `Lines.waiting_for_room`."""

    @classmethod
    def of(cls, job: Job, job_class: JobClass, number: int = 0) -> "QueuedJob":
        terms, runtime = waiting_job(job, job_class.demand, job_class.eligibility, number), job.runtime
        terms = before_maintenance(terms, job_class.maintenance)
        times = runtime, job.submitted_at, job.earliest_start, job.waiting_since
        queued = cls(job.id, job.name, job.version, job_class, terms, *times, job.spent_g, job.first_estimate_g)
        queued.series = intern(job.expected.series) if job.expected else None
        if job.attempts:
            queued.preempted_by = job.preempted_by
            queued.no_room_on = tuple(each.site.cluster for each in job.attempts if each.outcome == "no-room")
        if job.step:
            queued.is_step, queued.waits_for = True, job.waits_for
        if job.plan:
            queued.keep(job.plan)
        queued.blocked, job_class.longest = job.blocked, max(job_class.longest, runtime)
        return queued

    @property
    def latest_start(self) -> datetime | None:
        return self.terms.deadline and self.terms.deadline - self.runtime

    @property
    def left_to_others_seconds(self) -> float:
        """The time between the end of a step's share of slack and its deadline."""
        latest, start_by = self.latest_start, self.terms.start_by
        return max(self.terms.margin_seconds, (latest - start_by).total_seconds() if latest and start_by else 0)

    def planned_end(self, now: datetime) -> datetime | None:
        return max(max(now, self.place.start) + self.runtime, self.last_part_ends_at or now) if self.place else None

    @property
    def is_plannable(self) -> bool:
        return self.is_timed and not self.waits_for_place_of and self.job_class.is_plannable

    @property
    def is_held_by_budget(self) -> bool:
        return BECAUSE_OF_BUDGET in self.why_no_place

    def keep(self, plan: Plan) -> None:
        self.has_plan, self.place, self.planned_g, self.is_late = True, plan.place, plan.estimated_co2_g, plan.is_late
        self.is_brief, self.why_no_place = plan.is_brief, "" if plan.place else plan.reason
        self.last_part_ends_at = plan.parts[-1].end if plan.parts else None

    def has(self, plan: Plan) -> bool:
        """Whether that plan says nothing that its own does not."""
        if not self.has_plan or (plan.place, plan.is_late) != (self.place, self.is_late):
            return False
        if not plan.place:
            return plan.reason == self.why_no_place
        is_fuller = self.is_brief and not plan.is_brief
        return not is_fuller and isclose(plan.estimated_co2_g or 0, self.planned_g or 0, rel_tol=1e-3)


@dataclass(eq=False, slots=True)
class Line:
    """Jobs that the gates look at together: the due ones of a class and cluster, or a team's that soon are."""

    cluster: str | None
    job_class: JobClass | None
    team: str
    jobs: dict[str, QueuedJob] = field(default_factory=dict)
    is_sorted: bool = True

    def in_order(self) -> dict[str, QueuedJob]:
        if not self.is_sorted:
            self.jobs, self.is_sorted = (
                {job.id: job for job in sorted(self.jobs.values(), key=attrgetter("rank"))},
                True,
            )
        return self.jobs
