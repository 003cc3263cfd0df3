"""Routes that act on the plan as a whole."""

from datetime import timedelta

import structlog
from fastapi import APIRouter, Request

from lowtide.api.release import ReleaseRecord, ReleaseRequest
from lowtide.figures import stamp
from lowtide.parsing import parse
from lowtide.service.http import documented_body
from lowtide.values import Value
from lowtide_hub.api import examples
from lowtide_hub.api.access import ADMIN_ONLY, Actor, Caller
from lowtide_hub.api.bodies import body_of
from lowtide_hub.audit.model import Difference
from lowtide_hub.context import Context
from lowtide_hub.loops.cycle import CycleLoop
from lowtide_hub.scheduling.release import EVERY_HOLD, Release, in_force
from lowtide_hub.store import catalog, jobs, plans

log = structlog.get_logger()


class Replanned(Value):
    placed: int
    unplaced: int


def planning_routes(hub: Context, cycle: CycleLoop) -> APIRouter:
    router = APIRouter(tags=["planning"])

    @router.post("/schedule", dependencies=ADMIN_ONLY)
    async def replan_now() -> Replanned:
        """Search for a better plan of all waiting jobs, and count those that it has a place for."""
        await cycle.replan()
        async with hub.database.read() as connection:
            placed, unplaced = await plans.count(connection)
        return Replanned(placed=placed, unplaced=unplaced)

    @router.get("/stats")
    async def count_jobs(caller: Caller) -> dict[str, int]:
        """The number of jobs in each phase, and their `total`."""
        async with hub.database.read() as connection:
            counts = await jobs.count_by_phase(connection, caller.name if caller else None)
        return {phase.value: count for phase, count in counts.items()} | {"total": sum(counts.values())}

    @router.get("/release")
    async def get_release() -> ReleaseRecord:
        async with hub.database.read() as connection:
            return _record(in_force(await catalog.RELEASES.find(connection, EVERY_HOLD), hub.clock()))

    @router.post("/release", dependencies=ADMIN_ONLY, openapi_extra=documented_body(ReleaseRequest, examples.RELEASE))
    async def release_every_hold(request: Request, actor: Actor) -> ReleaseRecord:
        """For emergencies: until it expires, every job starts as soon as there is room. It needs no engine."""
        asked = parse(ReleaseRequest, await body_of(request, hub))
        release = Release(until=hub.clock() + timedelta(minutes=asked.minutes), reason=asked.reason)
        await _set_release(hub, release, actor)
        log.warning("every hold is released", until=stamp(release.until), reason=release.reason)
        cycle.wake()
        return _record(release)

    @router.delete("/release", dependencies=ADMIN_ONLY)
    async def end_release(actor: Actor) -> ReleaseRecord:
        await _set_release(hub, None, actor)
        return _record(None)

    return router


def _record(release: Release | None) -> ReleaseRecord:
    if not release:
        return ReleaseRecord(active=False)
    return ReleaseRecord(active=True, until=release.until, reason=release.reason)


async def _set_release(hub: Context, release: Release | None, actor: str) -> None:
    async with hub.transaction(alone_in="hub.release") as connection:
        earlier = in_force(await catalog.RELEASES.find(connection, EVERY_HOLD), hub.clock())
        await catalog.RELEASES.replace_all(connection, [release] if release else [])
        before, after = (_record(each).model_dump(mode="json") for each in (earlier, release))
        action = "release.started" if release else "release.ended"
        await hub.record(connection, actor, Difference(action, EVERY_HOLD, before, after))
