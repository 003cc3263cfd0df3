"""Routes that show a job's pipeline, and run a job again."""

from datetime import datetime

from fastapi import APIRouter

from lowtide.api.jobs import JobRecord, PipelineRecord, StepRecord
from lowtide.graphs import MOST_STEPS, in_order
from lowtide.values import Text
from lowtide_hub.actions.jobs import JobActions
from lowtide_hub.actions.retries import Retries
from lowtide_hub.api.access import Actor
from lowtide_hub.api.jobs import Whose
from lowtide_hub.api.records import job_record
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job
from lowtide_hub.store import jobs

MOST_SHOWN = MOST_STEPS + 100
"""Completed steps count towards no limit, so a nightly chain may have any number."""


def pipeline_routes(hub: Context, actions: JobActions, retries: Retries) -> APIRouter:
    router = APIRouter(prefix="/appwrappers", tags=["jobs"])

    @router.post("/{job_id}/retry")
    async def retry_job(job_id: Text, team: Whose, actor: Actor) -> JobRecord:
        """Run a failed or cancelled job again, and the steps that its end ended. They pass admission again."""
        return job_record(await retries.retry(await actions.named(job_id, team), actor), hub.clock())

    @router.get("/{job_id}/pipeline")
    async def get_pipeline(job_id: Text, team: Whose) -> PipelineRecord:
        """The job, and all that `after` links it to."""
        return await _pipeline_of(hub, await actions.named(job_id, team))

    return router


async def _pipeline_of(hub: Context, job: Job) -> PipelineRecord:
    found, reached = {job.id: job}, [job]
    async with hub.database.read() as connection:
        while wanted := sorted({key for each in reached for key in _beside(each)} - found.keys()):
            if not (reached := await jobs.find_all(connection, wanted[: MOST_SHOWN - len(found)])):
                break
            found |= {each.id: each for each in reached}
    order, now = in_order({key: each.step.after if each.step else () for key, each in found.items()}), hub.clock()
    is_whole = all(key in found for each in found.values() for key in _beside(each))
    return PipelineRecord(steps=tuple(_step_record(found[key], now) for key in order), is_whole=is_whole)


def _beside(job: Job) -> tuple[str, ...]:
    return (*job.step.after, *job.step.followers) if job.step else ()


def _step_record(job: Job, now: datetime) -> StepRecord:
    started_at = job.attempts[-1].started_at if job.cluster else None
    start = started_at or (job.place.start if job.place and not job.result else None)
    end = job.ended_at or job.planned_end(now)
    return StepRecord(
        job_id=job.name, after=job.spec.after, phase=job.phase, start=start, end=end, late=job.is_late(now)
    )
