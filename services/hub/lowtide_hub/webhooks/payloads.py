"""What a receiver is sent. A run's own messages are left out, since they may quote its command or its output."""

from collections.abc import Iterator
from datetime import datetime

from lowtide.api.jobs import Phase
from lowtide.api.teams import TeamSpec, Usage
from lowtide.api.webhooks import Topic
from lowtide.messages.jobs import JobEnded, JobEvent, JobStarted, JobWillBeLate
from lowtide.messages.runs import Outcome
from lowtide.values import Instant, Value
from lowtide_hub.jobs.model import Job

NEARLY_SPENT = 0.8


class JobData(Value):
    team: str
    job_id: str
    ensemble: str | None
    phase: Phase
    cluster: str | None
    attempt: int | None
    deadline: Instant | None
    started_at: Instant | None
    ended_at: Instant | None
    outcome: Outcome | None
    exit_code: int | None
    late: bool
    reason: str | None
    """Why it will be late."""


class BudgetData(Value):
    team: str
    month: str
    carbon_budget_g: float
    receipts_g: float
    estimates_g: float


class Payload(Value):
    type: Topic
    timestamp: Instant
    data: JobData | BudgetData


def job_payloads(job: Job, event: JobEvent) -> Iterator[Payload]:
    """`job` is as it was stored with the event."""
    attempt, is_warning = job.attempts[-1] if job.cluster else None, isinstance(event, JobWillBeLate)
    for topic in _topics(job, event):
        data = JobData(
            team=job.spec.team,
            job_id=job.name,
            ensemble=job.spec.ensemble,
            phase=job.phase,
            cluster=job.cluster,
            attempt=attempt.run.attempt if attempt else None,
            deadline=job.spec.deadline,
            started_at=attempt.started_at if attempt else None,
            ended_at=job.ended_at,
            outcome=attempt.outcome if attempt else None,
            exit_code=attempt.exit_code if attempt else None,
            late=is_warning or job.is_late(event.at),
            reason=event.message if is_warning else None,
        )
        yield Payload(type=topic, timestamp=event.at, data=data)


def budget_warning(team: TeamSpec, usage: Usage, now: datetime) -> Payload | None:
    """Set if its budget is nearly spent. Unfinished jobs count, as they do when admission refuses the next."""
    used_g, budget_g = usage.receipts_g + usage.estimates_g, team.carbon_budget_g
    if budget_g is None or not used_g or used_g < NEARLY_SPENT * budget_g:
        return None
    data = BudgetData(
        team=team.name,
        month=f"{now:%Y-%m}",
        carbon_budget_g=budget_g,
        receipts_g=usage.receipts_g,
        estimates_g=usage.estimates_g,
    )
    return Payload(type=Topic.BUDGET_NEARLY_SPENT, timestamp=now, data=data)


def _topics(job: Job, event: JobEvent) -> tuple[Topic, ...]:
    match event:
        case JobStarted():
            return (Topic.STARTED,)
        case JobEnded():
            return (Topic.ENDED, Topic.FAILED) if job.result is Phase.FAILED else (Topic.ENDED,)
        case JobWillBeLate():
            return (Topic.WILL_BE_LATE,)
    return ()
