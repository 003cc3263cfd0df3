"""The one place where the consumer is wired together."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress

from fastapi import FastAPI
from prometheus_client import CollectorRegistry, Gauge

from lowtide.calls import BEAT_SECONDS, UNDER_WAY_SECONDS, Inbound, Lane
from lowtide.calls.connect import broker_url, connected
from lowtide.calls.limits import HeldBytes, allow_many_connections
from lowtide.calls.schedules import ScheduleFollower
from lowtide.errors import Unavailable
from lowtide.messages.traffic import CallsAbandoned
from lowtide.service.http import create_app
from lowtide.service.links import Links
from lowtide.service.loops import Loop, looping
from lowtide_consumer.amqp import AmqpInbound
from lowtide_consumer.demand import KNOCK_SECONDS, AbsentTargets, CallsUnderWay
from lowtide_consumer.forwarding import Forwarder
from lowtide_consumer.settings import ConsumerSettings
from lowtide_consumer.streams import Streams
from lowtide_consumer.tally import REPORT_SECONDS, CallTally
from lowtide_consumer.targets import parse_targets
from lowtide_consumer.worker import SWEEP_SECONDS, Worker


@asynccontextmanager
async def running(settings: ConsumerSettings, links: Links, within: Inbound | None = None) -> AsyncIterator[FastAPI]:
    allow_many_connections()
    queues, targets, registry = settings.queues, parse_targets(settings.targets), CollectorRegistry()
    name, tally = f"lowtide consumer {queues.service} (calls)", CallTally(queues.service, links, registry)
    links.bus.register_metrics(registry)
    async with AsyncExitStack() as stack:
        inbound = within or AmqpInbound(broker_url(settings), queues, name)
        forwarder, streams = stack.enter_context(closing(Forwarder())), Streams()
        absent, under_way = AbsentTargets(inbound, forwarder), CallsUnderWay(inbound)
        held = HeldBytes("consumer", settings.max_held_bytes, inbound.unsent_bytes)
        lanes: set[Lane] = {"urgent"}

        def take_from(*precisions: int) -> None:
            # A flavour that has gone keeps its worker, for the calls that still wait in its queue.
            lanes.update(precisions)
            inbound.use(lanes)

        logs_calls = settings.log_level == "debug"
        worker = Worker(targets, forwarder, streams, absent, under_way, held, tally, take_from, logs_calls)
        inbound.on_delivery, inbound.on_progress = worker.on_delivery, streams.on_progress
        inbound.concurrency = settings.calls_at_once
        Gauge("consumer_calls_under_way", "Calls and streams at a target", registry=registry).set_function(
            lambda: len(under_way)
        )

        def follow_flavours(_weights: object = None) -> None:
            take_from(*targets.served(schedules.precisions))

        schedules = ScheduleFollower(queues.service, links, follow_flavours)
        follow_flavours()
        await schedules.start("consumer.schedules")
        await links.bus.subscribe("consumer.abandoned", [CallsAbandoned], worker.on_abandoned, broadcast=True)
        if isinstance(inbound, AmqpInbound):
            await stack.enter_async_context(connected(inbound))
        loops = (
            Loop("report", tally.report, REPORT_SECONDS),
            Loop("sweep", worker.sweep, SWEEP_SECONDS),
            Loop("beat", streams.beat, BEAT_SECONDS),
            Loop("knock", absent.knock, KNOCK_SECONDS),
            Loop("show-under-way", under_way.show, UNDER_WAY_SECONDS),
        )
        await stack.enter_async_context(looping(schedules.loop, *loops))
        try:
            yield create_app("Lowtide consumer", {"calls": inbound.check, "bus": links.bus.check}, registry, settings)
        finally:
            await inbound.stop_taking()
            await worker.drain(settings.drain_seconds)
            with suppress(Unavailable):
                await tally.report()
