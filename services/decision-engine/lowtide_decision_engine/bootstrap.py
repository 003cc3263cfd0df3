"""Wires the decision engine together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import date

from fastapi import Depends, FastAPI
from prometheus_client import CollectorRegistry

from lowtide.errors import Fault, Refusal
from lowtide.messages.carbon import ReadCarbon
from lowtide.messages.planning import PlanFleet, QuoteJob
from lowtide.service.http import create_app, require_token
from lowtide.service.links import Links
from lowtide.service.loops import Loop, looping
from lowtide.service.token import ensure_token
from lowtide_decision_engine.api import forecast_routes, plan_routes
from lowtide_decision_engine.carbon.sources import CarbonFile, Sources
from lowtide_decision_engine.forecasts import Forecasts
from lowtide_decision_engine.metrics import Metrics
from lowtide_decision_engine.planning import Planning, rules_from
from lowtide_decision_engine.settings import EngineSettings
from lowtide_decision_engine.solver.process import running_solver


@asynccontextmanager
async def running(settings: EngineSettings, links: Links) -> AsyncIterator[FastAPI]:
    sources = await asyncio.to_thread(_open_sources, settings, links.clock().date())
    guard = [Depends(require_token(ensure_token(settings)))]
    registry = CollectorRegistry()
    metrics = Metrics(registry)
    forecasts = Forecasts(sources, rules_from(settings).horizon, links, metrics)
    async with (
        running_solver(on_restart=metrics.solver_restarts.inc) as solver,
        looping(*forecasts.loops, Loop("keep-solver-alive", solver.keep_alive, every_seconds=1)),
    ):
        planning = Planning(settings, solver, forecasts, metrics)
        checks = {"bus": links.bus.check, "cache": links.cache.check, "solver": solver.check}
        app = create_app("Lowtide decision engine", checks, registry)
        app.include_router(plan_routes(planning, settings.max_problem_bytes), dependencies=guard)
        app.include_router(forecast_routes(sources, links.clock), dependencies=guard)
        try:
            await links.bus.serve(PlanFleet, planning.plan_fleet)
            await links.bus.serve(QuoteJob, planning.quote_job)
            await links.bus.serve(ReadCarbon, forecasts.read)
            yield app
        finally:
            await links.bus.stop_consuming()


def _open_sources(settings: EngineSettings, today: date) -> Sources:
    if settings.carbon_from and not settings.carbon:
        message, mend = "has no carbon file to shift", "Set LOWTIDE_CARBON too"
        raise Refusal(Fault(rule="required", field="LOWTIDE_CARBON_FROM", message=message, suggestion=mend))
    return Sources(CarbonFile(settings.carbon, settings.carbon_from, today) if settings.carbon else None)
