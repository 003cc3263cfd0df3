"""Which running jobs a waiting one may stop, and the fewest of them that would make its room."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from lowtide.api.attempts import Ground
from lowtide.messages.planning import counted_in
from lowtide.resources import TOLERANCE, Resources
from lowtide_hub.jobs.eligibility import with_tolerated
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.scheduling.choices import Option
from lowtide_hub.scheduling.fewest import Item, fewest
from lowtide_hub.scheduling.nodes import Nodes
from lowtide_hub.scheduling.queued_jobs import QueuedJob
from lowtide_hub.scheduling.tenants import Tenant, Tenants

MOST_STOPS = 3
"""A job that has been preempted this often runs to its end."""


class Victim(NamedTuple):
    tenant: Tenant
    job: Job
    ground: Ground


class Outlook(NamedTuple):
    """A time at which a job might start, and which tenants are taken to be gone by then."""

    start: float
    is_gone: Callable[[Tenant], bool]
    is_later: bool = True


class Shortage(NamedTuple):
    resource: str
    amount: float
    team: str | None = None
    """Set if it is that team's quota that is short, and not the cluster."""
    at: float | None = None
    """Set if it arises only then, as a job that is planned there starts."""
    on_node: Mapping[str, Resources] | None = None
    """Set if it is one Node that is short: what each run holds of it."""

    def eased_by(self, tenant: Tenant, tenants: Tenants) -> float:
        if self.on_node is not None:
            return held[self.resource] if (held := self.on_node.get(tenant.run_id)) else 0.0
        if self.team is not None:
            return tenants.quota_taken(tenant)[self.resource] if self.team == tenant.team else 0.0
        return tenant.demand[self.resource] if self.at is None or tenant.end > self.at else 0.0


def may_be_stopped(job: Job) -> bool:
    """Whether it runs, has allowed it, is the hub's to stop, and would then be free to run again."""
    spec = job.spec
    if not (spec.preemptible or spec.pausable) or job.state is not State.RUNNING or spec.is_task or spec.is_adopted:
        return False
    return not job.held and not job.attempts[-1].restored and len(job.preempted_by) < MOST_STOPS


class Candidates:
    """The jobs on one cluster that may be stopped, by team and priority."""

    def __init__(self, tenants: Tenants, cluster: str, now: datetime) -> None:
        self._tenants, self._now = tenants, now
        self._groups = defaultdict[tuple[str, int], list[tuple[Tenant, Job]]](list)
        for tenant in tenants.on[cluster]:
            if tenant.job and may_be_stopped(tenant.job):
                self._groups[tenant.team, tenant.job.spec.priority].append((tenant, tenant.job))

    def for_job(self, job: QueuedJob, slack: timedelta) -> list[Victim]:
        """Those that it has a ground to stop, and that would help: by priority, and then by the work lost."""
        team, found = job.job_class.team, list[Victim]()
        for (other, priority), group in self._groups.items():
            is_lower = priority < job.terms.priority
            if is_lower or (other != team and self._tenants.is_owed_by(team, other)):
                found += (Victim(*each, "priority" if is_lower else "share") for each in group)
        return sorted((x for x in found if not x.tenant.is_leaving and _may_stop(job, x, slack)), key=self._loss)

    def _loss(self, victim: Victim) -> tuple[int, timedelta]:
        spec, ran = victim.job.spec, victim.job.attempts[-1].run_time(self._now)
        return spec.priority, timedelta() if spec.checkpoints else ran


def _may_stop(job: QueuedJob, victim: Victim, slack: timedelta) -> bool:
    """Whether it would be gone in time, and has not stopped this job itself."""
    return victim.job.spec.grace <= slack and victim.job.id not in job.preempted_by


def shortages(
    job: QueuedJob, option: Option, outlook: Outlook, tenants: Tenants, planned: Sequence[Tenant]
) -> list[Shortage]:
    """What it lacks to start there, within its team's quota, and without taking the room of the `planned` jobs."""
    name, team, demand = option.cluster.name, job.job_class.team, option.demand
    there = [each for each in tenants.on[name] if not outlook.is_gone(each)]
    tolerating = (each.job for each in there if each.job), [(job.job_class.tolerates_on, demand)]
    capacity = with_tolerated({name: option.cluster}, *tolerating)[name].capacity
    limits = {each: capacity[each] for each in counted_in(capacity)}
    # A run that is stopping on another cluster is not awaited, so it counts against the quota until it has gone.
    own = (x for x in tenants.of_team[team] if not (outlook.is_gone(x) and (outlook.is_later or x.cluster == name)))
    found = [Shortage(*each) for each in _over(demand, limits, (each.demand for each in there))]
    if quota := tenants.state_of(team).quota:
        found += [Shortage(*each, team=team) for each in _over(demand, quota, map(tenants.quota_taken, own))]
    for moment in sorted({max(each.start, outlook.start) for each in planned if each.end > outlook.start}):
        over = _over(demand, limits, (x.demand for x in (*there, *planned) if x.start <= moment < x.end))
        found += [Shortage(resource, min(amount, demand[resource]), at=moment) for resource, amount in over]
    return found


def fewest_victims(
    team: str, demand: Resources, lacks: Sequence[Shortage], among: Iterable[Victim], tenants: Tenants
) -> list[Victim] | None:
    """None if no set of them would do. A team that gives way for its share keeps at least as much as this one gets."""
    eased = ((each, tuple(lack.eased_by(each.tenant, tenants) for lack in lacks)) for each in among)
    useful = [(each, gives) for each, gives in eased if any(gives)]

    def is_fair(indexes: Sequence[int]) -> bool:
        victims = [useful[index][0] for index in indexes]
        for other in {each.tenant.team for each in victims if each.ground == "share"}:
            loses = Resources.total(each.tenant.demand for each in victims if each.tenant.team == other)
            if not tenants.stays_behind(team, demand, other, loses):
                return False
        return True

    # What a team loses matters only if it gives way for its share.
    sharing = {each.tenant.team for each, _ in useful if each.ground == "share"}
    items = [
        Item(gives, (each.tenant.team, each.ground, *each.tenant.demand) if each.tenant.team in sharing else None)
        for each, gives in useful
    ]
    chosen = fewest(items, tuple(each.amount for each in lacks), is_fair)
    return None if chosen is None else [useful[index][0] for index in chosen]


def fewest_on_nodes(
    team: str, demand: Resources, lacks: Sequence[Shortage], among: Sequence[Victim], tenants: Tenants, nodes: Nodes
) -> list[Victim] | None:
    """The same, for a set that also leaves room for each of the job's Pods on a Node that can take it."""
    ranks = {each.tenant: rank for rank, each in enumerate(among)}
    best: tuple[tuple[int, int], list[Victim]] | None = None
    for least, on_nodes in nodes.layouts([each.tenant.run_id for each in among]):
        if best and best[0] <= least:
            break
        all_lacks = [*lacks, *(Shortage(each.resource, each.amount, on_node=each.runs) for each in on_nodes)]
        victims = fewest_victims(team, demand, all_lacks, among, tenants)
        if victims is not None and not nodes.is_contested([each.tenant.run_id for each in victims]):
            cost = len(victims), max((ranks[each.tenant] for each in victims), default=0)
            best = best if best and best[0] <= cost else (cost, victims)
    return best[1] if best else None


def _over(demand: Resources, limits: Mapping[str, float], beside: Iterable[Resources]) -> Iterator[tuple[str, float]]:
    taken = Resources.total(beside)
    for name, most in limits.items():
        if demand[name] and (amount := taken[name] + demand[name] - most) > TOLERANCE:
            yield name, amount
