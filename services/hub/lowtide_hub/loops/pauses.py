"""Looks for running jobs that are worth pausing, and for paused ones whose time should change."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime

from lowtide.store.database import Connection
from lowtide_hub.actions.planner import ask_planner
from lowtide_hub.actions.quotes import QUOTE_SECONDS
from lowtide_hub.actions.shares import state_of
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.later_steps import leave_time_for_later_steps, may_hold_up_others
from lowtide_hub.scheduling.pauses import Reviews, around_maintenance, without_the_engine
from lowtide_hub.scheduling.release import EVERY_HOLD, in_force
from lowtide_hub.store import catalog, clusters, graphs, job_writes, jobs


class PauseLoop:
    def __init__(self, hub: Context, waiting_to_resume: Callable[[], Collection[str]]) -> None:
        """`waiting_to_resume` gives the ids of the paused jobs in the queue."""
        self._hub, self._waiting_to_resume = hub, waiting_to_resume
        self._reviews = Reviews(hub.settings.gate_rules)
        self._parsed: dict[str, Job] = {}
        """The paused jobs, for one round of looks. They are kept no longer, as a new plan gives no new version."""
        self._steps_seen_at: datetime | None = None

    async def pause_jobs(self) -> None:
        hub = self._hub
        if not self._waiting_to_resume() and not any(job.spec.pausable for job in hub.live.last_seen):
            return
        self._parsed = {}
        async with hub.database.read() as connection:
            live = await hub.live.all(connection)
            is_released = bool(in_force(await catalog.RELEASES.find(connection, EVERY_HOLD), hub.clock()))
            known, paused = await clusters.load_all(connection), await self._paused(connection)
        await hub.save(around_maintenance((*live, *paused), known, hub.clock()))
        await hub.save(without_the_engine(live, known, hub.clock(), is_released=is_released))
        await self._mind_later_steps((*live, *paused), known)
        began = hub.clock()
        while not is_released and await self._review() and (self._reviews.next_at or hub.clock()) <= began:
            pass

    async def _mind_later_steps(self, started: Sequence[Job], known: Mapping[str, Cluster]) -> None:
        """Once a slot, and only while a window lies ahead, since it reads whole pipelines."""
        hub, now, rules = self._hub, self._hub.clock(), self._hub.settings.gate_rules
        if self._steps_seen_at and abs(now - self._steps_seen_at) < rules.slot:
            return
        has_windows = any(window.end > now for each in known.values() for window in each.spec.maintenance)
        if has_windows and (keys := [job.id for job in started if may_hold_up_others(job)]):
            async with hub.database.read() as connection:
                graph = await graphs.graph_around(connection, keys)
            await hub.save(leave_time_for_later_steps(graph, known, now, rules.margin))
            self._steps_seen_at = now

    async def _review(self) -> bool:
        """Plan the parts of some jobs again. Returns whether any was due."""
        hub, reviews = self._hub, self._reviews
        async with hub.database.read() as connection:
            paused = await self._paused(connection)
            if not (due := reviews.due((*await hub.live.all(connection), *paused), hub.clock())):
                return False
            question = reviews.question(due, await self._fleet(connection, due), paused)
        if question:
            planned = await ask_planner(hub, question, QUOTE_SECONDS)
            async with hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
                fleet, paused = await self._fleet(connection, due), await self._paused(connection)
                saved = await job_writes.save(connection, reviews.decide(due, planned.parts, fleet, paused))
            hub.committed(saved)
        return True

    async def _paused(self, connection: Connection) -> list[Job]:
        ids, kept = list(self._waiting_to_resume()), self._parsed
        versions = await jobs.versions(connection, ids) if kept else {}
        outdated = [key for key in ids if key not in kept or kept[key].version != versions.get(key)]
        kept |= {job.id: job for job in await jobs.find_all(connection, outdated)}
        return [job for key in ids if (job := kept.get(key)) and job.state is State.WAITING and job.resumes_at]

    async def _fleet(self, connection: Connection, due: Sequence[Job]) -> FleetState:
        known, live, now = await clusters.load_all(connection), await self._hub.live.all(connection), self._hub.clock()
        teams = {team: await state_of(connection, team, now) for team in {job.spec.team for job in due}}
        return FleetState(now, known, live, teams=teams)
