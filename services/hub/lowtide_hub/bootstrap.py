"""The one place where the hub is wired together."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import timedelta
from functools import partial

from fastapi import Depends, FastAPI

from lowtide.errors import Unavailable
from lowtide.messages.carbon import ForecastChanged
from lowtide.messages.hosts import HostReported
from lowtide.messages.jobs import (
    ClusterChanged,
    GroupChanged,
    JobEnded,
    JobRequeued,
    QueueChanged,
)
from lowtide.messages.runs import ClusterSurveyed, ListOrders, RunObserved
from lowtide.service.http import create_app
from lowtide.service.links import Links
from lowtide.service.loops import Loop, looping
from lowtide.service.token import ensure_token
from lowtide.store.damage import refuse_if_damaged
from lowtide.store.database import Database, open_database
from lowtide.store.health import check_writable
from lowtide.store.migrate import migrate
from lowtide_hub.actions.cancelling import Cancelling
from lowtide_hub.actions.carbon import CarbonClient
from lowtide_hub.actions.catalog import CatalogActions
from lowtide_hub.actions.closing import MonthActions
from lowtide_hub.actions.clusters import ClusterActions
from lowtide_hub.actions.ensembles import EnsembleActions
from lowtide_hub.actions.fleet_snapshots import FleetSnapshots
from lowtide_hub.actions.hosts import keep_report
from lowtide_hub.actions.intake import Intake
from lowtide_hub.actions.jobs import JobActions
from lowtide_hub.actions.orders import OrderActions
from lowtide_hub.actions.people import People
from lowtide_hub.actions.receipts import ReceiptSettler
from lowtide_hub.actions.restore_detector import SEAL_SECONDS, RestoreDetector
from lowtide_hub.actions.restores import RestoreActions
from lowtide_hub.actions.retries import Retries
from lowtide_hub.actions.run_reports import RunReports
from lowtide_hub.actions.sessions import Sessions
from lowtide_hub.actions.teams import TeamActions
from lowtide_hub.admission import preparers, validators
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.api.access import Guard, identity_routes
from lowtide_hub.api.adopted import adopted_routes
from lowtide_hub.api.audit import audit_routes
from lowtide_hub.api.cancelling import cancel_routes
from lowtide_hub.api.catalog import catalog_routes
from lowtide_hub.api.clusters import cluster_routes
from lowtide_hub.api.dashboard import dashboard_routes
from lowtide_hub.api.ensembles import ensemble_routes
from lowtide_hub.api.hosts import host_routes
from lowtide_hub.api.jobs import job_routes
from lowtide_hub.api.meters import meter_routes
from lowtide_hub.api.months import month_routes
from lowtide_hub.api.pipelines import pipeline_routes
from lowtide_hub.api.planning import planning_routes
from lowtide_hub.api.reports import report_routes
from lowtide_hub.api.restores import restore_routes
from lowtide_hub.api.sessions import session_routes
from lowtide_hub.api.sign_on import sign_on_routes
from lowtide_hub.api.submitting import submitting_routes
from lowtide_hub.api.teams import team_routes
from lowtide_hub.context import Context
from lowtide_hub.dashboard.serving import serve_dashboard
from lowtide_hub.loops.cycle import CycleLoop
from lowtide_hub.loops.deadlines import watch_deadlines
from lowtide_hub.loops.ensembles import EnsembleLoop
from lowtide_hub.loops.live_jobs import hand_over_room, recall_stranded
from lowtide_hub.loops.moves import MoveLoop
from lowtide_hub.loops.pauses import PauseLoop
from lowtide_hub.loops.revisions import Revisions
from lowtide_hub.loops.webhooks import WebhookSender
from lowtide_hub.metrics import Metrics
from lowtide_hub.plugins import algorithms, rules_in_order
from lowtide_hub.settings import HubSettings
from lowtide_hub.store import MIGRATIONS, outbox, retention, schema
from lowtide_hub.store.doubt import Doubt
from lowtide_hub.store.leader import CAMPAIGN_SECONDS, Leadership


@asynccontextmanager
async def running(settings: HubSettings, links: Links) -> AsyncIterator[FastAPI]:
    async with open_database(settings, "hub") as database:
        await refuse_if_damaged(database)
        await migrate(database, "hub", MIGRATIONS)
        leadership = Leadership(database, "hub.leader")
        try:
            await leadership.campaign()
            app, loops, detector, sender = await _wire(settings, links, database, leadership)
            async with aclosing(sender), aclosing(detector), looping(*loops):
                try:
                    yield app
                finally:
                    await links.bus.stop_consuming()
            if not database.is_shared:  # so that no copy made while it ran can pass for what it leaves
                with suppress(Unavailable):
                    await detector.check_seal()
        finally:
            await leadership.resign()


async def _wire(
    settings: HubSettings, links: Links, database: Database, leadership: Leadership
) -> tuple[FastAPI, list[Loop], RestoreDetector, WebhookSender]:
    bus, metrics, led, tick = links.bus, Metrics(), leadership.only, settings.tick_seconds
    relay_seconds = min(tick, 0.25) if database.is_shared else tick  # another replica's writes do not wake it
    relay = Loop("outbox", led(partial(outbox.relay, database, bus)), relay_seconds, rest_seconds=0.005)
    hub = Context(
        settings,
        database,
        bus,
        links.cache,
        links.clock,
        metrics,
        relay.nudge,
        lambda: cycle.wake(),
        doubt=Doubt(links.clock()),
    )
    cycle: CycleLoop = CycleLoop(hub, lambda: leadership.leading)
    detector = RestoreDetector(hub)
    await detector.check_seal()

    carbon, settler = CarbonClient(hub), ReceiptSettler(hub)
    pipeline = Pipeline(
        rules_in_order("validators", settings.validators, validators.BUILT_IN),
        rules_in_order("preparers", settings.preparers, preparers.BUILT_IN),
        metrics.watch_stage,
    )
    intake = Intake(hub, pipeline, carbon)
    sender = WebhookSender(hub, lambda: leadership.leading)
    job_actions, team_actions = JobActions(hub, settler), TeamActions(hub, sender.looks.nudge)
    cluster_actions = ClusterActions(hub, job_actions)
    snapshots, known_algorithms = FleetSnapshots(hub, carbon), algorithms()
    conducting = Loop(
        "ensembles", led(EnsembleLoop(hub, snapshots, job_actions, pipeline, known_algorithms).step_due), tick
    )
    ensemble_actions = EnsembleActions(hub, snapshots, pipeline, known_algorithms, conducting.nudge)

    # The rest bounds what any number of new forecasts can cost.
    settling = Loop("new-actuals", led(settler.settle_early), 60, rest_seconds=tick)
    revisions = Revisions(hub, settler)
    revising = Loop("revised-zones", led(revisions.compare_changed), 60, rest_seconds=tick)

    async def on_forecast_changed(event: ForecastChanged) -> None:
        settler.note_changes(event.zones)
        settling.nudge()
        revisions.note_changes(event.zones)
        revising.nudge()

    async def forget_old() -> None:
        logs, events = (
            links.clock() - timedelta(days=days) for days in (settings.keep_logs_days, settings.keep_events_days)
        )
        await retention.forget_old(database, logs, events, settings.max_outbox_events)

    loops = [
        relay,
        cycle.turns,
        cycle.checks,
        settling,
        revising,
        Loop("revised-days", led(revisions.compare), min(settings.slot_seconds, 60)),
        Loop("unchecked-receipts", led(revisions.check), tick),
        conducting,
        Loop("deadlines", led(partial(watch_deadlines, hub)), tick),
        sender.looks,
        Loop("kept-room", led(partial(hand_over_room, hub)), tick),
        Loop("recalls", led(partial(recall_stranded, hub)), min(settings.slot_seconds, 10)),
        Loop("moves", led(MoveLoop(hub, settings.gate_rules).move_jobs), min(settings.slot_seconds, 60)),
        Loop("pauses", led(PauseLoop(hub, cycle.waiting_to_resume).pause_jobs), min(settings.slot_seconds / 2, 10)),
        Loop("receipts", led(settler.settle), min(settings.slot_seconds, 10)),
        Loop("retention", led(forget_old), min(12 * settings.slot_seconds, 3600)),
        Loop("seal", led(detector.check_seal), SEAL_SECONDS),
        Loop("leadership", leadership.campaign, CAMPAIGN_SECONDS),
        Loop("metrics", partial(metrics.refresh, database), min(settings.slot_seconds, 15)),
    ]

    await bus.subscribe("hub.runs", [RunObserved], RunReports(hub, settler).on_run_observed)
    await bus.subscribe("hub.surveys", [ClusterSurveyed], cluster_actions.on_cluster_surveyed)
    await bus.subscribe(
        "hub.replan", [QueueChanged, ClusterChanged, GroupChanged], cycle.turns.nudge_on, broadcast=True
    )
    await bus.subscribe("hub.actuals", [ForecastChanged], on_forecast_changed, broadcast=True)
    await bus.subscribe("hub.endings", [JobEnded], job_actions.on_job_ended, broadcast=True)
    await bus.subscribe("hub.ensembles", [JobEnded, JobRequeued], conducting.nudge_on, broadcast=True)
    await bus.subscribe("hub.hosts", [HostReported], partial(keep_report, hub))
    await bus.serve(ListOrders, OrderActions(hub, detector).list_orders)

    bus.register_metrics(metrics.registry)
    metrics.leading.set_function(lambda: leadership.leading)
    metrics.engine_lost.set_function(lambda: cycle.is_engine_lost)

    # The cache is only a fallback, so the hub is ready without it.
    writable = partial(check_writable, database, "hub", schema.metadata.tables)
    app = create_app("Lowtide hub", {"database": writable, "bus": bus.check}, metrics.registry, settings)
    admin_token, people = ensure_token(settings), People(hub)
    sessions = Sessions(hub, admin_token)
    guard = Guard(team_actions, sessions, people)
    serve_dashboard(app)
    app.include_router(session_routes(sessions, guard), prefix="/hub")
    for router in (
        submitting_routes(hub, intake, settler),
        job_routes(hub, job_actions),
        cancel_routes(hub, Cancelling(hub, settler)),
        pipeline_routes(hub, job_actions, Retries(hub, pipeline, intake)),
        cluster_routes(hub, cluster_actions),
        meter_routes(hub),
        planning_routes(hub, cycle),
        ensemble_routes(hub, ensemble_actions),
        adopted_routes(hub, job_actions, cluster_actions),
        dashboard_routes(hub, carbon),
        restore_routes(hub, RestoreActions(hub, job_actions, conducting.nudge)),
        report_routes(hub),
        month_routes(MonthActions(hub)),
        host_routes(hub),
        audit_routes(hub),
        identity_routes(),
        team_routes(hub, team_actions),
        *catalog_routes(hub, CatalogActions(hub)),
    ):
        app.include_router(router, prefix="/hub", dependencies=[Depends(guard)])
    app.include_router(sign_on_routes(hub, people, sessions, admin_token), prefix="/hub")
    return app, loops, detector, sender
