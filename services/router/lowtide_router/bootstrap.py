"""The one place where the router is wired together."""

import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import FastAPI

from lowtide.calls import BEAT_SECONDS, Lane, Outbound
from lowtide.calls.connect import broker_url, connected
from lowtide.calls.limits import HeldBytes, allow_many_connections
from lowtide.calls.schedules import ScheduleFollower
from lowtide.messages.traffic import FULL_PRECISION, CallsAbandoned, Weights
from lowtide.service.http import create_app
from lowtide.service.links import Links
from lowtide.service.loops import Loop, looping
from lowtide_router.amqp import AmqpOutbound
from lowtide_router.metrics import Metrics
from lowtide_router.pending import SWEEP_SECONDS, PendingCalls
from lowtide_router.picking import Picker
from lowtide_router.proxy import Proxy
from lowtide_router.removed import REMIND_SECONDS, RemovedFlavours
from lowtide_router.settings import RouterSettings
from lowtide_router.streams import Streams


@asynccontextmanager
async def running(settings: RouterSettings, links: Links, within: Outbound | None = None) -> AsyncIterator[FastAPI]:
    """Yields the app of health and metrics. Its `state.proxy` is the one for the service's clients."""
    allow_many_connections()
    queues, picker, metrics = settings.queues, Picker(), Metrics()
    async with AsyncExitStack() as stack:
        outbound = within or AmqpOutbound(broker_url(settings), queues, f"lowtide router {queues.service} (calls)")
        held = HeldBytes("router", settings.max_held_bytes, outbound.unsent_bytes)
        streams = Streams(outbound.report, settings.stream_idle_seconds)
        pending = PendingCalls(settings.call_seconds, settings.max_waiting_calls, streams)
        outbound.on_replies = pending.on_replies
        outbound.on_refused = pending.on_refused
        outbound.on_lost = pending.on_lost
        removed = RemovedFlavours(outbound, pending)

        def follow(weights: Weights) -> None:
            picker.follow(weights)
            removed.follow(weights.by_precision)
            lanes: list[Lane] = ["urgent", *weights.by_precision]
            outbound.use(lanes)

        async def tell_of_abandoned() -> None:
            if numbers := tuple(pending.abandoned):
                await links.bus.publish(CallsAbandoned(service=queues.service, router=pending.router, numbers=numbers))
                del pending.abandoned[: len(numbers)]

        outbound.use(["urgent", FULL_PRECISION])
        schedules = ScheduleFollower(queues.service, links, follow)
        await schedules.start("router.schedules")
        if isinstance(outbound, AmqpOutbound):
            await stack.enter_async_context(connected(outbound))
        loops = Loop("sweep", pending.sweep, SWEEP_SECONDS), Loop("abandoned", tell_of_abandoned, SWEEP_SECONDS)
        beating = Loop("beat", streams.beat, min(BEAT_SECONDS, settings.stream_idle_seconds / 4))
        reminding = Loop("remind", removed.remind, REMIND_SECONDS)
        await stack.enter_async_context(looping(schedules.loop, beating, reminding, *loops))
        metrics.valid_seconds.set_function(lambda: max(0, picker.valid_until - time.time()))
        metrics.waiting.set_function(lambda: len(pending))
        metrics.streams.set_function(lambda: len(streams))
        metrics.held_bytes.set_function(lambda: held.held)
        app = create_app("Lowtide router", {"calls": outbound.check}, metrics.registry, settings)
        app.state.proxy = Proxy(settings, picker, pending, streams, held, outbound, metrics)
        yield app
