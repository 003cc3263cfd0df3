"""Which running jobs are stopped, so that a waiting one is not late.

The waiting job takes its room at once, as an attempt that is not ordered until the stopped runs are gone. So the room,
its team's quota and its budget are kept for it like any running job's, and it has left the queue and asks for no more.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from lowtide.api.attempts import Preemption
from lowtide.carbon_price import price_in_words
from lowtide.messages.planning import Place
from lowtide.messages.runs import NodeRooms, ReadNodeRooms
from lowtide.resources import Resources
from lowtide_hub.jobs.lifecycle import Change, preempt
from lowtide_hub.jobs.model import Plan
from lowtide_hub.scheduling.choices import FleetState, Option, affordable, choices, start_g
from lowtide_hub.scheduling.gates import OpenGate
from lowtide_hub.scheduling.nodes import NodeAnswers, NodeQuestion, Nodes, has_nodes, like_for_like, shows_nodes
from lowtide_hub.scheduling.queued_jobs import Line, QueuedJob
from lowtide_hub.scheduling.spending import does_price_bind, losses
from lowtide_hub.scheduling.tenants import Tenant, Tenants
from lowtide_hub.scheduling.timing import GateRules
from lowtide_hub.scheduling.victims import (
    Candidates,
    Outlook,
    Shortage,
    Victim,
    fewest_on_nodes,
    fewest_victims,
    shortages,
)

LEAST_MARGIN = timedelta(seconds=10)
"""Orders and reports take a moment, even where no margin is set."""
MOST_WEIGHED = 4
"""How many jobs that have anything to stop are weighed in one turn, since each costs by the jobs that run."""
MOST_PLANNED, MOST_PER_LINE = 8, 64
"""How many planned jobs on a cluster are kept on time, and how far a line is searched for them."""
_UNSEEN = NodeRooms(pod=Resources())
"""Of a cluster whose survey shows no Nodes."""


class Askers(NamedTuple):
    """The jobs that may ask for a preemption, in order, and what else waits."""

    jobs: Sequence[QueuedJob]
    lines: Collection[Line]
    """Of the jobs that are due, or soon will be."""
    demands: Callable[[], Mapping[str, Resources]]
    """All that waits, by team."""


@dataclass
class Preemptions:
    opened: list[OpenGate] = field(default_factory=list)
    """Each with the steps that stop jobs for it."""
    put_off: dict[QueuedJob, datetime] = field(default_factory=dict)
    """The jobs that need stop nothing yet, and when to look again."""
    questions: dict[NodeQuestion, ReadNodeRooms] = field(default_factory=dict)
    """What the dispatchers must say of their Nodes before some of those can be decided."""


class _Way(NamedTuple):
    """One way to be on time."""

    option: Option
    victims: list[Victim]
    loss: float
    """What it costs beyond the carbon price."""

    @property
    def harm(self) -> tuple[bool, float, int]:
        """Least if it stops nothing. Then the carbon price counts, and then how many it stops."""
        return bool(self.victims), self.loss, len(self.victims)


def decide_preemptions(askers: Askers, fleet: FleetState, rules: GateRules, nodes: NodeAnswers) -> Preemptions:
    return _Turn(askers, fleet, rules, nodes).decide()


class _Turn:
    def __init__(self, askers: Askers, fleet: FleetState, rules: GateRules, nodes: NodeAnswers) -> None:
        self._askers, self._fleet, self._now, self._nodes = askers, fleet, fleet.now, nodes
        self._margin, self._budgets = max(rules.margin, LEAST_MARGIN), dict(fleet.budgets)
        self._rules, self._tenants = rules, Tenants(fleet, askers.demands)
        self._candidates_on = cache(lambda cluster: Candidates(self._tenants, cluster, fleet.now))
        self._stoppable: dict[str, list[Victim]] = {}
        """By cluster, for the job that is being weighed."""
        self._weighed = 0
        self._decided = Preemptions()

    def decide(self) -> Preemptions:
        fleet = self._fleet
        served = {job.preempted_by[-1] for job in fleet.live if job.attempts[-1].preemption}
        for job in self._askers.jobs:
            if self._weighed == MOST_WEIGHED:
                self._decided.put_off[job] = self._now
                continue
            may_start = job.job_class.is_checked and not fleet.is_doubted(job) and job.id not in fleet.over_quota
            if may_start and job.id not in served and (latest := job.latest_start) and job.earliest_start <= latest:
                self._try(job, latest)
        return self._decided

    def _try(self, job: QueuedJob, latest: datetime) -> None:
        now, options, by_then = self._now, self._options(job), latest.timestamp()
        clusters = {each.cluster.name for each in options}
        self._stoppable = {name: self._candidates_on(name).for_job(job, latest - now) for name in clusters}
        if not any(self._stoppable.values()):
            return
        self._weighed += 1
        by_estimates = Outlook(by_then, lambda each: each.end <= by_then)
        if any(not self._lacks(job, each, by_estimates) for each in options):
            return
        at_once = Outlook(now.timestamp(), lambda each: each.is_leaving and each.end <= by_then, is_later=False)
        if not (way := self._best(job, options, at_once)) or not way.victims:
            return
        if questions := self._open_questions(job, options):
            self._decided.questions |= questions
            self._decided.put_off[job] = now
            return
        grace = _grace(way.victims)
        if now < (soonest := job.earliest_start - grace):
            self._decided.put_off[job] = soonest
        elif now < (last := latest - grace - self._margin) and self._may_harm_less(job, options, last, way):
            self._decided.put_off[job] = min(last, now + max(self._margin, (last - now) / 4))
        else:
            self._swap(job, way, list(filter(at_once.is_gone, self._tenants.on[way.option.cluster.name])))

    def _options(self, job: QueuedJob) -> list[Option]:
        """Where a run of it found no room, the counts have proved wrong, and nothing is stopped on their word."""
        found = choices(job, self._fleet, anywhere=True)
        found = [x for x in found if not x.cluster.why_closed(self._now) and x.cluster.name not in job.no_room_on]
        if job.job_class.maintenance:
            length, start = job.terms.longest_runtime + LEAST_MARGIN, max(self._now, job.earliest_start)
            found = [each for each in found if not each.cluster.why_not_for(length, start)]
        budget = self._budgets.get(job.terms.team or "")
        return affordable(job, found, budget, self._fleet)[0] if budget else found

    def _open_questions(self, job: QueuedJob, options: Sequence[Option]) -> dict[NodeQuestion, ReadNodeRooms]:
        seen = (x for x in options if self._stoppable[x.cluster.name] and shows_nodes(x.cluster))
        asked = {NodeQuestion(job.job_class, x.cluster.name, x.gpu_type): x.cluster for x in seen}
        return {each: each.as_call(cluster) for each, cluster in asked.items() if each not in self._nodes}

    def _may_harm_less(self, job: QueuedJob, options: Sequence[Option], last: datetime, way: _Way) -> bool:
        """Whether it is worth waiting until then: its plan is on time, or jobs in its way may end early."""
        if job.place and not job.is_late:
            return True
        found = self._best(job, options, Outlook(last.timestamp(), lambda each: each.early_end <= last.timestamp()))
        return bool(found and found.harm < way.harm)

    def _best(self, job: QueuedJob, options: Sequence[Option], outlook: Outlook) -> _Way | None:
        """The way that does the least harm, and then stops those of the lowest priority."""
        fleet, rules, start = self._fleet, self._rules, datetime.fromtimestamp(outlook.start, UTC)
        lost = losses(job, options, fleet, rules) if does_price_bind(fleet, rules) else [0.0] * len(options)
        found = [
            _Way(option, victims, loss)
            for option, loss in zip(options, lost, strict=True)
            if (victims := self._fewest(job, option, outlook)) is not None
            and not (victims and option.cluster.why_not_for(_grace(victims) + job.terms.longest_runtime, start))
        ]
        return min(
            found, key=lambda x: (x.harm, max((v.job.spec.priority for v in x.victims), default=0)), default=None
        )

    def _fewest(self, job: QueuedJob, option: Option, outlook: Outlook) -> list[Victim] | None:
        """Until a cluster's dispatcher has been asked about its Nodes, this is only the least that it could be."""
        cluster, team, work, tenants = option.cluster, job.job_class.team, job.job_class.work, self._tenants
        among = [each for each in self._stoppable[cluster.name] if not outlook.is_gone(each.tenant)]
        lacks, there = self._lacks(job, option, outlook), tenants.on[cluster.name]
        if not (has_nodes(cluster) and self._stoppable[cluster.name]) or self._open_questions(job, [option]):
            return fewest_victims(team, option.demand, lacks, among, tenants)
        if not (rooms := self._nodes.get(NodeQuestion(job.job_class, cluster.name, option.gpu_type), _UNSEEN)):
            return None
        if rooms.nodes is None:
            rooms = like_for_like(work, option.gpu_type, there)
        return fewest_on_nodes(team, option.demand, lacks, among, tenants, Nodes(rooms, work, there, outlook.is_gone))

    def _lacks(self, job: QueuedJob, option: Option, outlook: Outlook) -> list[Shortage]:
        end = outlook.start + job.runtime.total_seconds()
        return shortages(job, option, outlook, self._tenants, self._planned(job, option.cluster.name, end))

    def _planned(self, job: QueuedJob, cluster: str, end: float) -> list[Tenant]:
        """The jobs of at least its priority that are planned there on time, and could not wait until `end`."""
        lines = (islice(line.jobs.values(), MOST_PER_LINE) for line in self._askers.lines if line.cluster == cluster)
        skipped, found = {job, *(gate.job for gate in self._decided.opened)}, []
        for other in dict.fromkeys(chain(self._askers.jobs, *lines)):
            place, latest = other.place, other.latest_start
            if other in skipped or other.is_late or other.terms.priority < job.terms.priority or not (place and latest):
                continue
            if place.cluster == cluster and place.start > self._now and latest.timestamp() < end:
                demand, work = other.terms.demand.with_gpu_type(place.gpu_type), other.job_class.work
                starts, ends = place.start.timestamp(), (place.start + other.runtime).timestamp()
                found.append(Tenant(cluster, work.team, demand, starts, ends, ends, work))
        return sorted(found, key=lambda each: each.start)[:MOST_PLANNED]

    def _swap(self, job: QueuedJob, way: _Way, leaving: Sequence[Tenant]) -> None:
        option, victims = way.option, way.victims
        now, cluster, team, count = self._now, option.cluster.name, job.job_class.team, len(victims)
        grams = start_g(job, option.site, now, self._fleet.carbon)
        if budget := self._budgets.get(job.terms.team or ""):
            self._budgets[team] = budget.with_started(grams)
        reason = f"It would have been late, so it takes the room of {count} preempted job{'s' * (count > 1)}."
        if way.loss:
            price = price_in_words(self._rules.carbon_price)
            reason += f" That is not known to be within {price}, but its deadline leaves no other room."
        plan = Plan(
            place=Place(cluster=cluster, start=now, gpu_type=option.gpu_type),
            made_at=now,
            estimated_co2_g=round(grams, 9),
            reason=reason,
        )
        awaited = (*(each.tenant for each in victims), *leaving)
        stops, awaits = [self._stop(x, job) for x in victims], tuple(x.run_id for x in awaited if x.job)
        self._decided.opened.append(OpenGate(job, option.site, plan, stops, awaits))
        gone_at = [(each.tenant, now + each.job.spec.grace) for each in victims]
        end = (max(moment for _, moment in gone_at) + job.runtime).timestamp()
        new = Tenant(cluster, team, option.demand, now.timestamp(), end, end, job.job_class.work, awaits=awaits)
        self._tenants.swap(new, gone_at)

    def _stop(self, victim: Victim, job: QueuedJob) -> Change:
        team, tenants = victim.tenant.team, self._tenants
        if victim.ground == "share":
            why = (
                f"for another team's job that would have been late, as its own team held {tenants.share(team):.0%} "
                f"of the fleet and was due {tenants.due(team):.0%}"
            )
        else:
            whom = f"the job {job.name!r}" if team == job.job_class.team else "another team's job"
            why = f"for {whom}, which has a higher priority and would have been late"
        return preempt(victim.job, Preemption(at=self._now, ground=victim.ground), job.id, why)


def _grace(victims: Sequence[Victim]) -> timedelta:
    return max(each.job.spec.grace for each in victims)
