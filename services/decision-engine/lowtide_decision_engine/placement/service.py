"""Answers the calls and requests for plans, and does their work away from the event loop."""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from threading import Lock
from typing import TypeVar, TypeVarTuple

import structlog

from lowtide.files.documents import parse_json
from lowtide.messages.planning import (
    ExplainPlan,
    ImprovePlan,
    MovesPriced,
    Offer,
    PartsPlanned,
    PlanImproved,
    PlanParts,
    PlanUpdated,
    PriceMoves,
    Proposal,
    QuoteJob,
    UpdatePlan,
)
from lowtide.service.loops import Loop
from lowtide_decision_engine.carbon.curve import EPOCH, Curve
from lowtide_decision_engine.carbon.forecasts import Forecasts
from lowtide_decision_engine.carbon.kinds import clash_among
from lowtide_decision_engine.metrics import Metrics
from lowtide_decision_engine.placement.fleet.migration import FleetMigration
from lowtide_decision_engine.placement.fleet.rules import Rules
from lowtide_decision_engine.placement.fleet.solving import Solved
from lowtide_decision_engine.placement.incremental.planner import FleetPlanner
from lowtide_decision_engine.placement.limits import problem_limits
from lowtide_decision_engine.placement.planner.model import Model
from lowtide_decision_engine.placement.planner.plan import Plan
from lowtide_decision_engine.placement.planner.problem import parse_problem
from lowtide_decision_engine.placement.planner.solve import solve
from lowtide_decision_engine.placement.planner.translate import to_model
from lowtide_decision_engine.placement.solver.orders import solve_part
from lowtide_decision_engine.placement.solver.process import Solver
from lowtide_decision_engine.prices.files import PriceFiles
from lowtide_decision_engine.settings import EngineSettings

