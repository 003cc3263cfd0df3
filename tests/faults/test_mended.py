"""Small tests for faults that the long run found, or led to."""

import asyncio
import time
from urllib.parse import urlsplit

import pytest
from structlog.testing import capture_logs

from lowtide.bus.answers import Answerer, read_reply
from lowtide.bus.packets import Packet
from lowtide.bus.transport import Route
from lowtide.errors import Unavailable
from lowtide.settings import Settings
from lowtide.store.database import open_database
from lowtide.store.postgres import STATEMENT_SECONDS
from rigs.relay import Relay
from rigs.waiting import eventually
from tests.dispatcher.fake_hub import FakeHub
from tests.shared.bus.messages import Echo, Echoed, echo


async def test_an_unreadable_call_is_refused_with_its_cause_and_no_traceback():
    with capture_logs() as logged:
        reply = await Answerer(Echo, echo).answer(Packet(Echo.topic, b'{"text": []}'), time.time() + 60)

    with pytest.raises(Unavailable, match=r"cannot read the call \(text: "):
        await read_reply(Route(Echo.topic, None), Echoed, reply)
    assert not any("exc_info" in line for line in logged)


@pytest.mark.slow
async def test_a_database_that_falls_silent_is_not_waited_for_as_a_slow_statement_is(postgres_url):
    port = urlsplit(postgres_url).port
    with Relay(port) as relay:
        settings = Settings(database_url=postgres_url.replace(f":{port}/", f":{relay.port}/"))
        async with open_database(settings, "hub") as database:
            await database.check()
            relay.silence()
            asking = asyncio.create_task(database.check())
            in_time, _ = await asyncio.wait([asking], timeout=STATEMENT_SECONDS / 2)
            relay.mend()

            assert in_time
            with pytest.raises(Unavailable, match="no answer in time"):
                await asking
            await database.check()


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["deleted by hand", "cancelled through another dispatcher"])
async def test_a_job_that_is_gone_is_not_made_again_from_an_old_order(
    fate, control_planes, kube_namespace, tmp_path, monkeypatch
):
    monkeypatch.setenv("KUBECONFIG", str(control_planes.kubeconfig))
    plane, hub = control_planes["c1"], FakeHub()
    hub.add_cluster("c1", namespace=kube_namespace)
    run = hub.order()
    old_order = hub.orders[run]
    async with hub.dispatcher(tmp_path):
        await hub.reaches(run, "created")
        if fate == "deleted by hand":
            [job] = plane.jobs(kube_namespace)
            plane.batch.delete_namespaced_job(job.metadata.name, kube_namespace, propagation_policy="Background")
        else:
            hub.cancel(run)
        await eventually(lambda: not plane.jobs(kube_namespace) and not plane.pods(kube_namespace))

    hub.ends.clear()
    hub.orders[run] = old_order
    async with hub.dispatcher(tmp_path):
        assert (await hub.end_of(run)).outcome == "lost"
    assert not plane.jobs(kube_namespace)
