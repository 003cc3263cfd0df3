"""Wires the decision engine together."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import partial

import httpx
from fastapi import APIRouter, Depends, FastAPI
from prometheus_client import CollectorRegistry

from lowtide.errors import Refusal
from lowtide.messages.carbon import CheckZone, ReadCarbon
from lowtide.messages.planning import ExplainPlan, ImprovePlan, PlanParts, PriceMoves, QuoteJob, UpdatePlan
from lowtide.messages.prices import ReadPrices
from lowtide.messages.traffic import ReadTraffic, RequestsServed
from lowtide.proxies import ProxyingTransport
from lowtide.service.http import create_app, require_token
from lowtide.service.links import Links
from lowtide.service.loops import Loop, looping
from lowtide.service.token import ensure_token
from lowtide.store.damage import refuse_if_damaged
from lowtide.store.database import Database, open_database
from lowtide_decision_engine.carbon.api import forecast_routes
from lowtide_decision_engine.carbon.files import watching
from lowtide_decision_engine.carbon.forecasts import ChangeAnnouncer, Forecasts
from lowtide_decision_engine.carbon.live.zones import following
from lowtide_decision_engine.carbon.sources import Feed, Sources
from lowtide_decision_engine.metrics import Metrics
from lowtide_decision_engine.placement.api import plan_routes
from lowtide_decision_engine.placement.service import Planning, rules_from
from lowtide_decision_engine.placement.solver.process import Solver, running_solver
from lowtide_decision_engine.prices.files import watching_prices
from lowtide_decision_engine.settings import EngineSettings
from lowtide_decision_engine.traffic.service.announcing import Announcer
from lowtide_decision_engine.traffic.service.api import traffic_routes
from lowtide_decision_engine.traffic.service.charging import Charger
from lowtide_decision_engine.traffic.service.evaluating import Evaluator
from lowtide_decision_engine.traffic.service.metrics import ScheduleMetrics
from lowtide_decision_engine.traffic.service.namespaces import REPORTS, hearing_reports, open_namespaces
from lowtide_decision_engine.traffic.service.prometheus import QUERY_SECONDS, PrometheusCounts
from lowtide_decision_engine.traffic.service.storage import ServiceStorage
from lowtide_decision_engine.traffic.service.summaries import read_traffic


@asynccontextmanager
async def running(settings: EngineSettings, links: Links, solver: Solver | None = None) -> AsyncIterator[FastAPI]:
    """It starts a solver of its own, unless it is lent one."""
    registry = CollectorRegistry()
    links.bus.register_metrics(registry)
    metrics, changes = Metrics(registry), ChangeAnnouncer(links)
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(open_database(settings, "engine"))
        await refuse_if_damaged(database)
        feed = await stack.enter_async_context(_open_feed(settings, links, database, metrics, changes))
        prices = await stack.enter_async_context(watching_prices(settings, links.clock().date(), changes.note))
        guard = [Depends(require_token(ensure_token(settings)))]
        sources = Sources(feed, links.clock)
        forecasts = Forecasts(sources, rules_from(settings).horizon, links, metrics)
        solver = solver or await stack.enter_async_context(running_solver(on_restart=metrics.solver_restarts.inc))
        keep_alive = Loop("keep-solver-alive", solver.keep_alive, every_seconds=1)
        planning = Planning(settings, solver, forecasts, prices, metrics)
        await stack.enter_async_context(looping(forecasts.loop, changes.loop, keep_alive, planning.loop))
        storage = ServiceStorage(database)
        checks = {"database": storage.check, "bus": links.bus.check, "cache": links.cache.check, "solver": solver.check}
        app = create_app("Lowtide decision engine", checks, registry, settings)
        app.include_router(plan_routes(planning, settings.max_problem_bytes), dependencies=guard)
        app.include_router(forecast_routes(sources, prices.series, links.clock), dependencies=guard)
        routes = await stack.enter_async_context(_routing(settings, links, storage, sources, registry))
        app.include_router(routes, dependencies=guard)
        stack.push_async_callback(links.bus.stop_consuming)
        for address in (planning.address, None):
            await links.bus.serve(ImprovePlan, planning.improve_plan, address=address)
            await links.bus.serve(ExplainPlan, planning.explain_plan, address=address)
            await links.bus.serve(QuoteJob, planning.quote_job, address=address)
            await links.bus.serve(PlanParts, planning.plan_parts, address=address)
            await links.bus.serve(UpdatePlan, planning.update_plan, address=address)
        await links.bus.serve(PriceMoves, planning.price_moves)
        await links.bus.serve(ReadCarbon, forecasts.read)
        await links.bus.serve(ReadPrices, prices.read)
        await links.bus.serve(CheckZone, forecasts.check)
        yield app


@asynccontextmanager
async def _routing(
    settings: EngineSettings, links: Links, storage: ServiceStorage, sources: Sources, registry: CollectorRegistry
) -> AsyncIterator[APIRouter]:
    async with AsyncExitStack() as stack:
        namespaces = await stack.enter_async_context(open_namespaces(settings, links.bus))
        announcer = Announcer(links, namespaces)
        evaluator = Evaluator(storage, sources, announcer, links.clock, settings.evaluate_seconds)
        charger = Charger(storage, evaluator, links.clock)
        registry.register(ScheduleMetrics(evaluator.latest))
        loops = [*announcer.loops, *evaluator.loops]
        if settings.prometheus_url:
            client = httpx.AsyncClient(
                base_url=settings.prometheus_url, timeout=QUERY_SECONDS, transport=ProxyingTransport()
            )
            counts = PrometheusCounts(await stack.enter_async_context(client), storage, charger, links.clock)
            loops.append(Loop("read-prometheus", counts.charge_all, settings.evaluate_seconds))
        await stack.enter_async_context(looping(*loops))
        await links.bus.subscribe(REPORTS, [RequestsServed], charger.on_report)
        await stack.enter_async_context(hearing_reports(namespaces, charger.on_report))
        await links.bus.serve(ReadTraffic, partial(read_traffic, storage, links.clock, settings.evaluate_seconds))
        yield traffic_routes(storage, evaluator, sources, settings, links.clock)


def _open_feed(
    settings: EngineSettings, links: Links, database: Database, metrics: Metrics, changes: ChangeAnnouncer
) -> AbstractAsyncContextManager[Feed]:
    """With files, no client of a service is even made."""
    if settings.carbon:
        return watching(settings, links.clock().date(), metrics, changes.note)
    if settings.carbon_from:
        raise Refusal.of("required", "LOWTIDE_CARBON_FROM", "has no carbon file to shift", "Set LOWTIDE_CARBON too")
    return following(settings, links, database, metrics, changes.note)
