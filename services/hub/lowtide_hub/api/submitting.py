"""Routes that take jobs' bodies: submitting one or many, and quoting."""

import json
from itertools import compress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from lowtide.api.jobs import LARGEST_BATCH, BatchResult, BatchResults, JobRecord
from lowtide.api.quotes import Quote
from lowtide.api.teams import TeamSpec
from lowtide.errors import Fault, QueueFull, Refusal
from lowtide.parsing import parse
from lowtide.service.http import documented_body
from lowtide.values import Input
from lowtide_hub.actions.batching import Batching
from lowtide_hub.actions.budgets import BudgetReader
from lowtide_hub.actions.intake import Accepted, Intake, Taken, Verdict
from lowtide_hub.actions.quotes import quote
from lowtide_hub.actions.receipts import ReceiptSettler
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.api import examples
from lowtide_hub.api.access import Caller, caller_of, verified_user
from lowtide_hub.api.bodies import body_of
from lowtide_hub.api.records import job_record
from lowtide_hub.context import Context

BATCH_BODIES = 8
"""A batch's body may be this many times as large as one job's."""
_COMPACT = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False)

DryRun = Annotated[bool, Query(description="Only check, and store nothing")]


class Batch(Input):
    appwrappers: list[Any] = Field(max_length=LARGEST_BATCH, description="Jobs' bodies")


def submitting_routes(hub: Context, intake: Intake, settler: ReceiptSettler) -> APIRouter:
    router = APIRouter(tags=["jobs"])
    batching = Batching[tuple[TeamSpec | None, str | None], Verdict](
        lambda bodies, sender: intake.submit(bodies, sender[0], user=sender[1])
    )

    async def judge(bodies: list[Any], caller: TeamSpec | None, user: str | None, dry_run: bool) -> list[Verdict]:
        if dry_run:
            return await intake.try_out(bodies, caller, by_id=True, user=user)
        return await intake.submit(bodies, caller, are_one_batch=True, user=user)

    @router.post("/appwrappers", status_code=201, openapi_extra=documented_body(JobRequest))
    async def submit_job(request: Request, response: Response, dry_run: DryRun = False) -> JobRecord:
        """201 for a new job. The same id and body again is 200, and another body is 409.

        A manifest with no id is a repeat only while its last run is unfinished. After that it runs again.
        429 while the hub has as many waiting jobs as it may.
        """
        body, caller, user = await body_of(request, hub), await caller_of(request), verified_user(request)
        if dry_run:
            [verdict] = await judge([body], caller, user, dry_run)
        else:
            verdict = await batching.submit(body, (caller, user))
        accepted = _or_raise(verdict)
        response.status_code = 201 if accepted.is_new and not dry_run else 200
        return job_record(accepted.job, hub.clock())

    @router.post("/batches", openapi_extra=documented_body(Batch, examples.BATCH))
    async def submit_jobs(request: Request, caller: Caller, dry_run: DryRun = False) -> BatchResults:
        """Each job is judged in turn, and has a result of its own. One that is refused does not hold up the rest.

        Jobs that are linked by `after` may come in any order, and are stored together or not at all.
        """
        batch = parse(Batch, await body_of(request, hub, BATCH_BODIES * hub.settings.max_body_bytes))
        limit = hub.settings.max_body_bytes
        fits = [_least_bytes(body) <= limit for body in batch.appwrappers]
        verdicts = iter(await judge(list(compress(batch.appwrappers, fits)), caller, verified_user(request), dry_run))
        fault = Fault.of("size-limit", "", f"is larger than the limit of {limit:,} bytes", "Send less")
        too_large = BatchResult(status=413, errors=(fault,))
        return BatchResults(results=tuple(result_of(next(verdicts)) if each else too_large for each in fits))

    def result_of(verdict: Verdict) -> BatchResult:
        if isinstance(verdict, Refusal):
            return BatchResult(status=422, errors=verdict.faults)
        if isinstance(verdict, Taken | QueueFull):
            return BatchResult(status=409 if isinstance(verdict, Taken) else 429, errors=(verdict.fault,))
        return BatchResult(status=201 if verdict.is_new else 200, record=job_record(verdict.job, hub.clock()))

    budgets = BudgetReader(hub)

    @router.post("/quote", openapi_extra=documented_body(JobRequest))
    async def quote_job(request: Request, caller: Caller) -> Quote:
        """Where and when a job would run, and at what carbon. It is admitted as if submitted, but not stored."""
        body = await body_of(request, hub)
        accepted = _or_raise(*await intake.try_out([body], caller, by_id=False, user=verified_user(request)))
        return await quote(accepted.job, hub, settler, budgets)

    return router


def _or_raise(verdict: Verdict) -> Accepted:
    if isinstance(verdict, Accepted):
        return verdict
    raise verdict


def _least_bytes(body: object) -> int:
    return len(_COMPACT.encode(body).encode(errors="replace"))
