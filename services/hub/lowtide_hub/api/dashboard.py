"""Routes that gather what the dashboard draws."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query

from lowtide.api.jobs import Phase
from lowtide.api.receipts import Costs, Totals
from lowtide.carbon import Series
from lowtide.errors import Unavailable
from lowtide.messages.traffic import ReadTraffic, TrafficRead
from lowtide.resources import Resources
from lowtide.values import Instant, Value
from lowtide_hub.actions.carbon import CarbonClient
from lowtide_hub.actions.restores import count_held
from lowtide_hub.api.access import ADMIN_ONLY, Caller
from lowtide_hub.context import Context
from lowtide_hub.dashboard.picture import Lane, lane, span_ahead
from lowtide_hub.scheduling.room import by_cluster
from lowtide_hub.store import catalog, jobs, overview

WEEK_MINUTES = 7 * 24 * 60
TRAFFIC_SECONDS = 10.0


class FleetPicture(Value):
    start: Instant
    now: Instant
    end: Instant
    totals: Totals
    costs: Costs
    counts: dict[Phase, int]
    clusters: tuple[Lane, ...]
    has_more_jobs: bool
    """The period may hold more jobs than were read, so `jobs_not_shown` is only the least that are left out."""
    warnings: tuple[str, ...]


def dashboard_routes(hub: Context, carbon_client: CarbonClient) -> APIRouter:
    router = APIRouter(tags=["dashboard"])

    async def carbon_of(zones: list[str], start: datetime, end: datetime) -> tuple[dict[str, Series], list[str]]:
        with suppress(Unavailable):
            return await carbon_client.read_carbon(zones, start, end), []
        warning = "The decision engine does not answer, so the carbon is as last heard."
        return await carbon_client.last_forecasts(zones), [warning]

    @router.get("/fleet")
    async def picture_fleet(
        caller: Caller,
        minutes: Annotated[
            float | None, Query(ge=1, le=WEEK_MINUTES, description="Ahead. By default, the plan")
        ] = None,
    ) -> FleetPicture:
        """Each cluster's carbon and use, and a bounded number of its jobs. A team sees its own jobs and totals."""
        team, now = caller.name if caller else None, hub.clock()
        async with hub.database.read() as connection:
            known = (await catalog.load(connection)).clusters_for(caller)
            live, planned = await overview.live(connection, team), await overview.next_planned(connection, team)
            ahead = timedelta(minutes=minutes) if minutes else span_ahead(planned, hub.settings.slot, now)
            start, end = now - ahead / 2, now + ahead
            ended = await overview.last_ended(connection, team, start)
            # A cancelled job has ended, and is live until it has stopped.
            shown = list({job.id: job for job in (*live, *planned, *ended)}.values())
            used = await overview.used(connection)
            if typed := [name for name, each in known.items() if each.gpu_types]:
                there = by_cluster(await hub.live.all(connection))
                used |= {name: Resources.total(job.held_demand for job in there[name]) for name in typed}
            totals, costs = await overview.totals(connection, team), await overview.costs(connection, team)
            counts = await jobs.count_by_phase(connection, team)
            held = await count_held(connection, team)
        zones = sorted({zone for each in known.values() if (zone := each.spec.followed_zone)})
        carbon, warnings = await carbon_of(zones, start, end)
        if held:
            warnings.append(f"The database was restored. Jobs and ensembles held: {held}. See `lowtide held list`.")
        if overview.MOST_JOBS in (len(live), len(planned)):
            warnings.append(f"Only the first {overview.MOST_JOBS} planned and running jobs are drawn.")
        lanes = (
            lane(each, carbon.get(each.site.zone), used.get(name, Resources()), shown, start, end, now)
            for name, each in known.items()
        )
        return FleetPicture(
            start=start,
            now=now,
            end=end,
            totals=totals,
            costs=costs,
            counts=counts,
            clusters=tuple(lanes),
            has_more_jobs=overview.MOST_JOBS in (len(live), len(planned), len(ended)),
            warnings=tuple(warnings),
        )

    @router.get("/traffic", dependencies=ADMIN_ONLY)
    async def picture_traffic(minutes: Annotated[float, Query(ge=1, le=WEEK_MINUTES)] = 1440) -> TrafficRead:
        """Each routed service's requests, weights, ledger, throttle and precision, over the past so many minutes."""
        return await hub.bus.call(ReadTraffic(since=hub.clock() - timedelta(minutes=minutes)), seconds=TRAFFIC_SECONDS)

    return router
