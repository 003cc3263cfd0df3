"""Reads each team's share of the fleet. Any replica can."""

import time
from datetime import datetime

from lowtide.api.teams import ADMIN, Share
from lowtide.queue_order import whole_fleet
from lowtide.resources import Resources
from lowtide.store.database import Connection
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.scheduling.room import quota_taken
from lowtide_hub.store import catalog, clusters, teams
from lowtide_hub.teams.shares import TeamState, by_team, faded, held_by
from lowtide_hub.teams.standing import TeamWork, shares_of

REST_FACTOR = 50
"""`of_waiting` keeps the shares for this many times as long as they took to work out."""


async def in_use(hub: Context, connection: Connection, team: str) -> Resources:
    """What counts against its quota: its jobs that are past their gates, and its ensembles' nodes."""
    own, known = by_team(await hub.live.all(connection))[team], await clusters.load_all(connection)
    taken = Resources.total(quota_taken(job, known) for job in own)
    return taken + (await teams.nodes(connection, team)).get(team, Resources())


async def state_of(connection: Connection, team: str, now: datetime) -> TeamState:
    """As the cycle sees it, but for the last minute's use."""
    spec, used = await catalog.TEAMS.find(connection, team), await catalog.RECENT_USE.find(connection, team)
    recent = faded(used.hours, used.at, now) if used else Resources()
    return TeamState.of(spec, recent, (await teams.nodes(connection, team)).get(team, Resources()))


class ShareReader:
    def __init__(self, hub: Context) -> None:
        self._hub = hub
        self._kept: dict[str, Share] = {}
        self._kept_until = 0.0

    async def of_all(self) -> dict[str, Share]:
        """By team, with the admin's own jobs as one."""
        now, nothing = self._hub.clock(), Resources()
        async with self._hub.database.read() as connection:
            specs, known = await catalog.TEAMS.load_all(connection), await clusters.load_all(connection)
            nodes, recent = await teams.nodes(connection), await catalog.RECENT_USE.load_all(connection)
            started, unfinished = await self._hub.live.all(connection), await teams.unfinished(connection)
        began, live, work = time.thread_time(), by_team(started), {}
        for name in (*specs, ADMIN):
            running, (asked, waiting_jobs) = held_by(live[name]), unfinished.get(name, (nothing, 0))
            work[name] = TeamWork(
                running=(running + nodes.get(name, nothing)).times(1),
                waiting=asked - running if waiting_jobs else nothing,
                waiting_jobs=waiting_jobs,
                recent=faded(used.hours, used.at, now) if (used := recent.get(name)) else nothing,
            )
        self._kept = shares_of(work, specs, whole_fleet(known.values()))
        self._kept_until = time.monotonic() + REST_FACTOR * (time.thread_time() - began)
        return self._kept

    async def of_waiting(self, job: Job) -> Share | None:
        """Its team's, if it waits and another team has work too."""
        if job.state is not State.WAITING:
            return None
        shares = self._kept if time.monotonic() < self._kept_until else await self.of_all()
        is_contended = any(each.has_work for name, each in shares.items() if name != job.spec.team)
        return shares.get(job.spec.team) if is_contended else None
