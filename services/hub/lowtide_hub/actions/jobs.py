"""What users and dispatchers can do to a job. A `job_id` here is its key, which `named` finds from a user's id."""

import asyncio
import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from weakref import WeakValueDictionary

from lowtide.errors import NotFound, Refusal
from lowtide.figures import stamp
from lowtide.messages.jobs import JobEnded
from lowtide.messages.runs import ReadLogs
from lowtide_hub.actions.adopted_limits import why_over_limits
from lowtide_hub.actions.receipts import ReceiptSettler
from lowtide_hub.admission.validators.shape import too_soon
from lowtide_hub.audit.subjects import of_job
from lowtide_hub.context import Context
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.in_place import Sighted, catch_up
from lowtide_hub.jobs.kinds import AsAdopted, AsWorkload
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.jobs.workloads import catch_up_with_kueue
from lowtide_hub.keys import name_in, the_one
from lowtide_hub.pipelines.joining import why_too_soon
from lowtide_hub.scheduling import pauses
from lowtide_hub.store import graphs, job_logs, job_writes, jobs

LOGS_SECONDS = 10.0
POLL_SECONDS = 1.0
"""A waiting client is woken by the job's end, or by this timer if that event is lost."""


class JobActions:
    def __init__(self, hub: Context, settler: ReceiptSettler) -> None:
        self._hub = hub
        self._settler = settler
        self._endings: WeakValueDictionary[tuple[str | None, str], asyncio.Event] = WeakValueDictionary()

    async def named(self, name: str, team: str | None) -> Job:
        """A team's job, or with no team whoever's it is. Another team's is as absent as one that never was."""
        async with self._hub.database.read() as connection:
            return the_job(name, await jobs.named(connection, [name], team), team)

    async def get(self, job_id: str) -> Job:
        async with self._hub.database.read() as connection:
            job = await jobs.find(connection, job_id)
        if job:
            return job
        raise _no_job(name_in(job_id))

    async def wait_for_end(self, job: Job, seconds: float) -> Job:
        """The job once it has ended, or as it is after `seconds`."""
        ending = self._endings.setdefault((job.spec.team, job.name), asyncio.Event())
        time = asyncio.get_running_loop().time
        give_up_at = time() + seconds
        while (job := await self.get(job.id)).state is not State.ENDED and (left := give_up_at - time()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(ending.wait(), min(left, POLL_SECONDS))
            ending.clear()
        return job

    async def on_job_ended(self, event: JobEnded) -> None:
        if ending := self._endings.get((event.team, event.job_id)):
            ending.set()

    async def cancel(self, job_id: str, actor: str | None = None) -> Job:
        """With no actor it is Lowtide's own doing, which the audit log leaves out."""
        return await self._update(job_id, lifecycle.cancel, actor, "cancelled")

    async def start_now(self, job_id: str, actor: str) -> Job:
        known = await self._hub.clusters()
        return await self._update(job_id, lambda job, now: pauses.start_now(job, known, now), actor, "started-now")

    async def change_deadline(self, job_id: str, deadline: datetime | None, minutes: float | None, actor: str) -> Job:
        """`minutes` count from submission. With neither, the job has no deadline. A CronJob's next run caps it."""
        async with self._hub.database.read() as connection:
            soonest_starts = (await graphs.graph_around(connection, [job_id])).soonest_starts(
                self._hub.clock(), as_stated=True
            )

        def step(job: Job, now: datetime) -> Change:
            moment = job.submitted_at + timedelta(minutes=minutes) if minutes else deadline
            if moment and isinstance(job.spec.runs_as, AsAdopted | AsWorkload):
                moment = job.spec.runs_as.in_place.capped(moment)
            least = job.stated_runtime
            change, end = lifecycle.change_deadline(job, moment, now), max(now, job.earliest_start) + least
            if moment and (faults := list(too_soon(moment, end, least, job.submitted_at if minutes else None))):
                raise Refusal(*faults)
            if fault := why_too_soon(change.job, soonest_starts.get(job_id, now), now, in_minutes=bool(minutes)):
                raise Refusal(fault)
            return change

        return await self._update(job_id, step, actor, "deadline-changed")

    async def sight(self, job_id: str, seen: Sighted) -> Job:
        known, run_id = await self._hub.clusters(), secrets.token_hex(8)
        held = await self.get(job_id)
        over_limits = await why_over_limits(self._hub, held) if held.state is State.WAITING else ""
        if isinstance(held.spec.runs_as, AsWorkload):
            return await self._update(job_id, lambda job, now: catch_up_with_kueue(job, seen, known, now, over_limits))
        return await self._update(job_id, lambda job, now: catch_up(job, seen, known, run_id, now, over_limits))

    async def write_off(self, job_id: str) -> None:
        await self._update(job_id, lifecycle.write_off)

    async def logs(self, job_id: str, attempt_number: int | None) -> str:
        """An attempt's output, by default the last one's: from its dispatcher while it runs, then from the store."""
        job = await self.get(job_id)
        if attempt_number and attempt_number > len(job.attempts):
            raise NotFound(f"Job {job.name!r} has had {len(job.attempts)} attempts, not {attempt_number}.")
        if not job.attempts or job.spec.is_adopted:
            return ""
        attempt = job.attempts[(attempt_number or 0) - 1]
        if attempt.ended_at:
            async with self._hub.database.read() as connection:
                output = await job_logs.kept_logs(connection, job.id, attempt.run)
            days = self._hub.settings.keep_logs_days
            if not output and job.ended_at and job.ended_at < self._hub.clock() - timedelta(days=days):
                raise NotFound(
                    f"Job {job.name!r} ended at {stamp(job.ended_at)}, and output is forgotten after {days:g} days. "
                    "To keep later jobs' for longer, an admin can raise LOWTIDE_KEEP_LOGS_DAYS."
                )
            return output
        cluster = (await self._hub.clusters()).get(attempt.site.cluster)
        if not cluster or not cluster.dispatcher:
            return ""
        request = ReadLogs(cluster=cluster.name, run=attempt.run)
        try:
            return (await self._hub.bus.call(request, seconds=LOGS_SECONDS, address=cluster.dispatcher)).text
        except NotFound:
            return ""

    async def _update(
        self, job_id: str, step: Callable[[Job, datetime], Change], actor: str | None = None, done: str = ""
    ) -> Job:
        """Decide outside any transaction, then commit unless the job has moved on; if it has, decide again.

        An actor's step is audited, under the name `done`.
        """
        while True:
            job = await self.get(job_id)
            change = step(job, self._hub.clock())
            if change.job == job:
                return job
            [change] = await self._settler.with_receipts([change])
            async with self._hub.transaction() as connection:
                if (saved := await job_writes.save(connection, [change])) and actor:
                    await self._hub.record(connection, actor, of_job(done, job, saved[0].job))
            if saved:
                self._hub.committed(saved)
                return saved[0].job


def the_job(name: str, namesakes: Iterable[Job], team: str | None) -> Job:
    by_team = {job.spec.team: job for job in namesakes}
    # The operator asks as the admin, by an id that it made from a uid, so no team's namesake may hide that job.
    adopted = {owner: job for owner, job in by_team.items() if job.spec.is_adopted}
    if job := the_one("a job", name, adopted or by_team, team):
        return job
    raise _no_job(name)


def _no_job(name: str) -> NotFound:
    return NotFound(f"No job is named {name!r}. `lowtide jobs` lists them.")
