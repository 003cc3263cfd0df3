"""Wires the decision engine together."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager

from fastapi import Depends, FastAPI
from prometheus_client import CollectorRegistry

from lowtide.errors import Fault, Refusal
from lowtide.messages.carbon import CheckZone, ReadCarbon
from lowtide.messages.planning import PlanFleet, QuoteJob
from lowtide.service.http import create_app, require_token
from lowtide.service.links import Links
from lowtide.service.loops import Loop, looping
from lowtide.service.token import ensure_token
from lowtide_decision_engine.api import forecast_routes, plan_routes
from lowtide_decision_engine.carbon.files import watching
from lowtide_decision_engine.carbon.live.zones import following
from lowtide_decision_engine.carbon.sources import Feed, Sources
from lowtide_decision_engine.forecasts import Changes, Forecasts
from lowtide_decision_engine.metrics import Metrics
from lowtide_decision_engine.planning import Planning, rules_from
from lowtide_decision_engine.settings import EngineSettings
from lowtide_decision_engine.solver.process import Solver, running_solver


@asynccontextmanager
async def running(settings: EngineSettings, links: Links, solver: Solver | None = None) -> AsyncIterator[FastAPI]:
    """It starts a solver of its own, unless it is lent one."""
    registry = CollectorRegistry()
    metrics, changes = Metrics(registry), Changes(links)
    async with AsyncExitStack() as stack:
        feed = await stack.enter_async_context(_open_feed(settings, links, metrics, changes))
        guard = [Depends(require_token(ensure_token(settings)))]
        sources = Sources(feed, links.clock)
        forecasts = Forecasts(sources, rules_from(settings).horizon, links, metrics)
        solver = solver or await stack.enter_async_context(running_solver(on_restart=metrics.solver_restarts.inc))
        keep_alive = Loop("keep-solver-alive", solver.keep_alive, every_seconds=1)
        await stack.enter_async_context(looping(forecasts.loop, changes.loop, keep_alive))
        planning = Planning(settings, solver, forecasts, metrics)
        # Plans go on without the database, so the engine is ready without it.
        checks = {"bus": links.bus.check, "cache": links.cache.check, "solver": solver.check}
        app = create_app("Lowtide decision engine", checks, registry)
        app.include_router(plan_routes(planning, settings.max_problem_bytes), dependencies=guard)
        app.include_router(forecast_routes(sources, links.clock), dependencies=guard)
        stack.push_async_callback(links.bus.stop_consuming)
        await links.bus.serve(PlanFleet, planning.plan_fleet)
        await links.bus.serve(QuoteJob, planning.quote_job)
        await links.bus.serve(ReadCarbon, forecasts.read)
        await links.bus.serve(CheckZone, forecasts.check)
        yield app


def _open_feed(
    settings: EngineSettings, links: Links, metrics: Metrics, changes: Changes
) -> AbstractAsyncContextManager[Feed]:
    """With files, no client of a service is even made."""
    if settings.carbon:
        return watching(settings, links.clock().date(), metrics, changes.note)
    if settings.carbon_from:
        message, mend = "has no carbon file to shift", "Set LOWTIDE_CARBON too"
        raise Refusal(Fault(rule="required", field="LOWTIDE_CARBON_FROM", message=message, suggestion=mend))
    return following(settings, links, metrics, changes.note)
