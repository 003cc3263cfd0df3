"""Looks for running jobs that are worth moving."""

from lowtide.messages.planning import QuoteJob
from lowtide_hub.context import Context
from lowtide_hub.jobs.lifecycle import Change, begin_move
from lowtide_hub.jobs.model import Job
from lowtide_hub.scheduling.gates import GateRules
from lowtide_hub.scheduling.moves import as_if_moved, move_in
from lowtide_hub.scheduling.quotes import QUOTE_SECONDS
from lowtide_hub.scheduling.release import EVERY_HOLD, in_force
from lowtide_hub.scheduling.room import Room, live_holds
from lowtide_hub.scheduling.snapshot import offers
from lowtide_hub.store import catalog, clusters, jobs


class Mover:
    def __init__(self, hub: Context, rules: GateRules) -> None:
        self._hub = hub
        self._rules = rules

    async def move_jobs(self) -> None:
        now = self._hub.clock()
        async with self._hub.database.read() as connection:
            known = await clusters.load_all(connection)
            movable = [job for job in await jobs.live(connection) if as_if_moved(job, known, now, self._rules)]
            if not movable or in_force(await catalog.RELEASES.find(connection, EVERY_HOLD), now):
                return
            others = {job.id: job for job in await jobs.unfinished(connection)}
        for job in movable:
            now = self._hub.clock()
            if rest := as_if_moved(job, known, now, self._rules):
                room = offers(known, (other for other in others.values() if other.id != job.id), now)
                proposal = await self._hub.bus.call(QuoteJob(now=now, offers=room, job=rest), seconds=QUOTE_SECONDS)
                if (plan := move_in(proposal, job, now)) and (moving := await self._commit(job, begin_move(job, plan))):
                    others[job.id] = moving

    async def _commit(self, job: Job, change: Change) -> Job | None:
        """Room on the target is checked and taken under the fleet's lock, before the job is asked to stop."""
        target = change.job.moving_to
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            known, now = await clusters.load_all(connection), self._hub.clock()
            holds = live_holds(await jobs.live(connection), now)
            if not target or target not in known:
                return None
            has_room = job.spec.demand.fits(Room(known[target].capacity, holds.get(target, ()), now).free_now)
            saved = await jobs.save(connection, [change]) if has_room else []
        self._hub.committed(saved)
        return saved[0].job if saved else None
