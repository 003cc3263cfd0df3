"""Takes back the runs that a dispatcher could not send to their cluster."""

from datetime import datetime

from lowtide.messages.jobs import JobRequeued
from lowtide.messages.runs import ListOrders, RunObserved
from lowtide_hub.context import Context
from lowtide_hub.jobs.lifecycle import Change, observe
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.store import clusters, job_writes


async def take_back(hub: Context, asker: ListOrders) -> None:
    """Only from the dispatcher that still has the cluster's lease, since another may have created them."""
    if not (reasons := {each.run: each.reason for each in asker.handed_back}):
        return
    async with hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
        known = await clusters.load_all(connection)
        leased = {name for name, cluster in known.items() if cluster.dispatcher == asker.dispatcher}
        changes = [
            _taken_back(job, reasons[attempt.run], hub.clock())
            for job in await hub.live.all(connection)
            if (attempt := job.attempts[-1]).run in reasons
            and attempt.progress == "ordered"
            and not attempt.restored
            and attempt.site.cluster in leased
        ]
        saved = await job_writes.save(connection, changes)
    hub.committed(saved)


def _taken_back(job: Job, reason: str, now: datetime) -> Change:
    """It counts as no attempt, and so costs no retry."""
    if job.state is State.STOPPING:
        return observe(job, RunObserved(run=job.attempts[-1].run, progress="ended", outcome="stopped"), now)
    said = f"Handed back by {job.cluster}, where it was never created: {reason.rstrip('.')}."
    return Change(job).move(JobRequeued, now, said, attempts=job.attempts[:-1], plan=None, message=said)