log = structlog.get_logger()

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def rules_from(settings: EngineSettings) -> Rules:
    slot = timedelta(seconds=settings.slot_seconds)
    return Rules(
        slot=slot,
        margin=settings.margin,
        horizon_slots=min(settings.horizon_slots, timedelta(days=settings.horizon_days) // slot),
        wait_percent_per_hour=settings.wait_percent_per_hour,
        migration=FleetMigration(
            allowed=settings.migration_allowed,
            penalty_g=settings.migration_penalty_g,
            network_g_per_gb=settings.network_g_per_gb,
        ),
        expected_load_percent=settings.expected_load_percent,
        carbon_price=settings.carbon_price,
    )


class Planning:
    def __init__(
        self, settings: EngineSettings, solver: Solver, forecasts: Forecasts, prices: PriceFiles, metrics: Metrics
    ) -> None:
        self._settings = settings
        self._rules = rules_from(settings)
        self._solver = solver
        self._forecasts = forecasts
        self._prices = prices
        self._metrics = metrics
        self._clash = ""
        self.address = secrets.token_hex(8)
        self._planner = FleetPlanner(self._rules, EPOCH)
        self._cursor: str | None = None
        self._planner_lock, self._pass_lock = Lock(), asyncio.Lock()
        self._solving: asyncio.Task[Solved] | None = None
        self.loop = Loop("improve-plan", self._improve_if_wanted, every_seconds=settings.tick_seconds)

    async def update_plan(self, request: UpdatePlan) -> PlanUpdated:
        """Each cursor serves once. So after a lost reply or a restart, the hub learns that it must start again."""
        if request.cursor and request.cursor != self._cursor:
            return PlanUpdated(cursor=None)
        self._cursor = None
        if not request.cursor:
            self._planner = FleetPlanner(self._rules, request.now)
        planner = self._planner
        with self._metrics.plan_seconds.labels("update").time():
            carbon = await self._carbon(planner.offers_after(request))
            self._warn_of_unlike_kinds(carbon)
            proposals = await self._in_turn(planner.update, request, carbon, self._prices.curves)
        if self._solving and (not request.cursor or not planner.backlog):
            self._solving.cancel()
        if planner is not self._planner:
            return PlanUpdated(cursor=None)
        await self._in_turn(self._measure, planner)
        self._cursor = secrets.token_hex(8)
        self.loop.nudge()
        return PlanUpdated(
            cursor=self._cursor, address=self.address, proposals=tuple(proposals), has_more=planner.has_more
        )

    async def improve_plan(self, request: ImprovePlan | None = None) -> PlanImproved:
        """Make one pass over all waiting jobs, in the worker. Updates and quotes go on meanwhile."""
        seconds = min(self._settings.plan_seconds, self._settings.slot_seconds / 2)
        async with self._pass_lock:
            planner = self._planner
            parts = planner.pass_parts()
            with self._metrics.plan_seconds.labels("fleet").time():
                while planner is self._planner and (part := await self._in_turn(next, parts, None)):
                    self._solving = asyncio.create_task(
                        self._solver.run(solve_part, part.problem, seconds * part.share)
                    )
                    try:
                        await asyncio.wait([self._solving])
                    finally:
                        self._solving.cancel()
                    if not self._solving.cancelled():
                        await self._in_turn(planner.adopt, part, self._solving.result())
            if request:
                await self._in_turn(planner.tell_exactly)
        return PlanImproved()

    async def explain_plan(self, request: ExplainPlan) -> Proposal:
        return await self._in_turn(self._planner.explain, request.job_id)

    async def quote_job(self, request: QuoteJob) -> Proposal:
        with self._metrics.plan_seconds.labels("quote").time():
            carbon = await self._carbon(request.offers)
            return await self._in_turn(self._planner.quote, request, carbon, self._prices.curves)

    async def plan_parts(self, request: PlanParts) -> PartsPlanned:
        carbon = await self._carbon(request.offers)
        return await self._in_turn(self._planner.plan_parts, request, carbon, self._prices.curves)

    async def price_moves(self, request: PriceMoves) -> MovesPriced:
        price_g = self._rules.migration.price_g
        return MovesPriced(co2_g=tuple(price_g(each.origin, each.target, each.data_gb) for each in request.moves))

    async def solve_problem(self, body: bytes, time_limit_seconds: float | None) -> Plan:
        """A caller may shorten the time limit but not lengthen it, since the fleet shares the worker."""
        began, most = time.monotonic(), self._settings.plan_seconds
        with self._metrics.plan_seconds.labels("problem").time():
            model = await asyncio.to_thread(self._read_problem, body)
            seconds = min(time_limit_seconds or most, most)
            return await self._solver.run(solve, model, seconds, time.monotonic() - began)

    def _read_problem(self, body: bytes) -> Model:
        document = parse_json(body, max_nesting=self._settings.max_nesting)
        return to_model(parse_problem(document, problem_limits(self._settings)))

    async def _improve_if_wanted(self) -> None:
        if await self._in_turn(lambda: self._planner.wants_pass):
            await self.improve_plan()

    async def _in_turn(self, work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Work on the planner in a thread, one piece at a time."""

        def alone() -> Result:
            with self._planner_lock:
                return work(*arguments)

        return await asyncio.to_thread(alone)

    def _measure(self, planner: FleetPlanner) -> None:
        backlog, metrics = planner.backlog, self._metrics
        metrics.planned_jobs.labels("placed").set(backlog.is_booked.sum())
        metrics.planned_jobs.labels("unplaced").set((backlog.is_used & ~backlog.is_booked & ~backlog.is_pending).sum())
        metrics.planned_co2.set(backlog.co2_g[backlog.is_booked].sum())

    async def _carbon(self, offers: Iterable[Offer]) -> dict[str, Curve]:
        return await self._forecasts.for_planning(
            {each.site.zone for each in offers if each.site.carbon_intensity is None}
        )

    def _warn_of_unlike_kinds(self, carbon: Mapping[str, Curve]) -> None:
        clash = clash_among((zone, curve.kind) for zone, curve in carbon.items())
        if clash and clash != self._clash:
            log.info("the fleet's zones are not all measured alike", kinds=clash)
        self._clash = clash
        signals = {curve.kind.is_marginal for curve in carbon.values()}  # a zone that does not say is average
        self._metrics.mixed_kinds.set(bool(clash) or len(signals) > 1)
