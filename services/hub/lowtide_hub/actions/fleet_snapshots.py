"""Reads what an ensemble's step needs to know of the fleet: room, quota and carbon."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from lowtide.api.teams import ADMIN, TeamSpec, Usage
from lowtide.carbon import Series
from lowtide.carbon_price import priced_part
from lowtide.errors import Unavailable
from lowtide.messages.planning import counted_in, hold
from lowtide.resources import Resources
from lowtide.store.database import Connection
from lowtide_hub.actions.carbon import CarbonClient
from lowtide_hub.actions.shares import in_use
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.admission.submission import Submission
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.context import Context
from lowtide_hub.ensembles.comparing import costs_per_node_hour, watts_per_node
from lowtide_hub.ensembles.maintenance import why_shut
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.ensembles.sizing import FleetSnapshot
from lowtide_hub.scheduling.release import EVERY_HOLD, in_force
from lowtide_hub.scheduling.room import Room, by_cluster, expected_end, room_taken
from lowtide_hub.store import catalog, plans, teams
from lowtide_hub.teams.model import unknown_team

HORIZON = timedelta(days=7)
MOST_BOOKINGS = 1000


class _Kept(NamedTuple):
    series: Series
    until: datetime


class FleetSnapshots:
    def __init__(self, hub: Context, carbon_client: CarbonClient) -> None:
        self._hub = hub
        self._carbon_client = carbon_client
        self._kept: dict[str, _Kept] = {}

    async def carbon(self, clusters: Collection[str], deadline: datetime | None) -> dict[str, Series]:
        """Each zone's forecast, fetched at most once in a slot or a minute. Call it before taking any lock."""
        now, known = self._hub.clock(), await self._hub.clusters()
        end = min(max(now, deadline or now), now + HORIZON)
        zones = {zone for name in clusters if name in known and (zone := known[name].spec.followed_zone)}
        kept = {zone: each.series for zone, each in self._kept.items() if now < each.until and each.series.end >= end}
        if missing := sorted(zones - kept.keys()):
            keep = timedelta(seconds=min(60, self._hub.settings.slot_seconds))
            try:
                found = await self._carbon_client.read_carbon(missing, now, end + keep)
            except Unavailable:
                found = await self._carbon_client.last_forecasts(missing)
            self._kept |= {zone: _Kept(series, now + keep) for zone, series in found.items()}
            kept |= found
        return kept

    async def template(self, connection: Connection, team: str, carbon: Mapping[str, Series]) -> Submission:
        """A submission by that team with an empty request, through which its tasks are admitted."""
        now, spec = self._hub.clock(), None if team == ADMIN else await catalog.TEAMS.find(connection, team)
        if team != ADMIN and not spec:
            raise unknown_team(team)
        return Submission(
            request=JobRequest(),
            job_id="task",
            catalog=await catalog.load(connection),
            now=now,
            team=spec,
            usage=await teams.usage(connection, team, now) if spec else Usage(),
            intensity={zone: series.mean(now, now) for zone, series in carbon.items()},
            cluster_rules=self._hub.settings.cluster_rules,
        )

    async def take(
        self, connection: Connection, ensemble: Ensemble, template: Submission, carbon: Mapping[str, Series]
    ) -> FleetSnapshot:
        now, known = template.now, template.catalog.clusters
        places = {
            name: known[each.spec.cluster] for name, each in ensemble.members.items() if each.spec.cluster in known
        }
        closed = dict.fromkeys(ensemble.members.keys() - places.keys(), "it was removed")
        windows = {name: each.spec.maintenance for name, each in places.items() if each.spec.maintenance}
        closed |= {name: why for name, each in windows.items() if (why := why_shut(ensemble, name, each, now))}
        closed |= {name: why for name, each in places.items() if (why := each.why_closed(now))}
        series = {name: found for name, each in places.items() if (found := _carbon_of(each, carbon, now))}
        footprints = {name: each.footprint for name, each in ensemble.members.items()}
        sites = {name: each.site_for(ensemble.members[name].spec.gpu_type) for name, each in places.items()}
        clusters = [each.site for each in places.values()]
        paid_for = {name: priced_part(each, *clusters) for name, each in footprints.items()}
        home = (template.team and template.team.home_cluster) or ensemble.spec.home_cluster
        return FleetSnapshot(
            now=now,
            room=await _room(self._hub, connection, ensemble, {each.name: each for each in places.values()}, now),
            quota=await _quota_left(self._hub, connection, template.team),
            closed=closed,
            maintenance=windows,
            watts_per_node=watts_per_node(sites, footprints, series),
            carbon=series,
            cost_per_node_hour=costs_per_node_hour(sites, paid_for),
            carbon_price=self._hub.settings.carbon_price,
            home_member=next((name for name, each in places.items() if each.name == home), None),
            margin=self._hub.settings.margin,
            is_released=bool(in_force(await catalog.RELEASES.find(connection, EVERY_HOLD), now)),
        )


async def _room(
    hub: Context, connection: Connection, ensemble: Ensemble, clusters: Mapping[str, Cluster], now: datetime
) -> dict[str, Resources]:
    """What no job holds, or has booked for as long as the ensemble may last.

    It is bounded by what a cluster declares and not by its Nodes, since an autoscaler adds those only when asked.
    """
    if not any(member.size < member.spec.largest_size for member in ensemble.members.values()):
        return {}
    live = by_cluster(await hub.live.all(connection))
    rooms = {}
    for name, cluster in clusters.items():
        names = counted_in(room := cluster.most_room - cluster.reserved)
        holds = (hold(room_taken(job, room), now, expected_end(job, now, name), names) for job in live[name])
        rooms[name] = Room(room, holds, now, names)
    for job in await plans.first(connection, clusters.keys(), now + min(HORIZON, ensemble.time_left), MOST_BOOKINGS):
        if job.place:
            start = max(now, job.place.start)
            rooms[job.place.cluster].book(job.spec.demand.with_gpu_type(job.place.gpu_type), start, start + job.runtime)
    return {name: room.always_free for name, room in rooms.items()}


async def _quota_left(hub: Context, connection: Connection, team: TeamSpec | None) -> dict[str, float]:
    return team.quota.left_beside(await in_use(hub, connection, team.name)) if team and team.quota.at_once else {}


def _carbon_of(cluster: Cluster, by_zone: Mapping[str, Series], now: datetime) -> Series | None:
    return cluster.site.fixed_series(now, now + timedelta(hours=1)) or by_zone.get(cluster.site.zone)
