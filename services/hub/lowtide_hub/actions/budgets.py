"""Reads what is left of teams' budgets, and the carbon that prices their started work."""

import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from lowtide.api.teams import ADMIN
from lowtide.budgets import Budget
from lowtide.carbon import Series
from lowtide.errors import Unavailable
from lowtide.sites import Site
from lowtide.store.database import Connection
from lowtide_hub.actions.carbon import CarbonClient
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job
from lowtide_hub.scheduling.budgets import budgets_of, span_of
from lowtide_hub.store import catalog, clusters, jobs, teams

REST_FACTOR = 50
"""`lately` keeps an answer for this many times as long as it took to work out."""
CARBON_KEPT_SECONDS = 10


class _Kept(NamedTuple):
    """What `lately` last found for some teams."""

    carbon: Mapping[str, Series]
    carbon_for: object
    budgets: dict[str, Budget]
    until: float


class BudgetReader:
    def __init__(self, hub: Context) -> None:
        self._hub = hub
        self._carbon_client = CarbonClient(hub)
        self._kept: dict[frozenset[tuple[str, float]], _Kept] = {}

    async def limits(self, connection: Connection, names: Collection[str]) -> dict[str, float]:
        """In grams, for those of these teams that have a budget."""
        if not set(names) - {ADMIN}:
            return {}
        found = (await catalog.TEAMS.load_all(connection)).values()
        return {t.name: t.carbon_budget_g for t in found if t.name in names and t.carbon_budget_g is not None}

    async def carbon(self, limits: Mapping[str, float], longest: timedelta, ask_engine: bool) -> dict[str, Series]:
        """By zone, for those teams' started jobs, and for a run of `longest` from now on any cluster.

        Ask before taking a lock, since it may be slow.
        """
        if not limits:
            return {}
        async with self._hub.database.read() as connection:
            started, known = await self._started(connection, limits), await clusters.load_all(connection)
        return await self._carbon(started, [each.site for each in known.values()], longest, ask_engine)

    async def budgets(
        self, connection: Connection, limits: Mapping[str, float], carbon: Mapping[str, Series], now: datetime
    ) -> dict[str, Budget]:
        """By team."""
        started = await self._started(connection, limits) if limits else []
        return budgets_of(limits, await _receipts_g(connection, limits, now), started, carbon, now)

    async def lately(self, names: Collection[str], *, ask_engine: bool) -> dict[str, Budget]:
        """The budgets of these teams, for a plan or a quote. With many jobs running they may be a little old."""
        now = self._hub.clock()
        async with self._hub.database.read() as connection:
            if not (limits := await self.limits(connection, names)):
                return {}
            if (kept := self._kept.get(key := frozenset(limits.items()))) and time.monotonic() < kept.until:
                return kept.budgets
            started, receipts_g = await self._started(connection, limits), await _receipts_g(connection, limits, now)
        carbon_for = ask_engine, now.timestamp() // CARBON_KEPT_SECONDS, [(job.id, job.version) for job in started]
        is_same = kept and kept.carbon_for == carbon_for
        carbon = kept.carbon if kept and is_same else await self._carbon(started, (), timedelta(), ask_engine)
        began = time.thread_time()
        found = budgets_of(limits, receipts_g, started, carbon, now)
        self._kept = {other: each for other, each in self._kept.items() if dict(other).keys().isdisjoint(limits)}
        self._kept[key] = _Kept(
            carbon, carbon_for, found, time.monotonic() + REST_FACTOR * (time.thread_time() - began)
        )
        return found

    async def _carbon(
        self, started: Sequence[Job], others: Sequence[Site], longest: timedelta, ask_engine: bool
    ) -> dict[str, Series]:
        sites = (*others, *(each.site for job in started for each in job.attempts))
        zones = {site.zone for site in sites if site.carbon_intensity is None}
        if ask_engine:
            with suppress(Unavailable):
                return await self._carbon_client.read_carbon(zones, *span_of(started, longest, self._hub.clock()))
        return await self._carbon_client.last_forecasts(zones)

    async def _started(self, connection: Connection, names: Collection[str]) -> list[Job]:
        """Their unfinished jobs that have had an attempt. One that changes between the two reads is still found."""
        found = (*await self._hub.live.all(connection), *await jobs.requeued(connection, names))
        return list({job.id: job for job in found if job.spec.team in names}.values())


async def _receipts_g(connection: Connection, names: Collection[str], now: datetime) -> dict[str, float]:
    """Read these after the started jobs, so that one that ends meanwhile is counted twice rather than missed."""
    if len(names) > 1:
        usages = await teams.usages(connection, now)
        return {team: usages[team].receipts_g for team in names}
    return {team: (await teams.usage(connection, team, now)).receipts_g for team in names}
