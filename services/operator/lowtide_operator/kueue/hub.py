"""The hub's routes for Workloads."""

from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from lowtide.api.quotes import Quote
from lowtide.errors import NotFound, Unavailable
from lowtide.kube.kinds import Manifest
from lowtide.kueue import QueueState
from lowtide_operator.adoption.hub import HubAdoptions
from lowtide_operator.adoption.hub_sync import REFUSALS
from lowtide_operator.adoption.records import HubRecord
from lowtide_operator.kueue.records import Place, WorkloadReport, submission
from lowtide_operator.kueue.workloads import Workload


class HubWorkloads:
    def __init__(self, hub: HubAdoptions) -> None:
        self._hub = hub
        self.cluster_names, self.team_field = hub.cluster_names, hub.team_field

    async def marks(self, source: str) -> dict[str, str]:
        """By the id of each unfinished job, a text that changes with it."""
        return dict((await self._hub.counted("GET").get("workloads", source=source))["marks"])

    async def find(self, workload: Workload) -> HubRecord | None:
        return await self._hub.find_by_uid(workload.id, workload.uid)

    async def submit(self, workload: Workload, place: Place, team: Awaitable[Manifest]) -> HubRecord:
        return await self._hub.submit_or_count(partial(submission, workload, place), team)

    async def quote(self, workload: Workload, place: Place, team: Manifest) -> Quote:
        return await self._hub.counted("POST").quote(**submission(workload, place) | team)

    async def ranked(self, workload: Workload, place: Place, first: str) -> Sequence[str]:
        """The planned worker, and then the others that fit, the best for a start now first."""
        others = tuple(name for name in place.clusters if name != first)
        if len(others) > 1:
            body = submission(workload, place.model_copy(update={"clusters": others})) | {"deadline": None}
            with suppress(Unavailable, *REFUSALS):
                quote = await self._hub.counted("POST").quote(**body)
                priced = [each for each in quote.alternatives if each.co2_g is not None]
                best = (quote.cluster, *(each.cluster for each in sorted(priced, key=lambda each: each.co2_g or 0)))
                others = tuple(dict.fromkeys(filter(None, best)))
        return first, *others

    async def report(self, record: HubRecord, seen: WorkloadReport) -> HubRecord:
        return await self._hub.sight(record.job_id, seen.model_dump(mode="json"), record.team)

    async def report_lost(self, job_id: str) -> None:
        with suppress(NotFound):
            await self._hub.sight(job_id, {"outcome": "lost", "message": "its Workload was deleted"})

    async def report_queues(self, cluster: str, states: Mapping[str, QueueState]) -> None:
        body = {"queues": {name: each.model_dump() for name, each in states.items()}}
        await self._hub.counted("PUT").request("PUT", "clusters", cluster, "queues", body=body)
