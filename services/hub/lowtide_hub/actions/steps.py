"""Links the jobs of a submission to those that they run after. A pipeline's new steps get in together or not at all."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from lowtide.errors import Fault
from lowtide.store.database import Connection
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.jobs.lifecycle import submitted
from lowtide_hub.jobs.model import Job
from lowtide_hub.pipelines.graph import Graph
from lowtide_hub.pipelines.joining import join, why_too_large, why_too_soon
from lowtide_hub.store import graphs, jobs

Owned = tuple[str, JobRequest]
"""A request, with the team whose job it would be."""


def links_among(requests: Sequence[Owned]) -> dict[int, list[int]]:
    """By index: the other requests that each runs after."""
    first = dict[tuple[str, str | None], int]()
    for index, (owner, request) in enumerate(requests):
        first.setdefault((owner, request.job_id or request.run_of), index)
    return {
        index: [first[owner, name] for name in request.after if (owner, name) in first]
        for index, (owner, request) in enumerate(requests)
    }


class Linking:
    """The stored pipelines that a submission joins, and what it has changed in them."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.named = {(job.spec.team, job.name): job for job in graph.jobs.values()}

    @classmethod
    async def read(
        cls, connection: Connection, requests: Sequence[Owned], repeated: Iterable[Job], *, is_stored: bool
    ) -> "Linking":
        """With `is_stored` they are locked, so that a step's end comes either before this submission or after it."""
        keys = []
        for owner in {owner for owner, request in requests if request.after}:
            names = {name for team, request in requests if team == owner for name in request.after}
            keys += [job.id for job in await jobs.named(connection, names, owner)]
            keys += [job.id for job in repeated if job.spec.team == owner and job.run_of in names]
        read = graphs.lock_graph if is_stored else graphs.graph_around
        return cls(await read(connection, keys) if keys else Graph())

    def add(self, new: Mapping[int, Job], requests: Sequence[Owned], now: datetime) -> dict[int, Fault]:
        """Join these jobs, by their requests' indexes, to their pipeline. If there are faults, none has joined."""
        trial = self.graph.around(key for job in new.values() for key in job.waits_for)
        if fault := why_too_large([*trial.jobs.values(), *new.values()]):
            return dict.fromkeys(new, fault)
        join(trial, [submitted(job) for job in new.values()], now)
        starts, faults = trial.soonest_starts(now, as_stated=True), {}
        for index, key in ((index, job.id) for index, job in new.items() if job.id in starts):
            in_minutes = bool(requests[index][1].deadline_minutes)
            if fault := why_too_soon(trial.jobs[key], starts[key], now, in_minutes=in_minutes):
                faults[index] = fault
        for change in () if faults else trial.changes.values():
            self.graph.apply(change)
        return faults
