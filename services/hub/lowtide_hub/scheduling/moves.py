"""Whether a running job should be stopped, and resumed on another cluster."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from lowtide.messages.planning import Proposal, WaitingJob
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import Job, Plan, State
from lowtide_hub.scheduling.eligibility import eligibility
from lowtide_hub.scheduling.gates import GateRules

MOST_MOVES = 10


def as_if_moved(job: Job, clusters: Mapping[str, Cluster], now: datetime, rules: GateRules) -> WaitingJob | None:
    """The rest of the job, as one that starts now and whose data lies where it runs. None if it may not move."""
    attempt = job.live_attempt
    if job.state is not State.RUNNING or not job.spec.migratable or not attempt or not attempt.started_at:
        return None
    here, ran = attempt.site.cluster, now - attempt.started_at
    left, pause = job.runtime - ran, timedelta(seconds=job.spec.checkpoint_seconds)
    if here not in clusters or clusters[here].trouble(now):
        return None  # nobody could confirm that it had stopped
    if ran < rules.slot or left <= rules.slot or sum(each.moved for each in job.attempts) >= MOST_MOVES:
        return None
    if job.spec.deadline and now + pause + left + rules.margin > job.spec.deadline:
        return None
    usable = [name for name in eligibility(job, clusters, now).usable if not clusters[name].trouble(now)]
    if not set(usable) - {here}:
        return None
    return WaitingJob(
        job_id=job.id,
        demand=job.spec.demand,
        runtime_seconds=left.total_seconds(),
        clusters=tuple(usable),
        data_on=here,
        data_gb=job.spec.data_gb,
    )


def move_in(proposal: Proposal, job: Job, now: datetime) -> Plan | None:
    """The engine counts the penalty and the transfer, so it names another cluster only if the saving beats them."""
    place = proposal.place
    if not place or place.cluster == job.cluster or place.start > now:
        return None
    staying = next((each.co2_g for each in proposal.alternatives if each.cluster == job.cluster), None)
    why = f"{job.cluster} can no longer take it" if staying is None else f"against {staying:.4g} g on {job.cluster}"
    return Plan(
        place=place,
        made_at=now,
        estimated_co2_g=proposal.estimated_co2_g,
        reason=f"Moves to {place.cluster}, where the rest will emit about {proposal.estimated_co2_g:.4g} g; {why}.",
        alternatives=proposal.alternatives,
    )
