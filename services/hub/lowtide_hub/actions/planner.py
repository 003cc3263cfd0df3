"""Asks the decision engine about the plan. One of its replicas keeps that, and the cache says which."""

import time
from contextlib import suppress

from lowtide.errors import NotFound, Unavailable
from lowtide.messages import Call, R
from lowtide.messages.planning import ExplainPlan
from lowtide.values import Value
from lowtide_hub.context import Context
from lowtide_hub.jobs.eligibility import eligibility, with_tolerated
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.scheduling.engine_terms import plan_from

KEY, KEPT_SECONDS = "planner", 30 * 86400
EXPLAIN_SECONDS = 2.0


class Planner(Value):
    address: str


async def note_planner(hub: Context, address: str) -> None:
    with suppress(Unavailable):
        await hub.cache.put(KEY, Planner(address=address), KEPT_SECONDS)


async def ask_planner(hub: Context, request: Call[R], seconds: float) -> R:
    """If that replica is unknown or gone, any other gets the time that is left."""
    give_up_at = time.monotonic() + seconds
    try:
        if planner := await hub.cache.get(KEY, Planner):
            return await hub.bus.call(request, seconds=seconds, address=planner.address)
    except Unavailable:
        if time.monotonic() >= give_up_at:
            raise
    return await hub.bus.call(request, seconds=give_up_at - time.monotonic())


async def explained(hub: Context, job: Job) -> Job:
    """The job with its plan's full reason and alternatives, if those have not been worked out yet and can be."""
    if job.state is State.WAITING and job.plan and (job.plan.is_brief or job.may_pause) and not job.resumes_at:
        with suppress(Unavailable, NotFound):
            proposal = await ask_planner(hub, ExplainPlan(job_id=job.id), EXPLAIN_SECONDS)
            found = eligibility(job, with_tolerated(await hub.clusters(), [job]), hub.clock())
            plan = plan_from(proposal, found, job.plan.made_at, is_hurried=job.hurried)
            return job.model_copy(update={"plan": plan})
    return job
