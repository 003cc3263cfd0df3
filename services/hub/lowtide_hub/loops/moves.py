"""Looks for running jobs that are worth moving."""

from lowtide_hub.actions.planner import ask_planner
from lowtide_hub.actions.quotes import QUOTE_SECONDS
from lowtide_hub.context import Context
from lowtide_hub.jobs.lifecycle import Change, begin_move
from lowtide_hub.jobs.model import Job
from lowtide_hub.scheduling.moves import as_if_moved, can_take, move_in, question_for
from lowtide_hub.scheduling.release import EVERY_HOLD, in_force
from lowtide_hub.scheduling.timing import GateRules
from lowtide_hub.store import catalog, clusters, job_writes


class MoveLoop:
    def __init__(self, hub: Context, rules: GateRules) -> None:
        self._hub = hub
        self._rules = rules

    async def move_jobs(self) -> None:
        now = self._hub.clock()
        async with self._hub.database.read() as connection:
            known = await clusters.load_all(connection)
            live = await self._hub.live.all(connection)
            movable = [job for job in live if not job.held and as_if_moved(job, known, now, self._rules)]
            if not movable or in_force(await catalog.RELEASES.find(connection, EVERY_HOLD), now):
                return
        others = {job.id: job for job in live}
        for job in movable:
            now = self._hub.clock()
            if rest := as_if_moved(job, known, now, self._rules):
                question = question_for(job, rest, known, others.values(), now)
                proposal = await ask_planner(self._hub, question, QUOTE_SECONDS)
                if (plan := move_in(proposal, job, now)) and (moving := await self._commit(job, begin_move(job, plan))):
                    others[job.id] = moving

    async def _commit(self, job: Job, change: Change) -> Job | None:
        """Room on the target is checked and taken under the fleet's lock, before the job is asked to stop."""
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            target = (await clusters.load_all(connection)).get(change.job.moving_to or "")
            if not target or not can_take(target, job, await self._hub.live.all(connection), self._hub.clock()):
                return None
            saved = await job_writes.save(connection, [change])
        self._hub.committed(saved)
        return saved[0].job if saved else None
