"""What the hub announces. A job's events are also its history."""

from lowtide.messages import Event
from lowtide.values import Instant


class JobEvent(Event):
    job_id: str
    team: str | None = None
    """Whose job it is, since two teams may use one id."""
    at: Instant
    message: str


class JobSubmitted(JobEvent):
    topic = "job.submitted"


class JobPlanned(JobEvent):
    topic = "job.planned"


class JobHurried(JobEvent):
    """A user asked for it to start now."""

    topic = "job.hurried"


class DeadlineChanged(JobEvent):
    topic = "job.deadline-changed"


class JobHeld(JobEvent):
    """It came back with a restored database, and starts no attempt until the admin confirms it."""

    topic = "job.held"


class JobHoldLifted(JobEvent):
    topic = "job.confirmed"


class JobReady(JobEvent):
    """Every job that it runs after has completed."""

    topic = "job.ready"


class JobRetried(JobEvent):
    """It had failed or been cancelled, and waits to run again. Another `JobEnded` will follow."""

    topic = "job.retried"


class GateOpened(JobEvent):
    topic = "job.gate-opened"


class JobDispatched(JobEvent):
    topic = "job.dispatched"


class JobStalled(JobEvent):
    topic = "job.stalled"


class JobStarted(JobEvent):
    topic = "job.started"


class JobPaused(JobEvent):
    """Its Job was suspended after it had started: to sit out dirty hours, or as when Kueue preempts it."""

    topic = "job.paused"


class JobResumed(JobEvent):
    topic = "job.resumed"


class JobOverran(JobEvent):
    topic = "job.overran"


class JobWillBeLate(JobEvent):
    """It is expected to miss its deadline. This comes once for each deadline that it is given."""

    topic = "job.will-be-late"


class JobMoving(JobEvent):
    """It was asked to checkpoint and stop, so as to resume on another cluster."""

    topic = "job.moving"


class JobPausing(JobEvent):
    """It was asked to checkpoint and stop, so as to resume at a cleaner time."""

    topic = "job.pausing"


class JobPreempted(JobEvent):
    """It was asked to stop, so that a job which would be late can have its room. It will run again."""

    topic = "job.preempted"


class JobRequeued(JobEvent):
    """An attempt ended, and the job waits for another."""

    topic = "job.requeued"


class JobCancelled(JobEvent):
    """It was cancelled while a run was out. `JobEnded` follows once that run has stopped."""

    topic = "job.cancelled"


class JobEnded(JobEvent):
    topic = "job.ended"


class ReceiptSettled(JobEvent):
    topic = "job.receipt-settled"


class ClusterChanged(Event):
    """A cluster was added, changed or removed, or its status or capacity moved."""

    topic = "cluster.changed"

    cluster: str
    at: Instant


class GroupChanged(Event):
    topic = "group.changed"

    group: str
    at: Instant


class QueueChanged(Event):
    """A replica that does not lead has changed a job. This only wakes the leader sooner, and may be lost."""

    topic = "queue.changed"
