"""Routes by which an operator runs the Jobs and Workloads that it has adopted, in place of a dispatcher."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from lowtide.api.jobs import JobRecord
from lowtide.api.names import KubernetesName
from lowtide.kueue import QueueState
from lowtide.parsing import parse
from lowtide.service.http import documented_body
from lowtide.values import Input, Text, Value
from lowtide_hub.actions.clusters import ClusterActions
from lowtide_hub.actions.jobs import JobActions
from lowtide_hub.api import examples
from lowtide_hub.api.access import ADMIN_ONLY
from lowtide_hub.api.bodies import body_of
from lowtide_hub.api.jobs import Whose
from lowtide_hub.api.records import job_record
from lowtide_hub.api.redaction import job_shown
from lowtide_hub.context import Context
from lowtide_hub.jobs.in_place import Sighted
from lowtide_hub.store import jobs


class Adopted(Value):
    appwrappers: tuple[JobRecord, ...]


class WorkloadMarks(Value):
    marks: dict[str, str] = Field(description="By job id. A mark changes whenever its job or its planned start does")


class Queues(Input):
    queues: dict[KubernetesName, QueueState] = Field(max_length=1000)


def adopted_routes(hub: Context, actions: JobActions, cluster_actions: ClusterActions) -> APIRouter:
    router = APIRouter(tags=["adopted jobs"], dependencies=ADMIN_ONLY)

    @router.get("/clusters/{name}/adopted")
    async def list_adopted_jobs(name: Text, request: Request) -> Adopted:
        """Those that have not ended."""
        async with hub.database.read() as connection:
            found = await jobs.adopted(connection, name)
        return Adopted(appwrappers=tuple(job_shown(request, job_record(job, hub.clock())) for job in found))

    @router.get("/workloads")
    async def list_workloads(source: Annotated[Text, Query(description="Their cluster's UID")] = "") -> WorkloadMarks:
        """Those of Kueue's Workloads that have not ended, with just enough to tell which to read again."""
        async with hub.database.read() as connection:
            return WorkloadMarks(marks=await jobs.workload_marks(connection, source))

    @router.put("/clusters/{name}/queues", status_code=204, openapi_extra=documented_body(Queues, examples.QUEUES))
    async def report_queues(name: Text, request: Request) -> None:
        """Its ClusterQueues in Kueue. Workloads are planned within their quotas, and early enough for their waits."""
        await cluster_actions.note_queues(name, parse(Queues, await body_of(request, hub)).queues)

    @router.put("/appwrappers/{job_id}/sighting", openapi_extra=documented_body(Sighted, examples.SIGHTING))
    async def report_adopted_job(job_id: Text, team: Whose, request: Request) -> JobRecord:
        """The whole state of its Job, so a repeat changes nothing. One that ran early has its gate opened to match."""
        seen, job = parse(Sighted, await body_of(request, hub)), await actions.named(job_id, team)
        return job_record(await actions.sight(job.id, seen), hub.clock())

    return router
