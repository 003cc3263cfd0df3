"""The waiting jobs as the cycle knows them, and what it has yet to tell the engine and the store about them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from datetime import datetime, timedelta
from functools import partial
from itertools import chain, count, islice
from math import isclose

from lowtide.queue_order import Tier, rank_of
from lowtide.resources import Resources
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.eligibility import likeness_of, terms_of
from lowtide_hub.jobs.model import Job, Plan
from lowtide_hub.scheduling.gates import Decisions
from lowtide_hub.scheduling.leads import Leads
from lowtide_hub.scheduling.lines import Lines
from lowtide_hub.scheduling.maintenance import before_maintenance
from lowtide_hub.scheduling.preemption import Askers
from lowtide_hub.scheduling.pressed import Pressed
from lowtide_hub.scheduling.queued_jobs import JobClass, QueuedJob
from lowtide_hub.scheduling.series_index import SeriesIndex
from lowtide_hub.scheduling.steps import Steps
from lowtide_hub.scheduling.timing import GateRules, no_delay_from

MOST_SAVED, MOST_REASSESSED = 500, 200
"""In one turn of the cycle."""
DEMANDS_KEPT_PER_CLASS = timedelta(milliseconds=1)


class Queue:
    def __init__(self, rules: GateRules) -> None:
        self.rules = rules
        self.jobs: dict[str, QueuedJob] = {}
        self.classes: dict[tuple[str, Hashable], JobClass] = {}
        """By team and likeness."""
        self.teams = Counter[str]()
        """How many classes each has."""
        self.untold: dict[str, None] = {}
        """The ids of which the engine has yet to hear, in order, whether they have changed or gone."""
        self.untold_first: dict[str, None] = {}
        """Those of them that go ahead of a flood: jobs that cannot wait, and jobs whose gates have opened."""
        self.over_budget: set[str] = set()
        """Those whose gates took their plans away. The engine hears of them with the next slot or budget."""
        self.unchecked: set[JobClass] = set()
        """The classes that are not planned until the dispatchers have been asked about them."""
        self.tolerating: dict[JobClass, None] = {}
        """The classes that may use tainted Nodes."""
        self.resuming: dict[str, QueuedJob] = {}
        """The jobs that are paused or between two clusters. Their room and quota are kept for them."""
        self.series = SeriesIndex()
        self.lines = Lines(rules)
        self.leads = Leads()
        self.pressed = Pressed(self.jobs, rules.margin)
        self._demands: tuple[dict[str, Resources], datetime] | None = None
        self._held: dict[str, int] = {}
        """The versions of the jobs that are not planned: they wait for the admin after a restore, or for Kueue."""
        self.steps = Steps(rules, self._held, self._note_window)
        self._clusters: Mapping[str, Cluster] = {}
        self._cluster_terms: dict[str, object] = {}
        self._outdated: dict[JobClass, None] = {}
        self._last_assessed: dict[Hashable, JobClass] = {}
        """By likeness. Teams differ in their classes, but not in where like jobs may run."""
        self._unsaved: dict[QueuedJob, None] = {}
        self._numbers = count()

    @property
    def has_more(self) -> bool:
        return bool(self._unsaved or self._outdated or self.steps.has_more)

    @property
    def needs_engine(self) -> bool:
        return any(each.is_plannable for each in self.classes.values())

    def version_of(self, job_id: str) -> int | None:
        return job.version if (job := self.jobs.get(job_id)) else self._held.get(job_id)

    def wanted(self) -> list[str]:
        """One job of each class that must be assessed again, since the clusters have changed. Due ones come first."""
        due = (line.job_class for line in self.lines.all if line.job_class in self._outdated) if self._outdated else ()
        classes = dict.fromkeys(islice(chain(due, self._outdated), MOST_REASSESSED))
        return [next(iter(each.members)) for each in classes if each]

    def follow(self, gone: Iterable[str], clusters: Mapping[str, Cluster], now: datetime) -> None:
        """Take in the clusters as they are now, and forget the jobs that no longer wait."""
        self._note_clusters(clusters, now)
        for job_id in gone:
            self._remove(job_id)

    def take_in(self, job: Job, now: datetime) -> None:
        if job.version != self.version_of(job_id := job.id):
            self._remove(job_id)
            self._add(job, now)
        if self._outdated and (queued := self.jobs.get(job_id)) and queued.job_class in self._outdated:
            self._reassess(queued.job_class, job, now)

    def is_outdated_by(self, clusters: Mapping[str, Cluster], now: datetime) -> bool:
        """Whether they have changed since the last `follow`, in a way that could change where a job may run."""
        self._note_clusters(clusters, now)
        return any(line.job_class in self._outdated for line in self.lines.all) if self._outdated else False

    def note_checked(self, job_class: JobClass, now: datetime) -> None:
        """The dispatchers have been asked about it, so it can be planned."""
        if job_class in self.unchecked:
            self.unchecked.remove(job_class)
            job_class.is_checked = True
            self._offer(job_class.members.values(), now)

    def askers(self, jobs: Iterable[QueuedJob], clusters: Mapping[str, Cluster], now: datetime) -> Askers:
        """Those of the jobs whose eligibility is still true of these clusters, for the preemption step."""
        self._note_clusters(clusters, now)
        assessed = [job for job in jobs if job.job_class not in self._outdated]
        return Askers(assessed, self.lines.all, partial(self._demands_by_team, now))

    def adopt(self, job: QueuedJob, plan: Plan, now: datetime) -> None:
        """Make it the job's plan, to be saved. A plan for `now` that is made again a moment later names no new time."""
        old, new = job.place, plan.place
        if (
            old
            and new
            and (old.cluster, old.gpu_type) == (new.cluster, new.gpu_type)
            and max(old.start, new.start) <= now
        ):
            plan, new = plan.model_copy(update={"place": old}), old
        if job.has(plan):
            self.steps.note_plan(job, now)
            return
        job.is_announced &= not self._is_event(job, plan, now)
        job.unsaved, job.blocked = plan, job.blocked if old and old == new else ""
        job.keep(plan)
        self._unsaved[job] = None
        self.lines.file(job, now)
        self.pressed.note(job, now)
        self.steps.note_plan(job, now)

    def note(self, decisions: Decisions, now: datetime) -> None:
        """Follow the gates. A job whose gate could not open, as it had changed, comes back as that change."""
        for gate in decisions.opened:
            if gate.job.id in self.jobs:
                self._remove(gate.job.id)
                self.untold_first[gate.job.id] = None  # until then, the engine counts its plan beside its run
        for job, plan in decisions.over_budget:
            self.adopt(job, plan, now)
            self.over_budget.add(job.id)
        for job, reason in decisions.blocked:
            job.blocked, self._unsaved[job] = reason, None
            self.pressed.note(job, now)

    def unsaved(self) -> list[QueuedJob]:
        return list(islice(self._unsaved, MOST_SAVED))

    def note_saved(self, jobs: Collection[QueuedJob]) -> None:
        for job in jobs:
            job.unsaved, job.is_announced = None, True
            self._unsaved.pop(job, None)

    def _demands_by_team(self, now: datetime) -> dict[str, Resources]:
        """All that waits. The sum is kept the longer, the more classes it took."""
        if not self._demands or now >= self._demands[1]:
            parts = defaultdict(list)
            for each in self.classes.values():
                parts[each.team].append(each.demand.times(len(each.members)))
            totals = {team: Resources.total(demands) for team, demands in parts.items()}
            self._demands = totals, now + DEMANDS_KEPT_PER_CLASS * len(self.classes)
        return self._demands[0]

    def _is_event(self, job: QueuedJob, plan: Plan, now: datetime) -> bool:
        """A new place or time is one, unless the job only moves along with the queue."""
        old, new = job.place, plan.place
        if not job.has_plan or not old or not new:
            return not job.has_plan or old != new
        only_waits_for_room = job.is_late or (no_delay_from(job, self.rules) or now) <= now
        is_as_clean = isclose(plan.estimated_co2_g or 0, job.planned_g or 0, rel_tol=0.01)
        moves_along = only_waits_for_room or (new.start < old.start and is_as_clean)
        return old != new and (plan.is_late != job.is_late or not moves_along)

    def _add(self, job: Job, now: datetime) -> None:
        if job.held or job.spec.is_left_to_kueue:
            self._held[job.id] = job.version
            return
        if not (job_class := self.classes.get(key := (job.spec.team, likeness_of(job)))):
            job_class = self.classes[key] = JobClass.of(job, key[1])
            self._assess(job_class, job, now)
            self.teams[job_class.team] += 1
            if job_class.tolerates_on:
                self.tolerating[job_class] = None
            if not job_class.is_checked:
                self.unchecked.add(job_class)
        queued = self.jobs[job.id] = job_class.members[job.id] = QueuedJob.of(job, job_class, next(self._numbers))
        if queued.terms.is_moving:
            self.resuming[job.id] = queued
        if queued.is_step:
            self.steps.add(queued, job)
        self.series.add(queued)
        self.lines.file(queued, now)
        self.pressed.note(queued, now)
        self._offer([queued], now)

    def _remove(self, job_id: str) -> None:
        self._held.pop(job_id, None)
        if job := self.jobs.pop(job_id, None):
            self.resuming.pop(job_id, None)
            self.series.drop(job)
            self.lines.drop(job)
            self.pressed.drop(job)
            self.steps.drop(job)
            self._unsaved.pop(job, None)
            self.untold[job_id] = None
            del (job_class := job.job_class).members[job_id]
            if not job_class.members:
                del self.classes[job_class.team, job_class.likeness]
                if self._last_assessed.get(job_class.likeness) is job_class:
                    del self._last_assessed[job_class.likeness]
                self._outdated.pop(job_class, None)
                self.tolerating.pop(job_class, None)
                self.unchecked.discard(job_class)
                self.teams -= Counter([job_class.team])

    def _note_untold(self, job: QueuedJob, now: datetime) -> None:
        self.untold[job.id] = None
        if rank_of(job.terms, now, self.rules.margin)[0] <= Tier.URGENT:
            self.untold_first[job.id] = None

    def _note_window(self, job: QueuedJob, now: datetime) -> None:
        self._note_untold(job, now)
        self.lines.file(job, now)
        if job.waits_for_place_of and job.job_class.is_plannable:
            reason = f"It cannot be planned until {job.waits_for_place_of!r} has a place."
            self.adopt(job, Plan(place=None, made_at=now, reason=reason), now)

    def _offer(self, jobs: Iterable[QueuedJob], now: datetime) -> None:
        """Put them before the engine. One that no cluster can take gets that as its plan, with the reasons."""
        for job in jobs:
            self._note_untold(job, now)
            if job.job_class.is_checked and not (found := job.job_class.eligibility).usable:
                self.adopt(job, Plan(place=None, made_at=now, reason=found.why_none), now)

    def _assess(self, job_class: JobClass, member: Job, now: datetime) -> None:
        if (like := self._last_assessed.get(job_class.likeness)) and like not in self._outdated:
            job_class.assess_as(like)
        else:
            job_class.assess(member, self._clusters, now)
        self._last_assessed[job_class.likeness] = job_class

    def _reassess(self, job_class: JobClass, member: Job, now: datetime) -> None:
        before = job_class.eligibility.usable, job_class.eligibility.gpu_choices, job_class.startup
        windows = job_class.maintenance
        self._assess(job_class, member, now)
        del self._outdated[job_class]
        if windows != job_class.maintenance:
            self._follow_maintenance(job_class, now)
        found = job_class.eligibility
        if before != (found.usable, found.gpu_choices, job_class.startup) or not found.usable:
            self._offer(job_class.members.values(), now)

    def _follow_maintenance(self, job_class: JobClass, now: datetime) -> None:
        for job in job_class.members.values():
            self.steps.outdate(job)
            if (terms := before_maintenance(job.terms, job_class.maintenance)).deadline != job.terms.deadline:
                job.terms, self.untold[job.id] = terms, None
                self.lines.file(job, now)
                self.pressed.note(job, now)

    def _note_clusters(self, clusters: Mapping[str, Cluster], now: datetime) -> None:
        """Mark the classes that a change to them may concern. One of size alone concerns those that it may not fit."""
        before, self._clusters = self._clusters, clusters
        terms = {name: terms_of(each, now) for name, each in clusters.items()}
        if terms != self._cluster_terms:
            self._cluster_terms, self._outdated = terms, dict.fromkeys(self.classes.values())
            return
        for name, cluster in clusters.items():
            if cluster is not before[name] and (old := before[name].capacity) != (new := cluster.capacity):
                least = old.capped_at(new)
                self._outdated |= {each: None for each in self.classes.values() if not each.demand.fits(least)}
                if cluster.gpu_types and (old.gpu, old.gpu_types) != (new.gpu, new.gpu_types):
                    self._outdated |= {each: None for each in self.classes.values() if each.demand.gpu}
