"""Adding, changing and removing clusters, and hearing what dispatchers find on them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.api.teams import ADMIN, TeamSpec
from lowtide.carbon import UNKNOWN_INTENSITY, ZoneWarnings, warnings_key
from lowtide.errors import Conflict, Unavailable
from lowtide.kueue import QueueState
from lowtide.messages.carbon import CheckZone
from lowtide.messages.jobs import ClusterChanged
from lowtide.messages.runs import ClusterSurveyed, SurveyCluster
from lowtide.store.database import Connection
from lowtide_hub.actions.jobs import JobActions
from lowtide_hub.audit.subjects import of_setting
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job
from lowtide_hub.names import named
from lowtide_hub.store import catalog, clusters, ensembles, jobs
from lowtide_hub.store.outbox import announce

SURVEY_SECONDS = 8.0
ZONE_SECONDS = 7.0


class ChangedMeanwhile(Exception):
    """The spec that a change was made from is no longer the stored one."""


class ClusterActions:
    def __init__(self, hub: Context, job_actions: JobActions) -> None:
        self._hub = hub
        self._jobs = job_actions

    async def survey(self, spec: ClusterSpec) -> Cluster:
        """The cluster as a dispatcher finds it now, stored nowhere. If none answers, its status is unknown."""
        cluster = Cluster(spec=spec)
        try:
            survey = await self._hub.bus.call(SurveyCluster(access=cluster.access), seconds=SURVEY_SECONDS)
        except Unavailable:
            return cluster
        return Cluster(spec=spec, survey=survey, surveyed_at=self._hub.clock())

    async def check_zone(self, spec: ClusterSpec) -> tuple[str, ...]:
        """Warnings about its carbon, or the engine's refusal of a zone that has no source."""
        if not (zone := spec.followed_zone):
            return ()
        try:
            return (await self._hub.bus.call(CheckZone(zone=zone), seconds=ZONE_SECONDS)).warnings
        except Unavailable:
            return (
                f"The decision engine did not answer, so {zone} was not checked. "
                f"If it has no source, it will count as {UNKNOWN_INTENSITY:g} g/kWh",
            )

    async def zone_warnings(self, specs: Iterable[ClusterSpec]) -> dict[str, tuple[str, ...]]:
        """What the engine last left in the cache, by cluster."""
        found = {}
        with suppress(Unavailable):
            for spec in specs:
                if (zone := spec.followed_zone) and (
                    left := await self._hub.cache.get(warnings_key(zone), ZoneWarnings)
                ):
                    found[spec.name] = left.warnings
        return found

    async def add(self, spec: ClusterSpec, actor: str) -> tuple[Cluster, bool]:
        """The cluster, and whether it is new."""
        cluster = await self.survey(spec)
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            if not (stored := (await clusters.load_all(connection)).get(spec.name)):
                await self._put(connection, cluster)
                await self._hub.record(connection, actor, of_setting("cluster", spec.name, None, spec))
            elif not stored.spec.is_repeated_by(spec):
                raise Conflict(
                    f"Cluster {spec.name!r} exists with other values. Change it with `lowtide clusters set`, or PATCH."
                )
        return stored or cluster, not stored

    async def change(self, spec: ClusterSpec, actor: str, made_from: ClusterSpec | None = None) -> Cluster:
        """`made_from` is what a patch was merged with, so that it cannot undo a change made since."""
        cluster = await self.survey(spec)
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            stored = named("cluster", spec.name, await clusters.load_all(connection))
            if made_from not in (None, stored.spec):
                raise ChangedMeanwhile
            if stored.access == cluster.access:
                cluster = stored.model_copy(update={"spec": spec})
            elif live := await self._live_on(connection, spec.name):
                raise Conflict(f"{_busy(spec.name, live)}, which a new executor, context or namespace would lose.")
            else:
                await _refuse_if_held(connection, spec.name)
            cluster = cluster.in_place_of(stored, self._hub.clock())
            await self._put(connection, cluster)
            await self._hub.record(connection, actor, of_setting("cluster", spec.name, stored.spec, spec))
        return cluster

    async def remove(self, name: str, actor: str, *, force: bool) -> None:
        """With `force`, runs that are still out count as lost. They are not stopped."""
        if force:
            async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
                # Cordoned first, or the room of each run that is written off would go to a waiting job.
                stored = named("cluster", name, await clusters.load_all(connection))
                cordoned = stored.spec.model_copy(update={"cordoned": True})
                await self._put(connection, stored.model_copy(update={"spec": cordoned}))
                await self._hub.record(connection, actor, of_setting("cluster", name, stored.spec, cordoned))
                live = await self._live_on(connection, name)
            for job in live:
                await self._jobs.write_off(job.id)
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            stored = named("cluster", name, await clusters.load_all(connection))
            if live := await self._live_on(connection, name):
                raise Conflict(f"{_busy(name, live)}. Wait or cancel; if the cluster is gone for good, use force.")
            if not force:
                await _refuse_if_held(connection, name)
                await _refuse_if_paused_on(connection, name)
            await clusters.remove(connection, name)
            await self._hub.record(connection, actor, of_setting("cluster", name, stored.spec, None))
            await announce(connection, [ClusterChanged(cluster=name, at=self._hub.clock())])

    async def on_cluster_surveyed(self, event: ClusterSurveyed) -> None:
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            stored = await clusters.find(connection, event.cluster)
            if stored and not (stored.surveyed_at and stored.surveyed_at > event.at):
                uid = event.survey.uid or stored.uid  # it is the same cluster while it cannot be reached
                survey = event.survey.model_copy(update={"uid": uid})
                surveyed = stored.model_copy(
                    update={"survey": survey, "surveyed_at": event.at, "seen_gpu_types": stored.surveyed_gpu_types}
                )
                await (clusters.put if survey == stored.survey else self._put)(connection, surveyed)

    async def note_queues(self, name: str, queues: Mapping[str, QueueState]) -> None:
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            stored = named("cluster", name, await clusters.load_all(connection))
            if stored.queues != queues:
                await self._put(connection, stored.model_copy(update={"queues": dict(queues)}))

    async def _put(self, connection: Connection, cluster: Cluster) -> None:
        await clusters.put(connection, cluster)
        await announce(connection, [ClusterChanged(cluster=cluster.name, at=self._hub.clock())])

    async def _live_on(self, connection: Connection, name: str) -> list[Job]:
        return [job for job in await self._hub.live.all(connection) if job.cluster == name]


async def requeued_for(connection: Connection, team: TeamSpec | None) -> list[Job]:
    """The jobs that wait for another attempt: a team's own, or everyone's for the admin."""
    return await jobs.requeued(connection, [team.name] if team else (ADMIN, *await catalog.TEAMS.load_all(connection)))


async def _refuse_if_paused_on(connection: Connection, name: str) -> None:
    if paused := [job for job in await requeued_for(connection, None) if job.checkpoint_on == name]:
        raise Conflict(f"Job {paused[0].label} has its checkpoint on {name!r}. Wait for its end, or cancel it.")


async def _refuse_if_held(connection: Connection, name: str) -> None:
    if held := (await ensembles.placeholders(connection)).get(name):
        raise Conflict(f"The ensemble {held[0].ensemble!r} holds nodes on {name!r}. Wait for its end, or cancel it.")


def _busy(name: str, live: Sequence[Job]) -> str:
    return f"Cluster {name!r} still has runs ({len(live)}, such as {live[0].label})"
