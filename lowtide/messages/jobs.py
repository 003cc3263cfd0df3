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
    """A job was admitted and stored."""

    topic = "job.submitted"


class JobPlanned(JobEvent):
    """It has its first plan, or a new place or start. Moving along with a queue is no such change."""

    topic = "job.planned"


class JobHurried(JobEvent):
    """A user asked for it to start now."""

    topic = "job.hurried"


class DeadlineChanged(JobEvent):
    """A waiting job has a new deadline, or none."""

    topic = "job.deadline-changed"


class JobHeld(JobEvent):
    """It came back with a restored database, and starts no attempt until the admin confirms it."""

    topic = "job.held"


class JobHoldLifted(JobEvent):
    """The admin has let a job run that was held after a restore."""

    topic = "job.confirmed"


class JobReady(JobEvent):
    """Every job that it runs after has completed."""

    topic = "job.ready"


class JobRetried(JobEvent):
    """It had failed or been cancelled, and waits to run again. Another `job.ended` will follow."""

    topic = "job.retried"


class GateOpened(JobEvent):
    """Its start has come."""

    topic = "job.gate-opened"


class JobDispatched(JobEvent):
    """Its run was created on a cluster."""

    topic = "job.dispatched"


class JobStalled(JobEvent):
    """Its run cannot start yet, as when it waits in Kueue's queue."""

    topic = "job.stalled"


class JobStarted(JobEvent):
    """It is running."""

    topic = "job.started"


class JobPaused(JobEvent):
    """Its Job was suspended after it had started: to sit out dirty hours, or as when Kueue preempts it."""

    topic = "job.paused"


class JobResumed(JobEvent):
    """Its Job runs again after a suspension."""

    topic = "job.resumed"


class JobOverran(JobEvent):
    """It has run past its estimate."""

    topic = "job.overran"


class JobWillBeLate(JobEvent):
    """It is expected to miss its deadline. This comes once for each deadline, and anew after `job.retried`."""

    topic = "job.will-be-late"


class JobMoving(JobEvent):
    """It was asked to checkpoint and stop, so as to resume on another cluster."""

    topic = "job.moving"


class JobPausing(JobEvent):
    """It was asked to checkpoint and stop, so as to resume at a cleaner time."""

    topic = "job.pausing"


class JobPreempted(JobEvent):
    """It was asked to stop, so that a job which would be late can have its room, or Kueue preempted it."""

    topic = "job.preempted"


class JobRequeued(JobEvent):
    """An attempt ended, or was taken or handed back, and the job waits for another."""

    topic = "job.requeued"


class JobCancelled(JobEvent):
    """It was cancelled while a run was out. `job.ended` follows once that run has stopped."""

    topic = "job.cancelled"


class JobEnded(JobEvent):
    """It completed, failed or was cancelled."""

    topic = "job.ended"


class ReceiptSettled(JobEvent):
    """Its receipt was settled, or settled again on revised values."""

    topic = "job.receipt-settled"


class ClusterChanged(Event):
    """A cluster was added, changed or removed, or its status or capacity moved."""

    topic = "cluster.changed"

    cluster: str
    at: Instant


class GroupChanged(Event):
    """A scaling group was added, changed or removed."""

    topic = "group.changed"

    group: str
    at: Instant


class QueueChanged(Event):
    """A replica that does not lead has changed a job. This only wakes the leader sooner, and may be lost."""

    topic = "queue.changed"
