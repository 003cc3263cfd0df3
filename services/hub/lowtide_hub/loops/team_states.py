"""Gives the cycle each team's weight, quota and recent use, and keeps that use for other replicas and leaders."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from lowtide.api.teams import ADMIN
from lowtide.resources import Resources
from lowtide.store.database import Connection
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job
from lowtide_hub.store import catalog, teams
from lowtide_hub.teams.model import UseRecord
from lowtide_hub.teams.shares import RecentUse, TeamState

FRESH_FOR, SAVED_EVERY = timedelta(seconds=1), timedelta(minutes=1)


class TeamStates:
    def __init__(self, hub: Context) -> None:
        self._hub, self._use = hub, RecentUse()
        self._saved_at: datetime | None = None
        self._states: dict[str, TeamState] = {}
        self._made: tuple[datetime, object] | None = None
        """When the states were made, and from which teams and nodes."""

    async def read(self, connection: Connection, live: Sequence[Job]) -> dict[str, TeamState]:
        """By team, with the admin's own jobs as one. More teams take no more statements."""
        now = self._hub.clock()
        if not self._saved_at:
            for each in (await catalog.RECENT_USE.load_all(connection)).values():
                self._use.resume(each.name, each.hours, min(each.at, now))
            self._saved_at = now
        specs, nodes = await catalog.TEAMS.load_all(connection), await teams.nodes(connection)
        self._use.note(live, now, nodes)
        if not self._made or abs(now - self._made[0]) >= FRESH_FOR or (specs, nodes) != self._made[1]:
            hours, nothing = self._use.hours(now), Resources()
            self._states = {
                name: TeamState.of(specs.get(name), hours.get(name, nothing), nodes.get(name, nothing))
                for name in (ADMIN, *specs)
            }
            self._made = now, (specs, nodes)
        return self._states

    async def save_if_due(self) -> None:
        now = self._hub.clock()
        if not self._saved_at or abs(now - self._saved_at) < SAVED_EVERY:
            return
        self._saved_at, hours = now, self._use.hours(now)
        if records := [UseRecord(name=name, hours=hours[name], at=now) for name in hours if name in self._states]:
            async with self._hub.transaction() as connection:
                await catalog.RECENT_USE.replace_all(connection, records)
