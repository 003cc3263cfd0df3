"""What the admin does about a restore: looks at what is held, and confirms or cancels it."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from lowtide.errors import Conflict, NotFound
from lowtide.store.database import Connection
from lowtide_hub.actions.jobs import JobActions
from lowtide_hub.audit.model import Difference
from lowtide_hub.audit.subjects import of_ensemble, of_job
from lowtide_hub.context import Context
from lowtide_hub.ensembles import changes
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.jobs.model import Job
from lowtide_hub.restores import holds
from lowtide_hub.store import clusters, ensembles, job_writes, jobs, restores

W = TypeVar("W", Job, Ensemble)


@dataclass(frozen=True)
class Held:
    jobs: Sequence[Job]
    ensembles: Sequence[Ensemble]


@dataclass(frozen=True)
class HeldFilter:
    """With no names, everything."""

    jobs: Collection[str] = ()
    ensembles: Collection[str] = ()
    team: str | None = None

    @property
    def has_names(self) -> bool:
        return bool(self.jobs or self.ensembles)

    def among(self, held: Held) -> Held:
        its_jobs = [job for job in held.jobs if self.team in (None, job.spec.team)]
        its_ensembles = [each for each in held.ensembles if self.team in (None, each.team)]
        if not self.has_names:
            return Held(its_jobs, its_ensembles)
        return Held(_named("job", self.jobs, its_jobs), _named("ensemble", self.ensembles, its_ensembles))


async def held_work(connection: Connection) -> Held:
    if not await _is_unsettled(connection):
        return Held((), ())
    return Held(await jobs.held(connection), await _held_ensembles(connection))


async def count_held(connection: Connection, team: str | None) -> int:
    """How many of the team's jobs and ensembles are held, or of all teams'."""
    if not await _is_unsettled(connection):
        return 0
    of_team = sum(team in (None, each.team) for each in await _held_ensembles(connection))
    return of_team + await jobs.count_held(connection, team)


async def _is_unsettled(connection: Connection) -> bool:
    restore = await restores.last(connection)
    return bool(restore and not restore.is_settled)


async def _held_ensembles(connection: Connection) -> list[Ensemble]:
    return [each for each in await restores.unfinished_ensembles(connection) if each.held_in]


class RestoreActions:
    def __init__(self, hub: Context, job_actions: JobActions, on_change: Callable[[], None]) -> None:
        self._hub = hub
        self._job_actions = job_actions
        self._on_change = on_change

    async def confirm(self, choice: HeldFilter, actor: str) -> Held:
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            chosen, now = choice.among(await held_work(connection)), self._hub.clock()
            saved, left = [], list(chosen.jobs)
            while left:  # a report may move one on meanwhile
                held = {job.id: job for job in left}
                saved += (lifted := await job_writes.save(connection, [holds.confirm(job, now) for job in left]))
                await self._hub.record(connection, actor, *(of_job("confirmed", held[x.job.id], x.job) for x in lifted))
                missed = held.keys() - {change.job.id for change in lifted}
                left = [job for job in await jobs.find_all(connection, missed) if job.held and not job.result]
            for ensemble in chosen.ensembles:
                await self._save(connection, ensemble, holds.confirm_ensemble(ensemble, now), actor, "confirmed")
            await self._note_review(connection, choice, actor, is_settled=True)
        self._hub.committed(saved)
        self._on_change()
        return chosen

    async def cancel(self, choice: HeldFilter, actor: str) -> Held:
        """A job whose run is still followed is cancelled only by name."""
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            chosen, now = choice.among(await held_work(connection)), self._hub.clock()
            for ensemble in chosen.ensembles:
                await self._save(connection, ensemble, changes.cancel(ensemble, now), actor, "cancelled")
            await self._note_review(connection, choice, actor, is_settled=False)
        cancelled = []
        for job in chosen.jobs:
            if choice.has_names or not job.live_attempt:
                with suppress(Conflict):  # it has ended by itself
                    cancelled.append(await self._job_actions.cancel(job.id, actor))
        if len(cancelled) == len(chosen.jobs):
            async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
                await self._note_review(connection, choice, actor, is_settled=True)
        self._on_change()
        return Held(cancelled, chosen.ensembles)

    async def _save(
        self, connection: Connection, before: Ensemble, changed: changes.Changed, actor: str, done: str
    ) -> None:
        await ensembles.save(connection, *changed, before)
        await self._hub.record(connection, actor, of_ensemble(done, before, changed[0]))

    async def _note_review(self, connection: Connection, choice: HeldFilter, actor: str, *, is_settled: bool) -> None:
        if not choice.has_names and not choice.team and (restore := await restores.last(connection)):
            fields = {"is_reviewed": True, "is_settled": is_settled or restore.is_settled}
            await restores.put(connection, restore.model_copy(update=fields))
            before, after = {"needs_review": not restore.is_reviewed}, {"needs_review": False}
            await self._hub.record(connection, actor, Difference("restore.reviewed", "database", before, after))


def _named(kind: str, names: Collection[str], held: Sequence[W]) -> list[W]:
    found: dict[str, W] = {}
    for each in (each for each in held if each.name in names):
        if found.setdefault(each.name, each) is not each:
            raise Conflict(f"Several teams have a held {kind} named {each.name!r}. Name the team too.")
    if missing := [name for name in names if name not in found]:
        raise NotFound(f"No held {kind} is named {missing[0]!r}. `lowtide held list` shows them.")
    return list(found.values())
