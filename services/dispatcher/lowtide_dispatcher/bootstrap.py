"""Wires the dispatcher together."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from lowtide.kube.kubeconfig import Kubeconfig
from lowtide.messages.jobs import ClusterChanged, GateOpened, JobCancelled
from lowtide.messages.runs import CheckFit, ReadLogs, ReadNodeRooms, SurveyCluster
from lowtide.service.http import create_app
from lowtide.service.links import Links
from lowtide_dispatcher.dispatcher import Dispatcher
from lowtide_dispatcher.metrics import Metrics
from lowtide_dispatcher.settings import DispatcherSettings


@asynccontextmanager
async def running(settings: DispatcherSettings, links: Links) -> AsyncIterator[FastAPI]:
    """Serve clusters until the block ends. Runs carry on after that, and the next dispatcher finds them."""
    bus, metrics = links.bus, Metrics()
    bus.register_metrics(metrics.registry)
    dispatcher = Dispatcher(settings, links, metrics, Kubeconfig(os.environ))
    async with dispatcher.serving():
        try:
            wakers = (GateOpened, JobCancelled, ClusterChanged)
            await bus.subscribe("dispatcher.wake-ups", wakers, dispatcher.loop.nudge_on, broadcast=True)
            await bus.serve(SurveyCluster, dispatcher.survey_cluster)
            await bus.serve(CheckFit, dispatcher.check_fit)
            await bus.serve(CheckFit, dispatcher.check_fit, address=dispatcher.dispatcher_id)
            await bus.serve(ReadLogs, dispatcher.read_logs, address=dispatcher.dispatcher_id)
            await bus.serve(ReadNodeRooms, dispatcher.read_node_rooms, address=dispatcher.dispatcher_id)
            yield create_app("Lowtide dispatcher", {"bus": bus.check}, metrics.registry, settings)
        finally:
            await bus.stop_consuming()
