"""Cancels many jobs, a few hundred in each transaction. Each is ended and audited as if it were cancelled alone."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lowtide.api.cancelling import MOST_CANCELLED
from lowtide.api.jobs import Phase
from lowtide.api.teams import ADMIN
from lowtide.errors import Conflict, NotFound
from lowtide_hub.actions.jobs import the_job
from lowtide_hub.actions.receipts import ReceiptSettler
from lowtide_hub.audit.subjects import of_job
from lowtide_hub.context import Context
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job
from lowtide_hub.store import catalog, job_writes, jobs, teams
from lowtide_hub.teams.model import unknown_team

JOBS_AT_ONCE = 200


class Filter(NamedTuple):
    team: str | None
    project: str | None
    phase: Phase | None

    def matches(self, job: Job) -> bool:
        """The team is left to the query, since a job never changes teams."""
        return not job.result and self.project in (None, job.spec.project) and self.phase in (None, job.phase)


@dataclass
class Outcome:
    cancelled: list[Job] = field(default_factory=list)
    failed: dict[str, NotFound | Conflict] = field(default_factory=dict)
    next_cursor: int | None = None


class Cancelling:
    def __init__(self, hub: Context, settler: ReceiptSettler) -> None:
        self._hub, self._settler = hub, settler

    async def by_ids(self, names: Sequence[str], team: str | None, actor: str, *, dry_run: bool) -> Outcome:
        outcome = Outcome()
        for some in jobs.chunks(list(dict.fromkeys(names)), JOBS_AT_ONCE):
            namesakes, found = defaultdict[str, list[Job]](list), []
            async with self._hub.database.read() as connection:
                for job in await jobs.named(connection, some, team):
                    namesakes[job.name].append(job)
            for name in some:
                try:
                    found.append(the_job(name, namesakes[name], team))
                except (NotFound, Conflict) as error:
                    outcome.failed[name] = error
            await self._cancel(found, lambda _: True, actor, outcome, dry_run=dry_run)
        return outcome

    async def matching(self, wanted: Filter, cursor: int | None, actor: str, *, dry_run: bool) -> Outcome:
        """The newest go first, so that the room of those that run does not go to the rest of a sweep."""
        async with self._hub.database.read() as connection:
            numbers = await jobs.open_before(connection, cursor, MOST_CANCELLED, wanted.team, wanted.phase)
            if not numbers and (team := wanted.team):  # a typo must not pass for a team with nothing to cancel
                known = ADMIN, *await catalog.TEAMS.load_all(connection)
                if team not in known and not await teams.has_jobs(connection, team):
                    raise unknown_team(team, known)
        outcome = Outcome(next_cursor=min(numbers.values()) if len(numbers) == MOST_CANCELLED else None)
        for keys in jobs.chunks(list(numbers), JOBS_AT_ONCE):
            await self._cancel(await self._load(keys), wanted.matches, actor, outcome, dry_run=dry_run)
        return outcome

    async def _cancel(
        self, found: Sequence[Job], is_wanted: Callable[[Job], bool], actor: str, outcome: Outcome, *, dry_run: bool
    ) -> None:
        """A job that moves on meanwhile is read and judged again."""
        while found:
            steps, now = list[tuple[Job, Change]](), self._hub.clock()
            for job in filter(is_wanted, found):
                try:
                    change = lifecycle.cancel(job, now)
                except Conflict as error:
                    outcome.failed[job.name] = error
                    continue
                if dry_run or change.job == job:
                    outcome.cancelled.append(job)
                else:
                    steps.append((job, change))
            saved = await self._save(steps, actor) if steps else {}
            outcome.cancelled += saved.values()
            found = await self._load([job.id for job, _ in steps if job.id not in saved])

    async def _save(self, steps: Sequence[tuple[Job, Change]], actor: str) -> dict[str, Job]:
        """Returns those that were stored, without the later steps that ended with them."""
        changes = await self._settler.with_receipts([change for _, change in steps])
        before = {(job.id, job.version + 1): job for job, _ in steps}
        async with self._hub.transaction() as connection:
            saved = await job_writes.save(connection, changes)
            pairs = [(was, each.job) for each in saved if (was := before.get((each.job.id, each.job.version)))]
            await self._hub.record(connection, actor, *(of_job("cancelled", *pair) for pair in pairs))
        self._hub.committed(saved)
        return {job.id: job for _, job in pairs}

    async def _load(self, keys: Sequence[str]) -> list[Job]:
        async with self._hub.database.read() as connection:
            return await jobs.find_all(connection, keys)
