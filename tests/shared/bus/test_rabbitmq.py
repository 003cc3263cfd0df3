"""What only a real broker can do to us."""

import asyncio
import sys
from pathlib import Path

import pytest
from aiormq.abc import ChannelFrame
from pamqp import commands
from structlog.testing import capture_logs

from lowtide.bus import Bus
from lowtide.bus.connect import open_bus
from lowtide.bus.rabbitmq import open_rabbitmq
from lowtide.errors import Refusal, Unavailable
from rigs.processes import Process
from rigs.waiting import eventually
from tests.shared.bus.messages import (
    Echo,
    Echoed,
    Held,
    Inbox,
    Rang,
    echo,
    is_ready,
    letter_about,
    peek_dead_letters,
    vhost_of,
)

AN_HOUR = 3600
SERVER_THAT_NEVER_ANSWERS = """
import asyncio, sys
from lowtide.bus.connect import open_bus
from tests.shared.bus.messages import Echo

async def main():
    async def hold(call):
        print("holding", flush=True)
        await asyncio.Event().wait()

    async with open_bus(sys.argv[1], "cave") as bus:
        await bus.serve(Echo, hold)
        print("serving", flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""


@pytest.fixture
async def bus(amqp_url):
    async with open_bus(amqp_url, "hub") as bus:
        yield bus


@pytest.fixture
async def doomed_server(amqp_url, tmp_path):
    command = [sys.executable, "-c", SERVER_THAT_NEVER_ANSWERS, amqp_url]
    server = Process("cave", command, tmp_path, cwd=Path(__file__).parents[3])
    server.start()
    await eventually(lambda: "serving" in server.log())
    yield server
    server.close()


async def test_everything_recovers_from_a_restart_of_the_broker(bus, rabbitmq, amqp_url):
    events, nudges, kept, held = Inbox(), Inbox(), Inbox(), Held()
    async with open_bus(amqp_url, "absent") as absent:
        await absent.subscribe("kept", [Rang], kept.take)
        await absent.stop_consuming()
        await absent.publish(Rang(number=1))
    await bus.subscribe("ears", [Rang], events.take)
    await bus.subscribe("nudges", [Rang], nudges.take, broadcast=True)
    await bus.serve(Echo, echo)
    await bus.serve(Echo, held, address="slow")
    under_way = asyncio.create_task(bus.call(Echo(), seconds=AN_HOUR, address="slow"))
    await eventually(lambda: held.entered)

    await bus.publish_stored([("nobody.listens", "{}")])

    await asyncio.to_thread(rabbitmq.stop)

    for attempt in (
        under_way,
        bus.check(),
        bus.publish(Rang()),
        bus.publish_stored([(Rang.topic, "{}")]),
        bus.call(Echo(), seconds=AN_HOUR),
    ):
        with pytest.raises(Unavailable, match=r"RabbitMQ at 127\.0\.0\.1"):
            await attempt
    held.release.set()
    async with open_bus(amqp_url, "latecomer") as latecomer:
        await latecomer.subscribe("kept", [Rang], kept.take)
        assert not await is_ready(latecomer)

        await asyncio.to_thread(rabbitmq.start)

        await eventually(lambda: is_ready(bus))
        await eventually(lambda: is_ready(latecomer))
        await bus.publish_stored([(Rang.topic, Rang(number=2).model_dump_json())])
        await eventually(lambda: events and nudges and len(kept) == 2)
        assert kept == [Rang(number=1), Rang(number=2)]
        assert await bus.call(Echo(), seconds=30) == Echoed(text="hello")


async def test_a_deleted_queue_is_made_again(bus, rabbitmq, amqp_url):
    inbox, queues = Inbox(), f"queues/{vhost_of(amqp_url)}"
    await bus.subscribe("ears", [Rang], inbox.take)
    await bus.serve(Echo, echo)

    for queue in ("lowtide.events.ears", "lowtide.calls.cave.echo"):
        rabbitmq.api("DELETE", f"{queues}/{queue}")

    await eventually(lambda: len(rabbitmq.api("GET", queues)) == 3)
    await eventually(lambda: is_ready(bus))
    await bus.publish(Rang())
    assert await eventually(lambda: inbox) == [Rang()]
    assert await bus.call(Echo(), seconds=30) == Echoed(text="hello")


async def test_a_consumer_that_the_broker_drops_without_a_word_is_started_again(amqp_url):
    async with open_rabbitmq(amqp_url, "hub", redeclare_seconds=0.2) as transport:
        bus, inbox = Bus(transport), Inbox()
        await bus.subscribe("ears", [Rang], inbox.take)
        (binding,) = transport._consumers._wanted.values()

        unanswered = commands.Basic.Cancel(binding.tag, nowait=True)
        await binding.wire.write_queue.put(ChannelFrame.marshall(binding.wire.number, [unanswered]))

        await eventually(lambda: binding.wire.is_closed)
        await bus.publish(Rang())
        assert await eventually(lambda: inbox) == [Rang()]
        await bus.stop_consuming()


async def test_a_deleted_exchange_and_dead_letter_queue_are_made_again(rabbitmq, amqp_url):
    vhost = vhost_of(amqp_url)
    async with open_rabbitmq(amqp_url, "hub", redeclare_seconds=0.2) as transport:
        bus = Bus(transport)
        await bus.subscribe("ears", [Rang], Inbox().take)

        rabbitmq.api("DELETE", f"exchanges/{vhost}/lowtide.events")
        rabbitmq.api("DELETE", f"queues/{vhost}/lowtide.dead-letters")

        await eventually(lambda: len(rabbitmq.api("GET", f"bindings/{vhost}")) == 3)  # two queues, and one topic
        await bus.publish_stored([(Rang.topic, "not json")])
        assert await eventually(lambda: peek_dead_letters(rabbitmq, amqp_url)) == [letter_about("not json")]
        await bus.stop_consuming()


async def test_whole_events_left_as_dead_letters_are_purged_and_those_that_wait_are_kept(rabbitmq, amqp_url):
    vhost, inbox, dead = vhost_of(amqp_url), Inbox(), "lowtide.dead-letters"
    for queue, arguments in {
        dead: {"x-max-length": 10_000, "x-max-length-bytes": 256 << 20},
        "lowtide.events.ears": {"x-dead-letter-exchange": dead},
    }.items():
        declared = {"durable": True, "arguments": {"x-queue-type": "classic", **arguments}}
        rabbitmq.api("PUT", f"queues/{vhost}/{queue}", declared)
    rabbitmq.api("PUT", f"exchanges/{vhost}/{dead}", {"type": "fanout", "durable": True})
    rabbitmq.api("POST", f"bindings/{vhost}/e/{dead}/q/{dead}", {})
    for text in ("a secret", "another secret", '{"number": 3}'):
        event = {"routing_key": "lowtide.events.ears", "payload": text, "payload_encoding": "string"}
        rabbitmq.api("POST", f"exchanges/{vhost}/amq.default/publish", event | {"properties": {"type": Rang.topic}})
    taking = {"count": 2, "ackmode": "reject_requeue_false", "encoding": "auto"}
    rabbitmq.api("POST", f"queues/{vhost}/lowtide.events.ears/get", taking)
    peek = taking | {"ackmode": "ack_requeue_true"}
    await eventually(lambda: len(rabbitmq.api("POST", f"queues/{vhost}/{dead}/get", peek)) == 2)

    async with open_bus(amqp_url, "hub") as bus:
        await bus.subscribe("ears", [Rang], inbox.take)
        assert await eventually(lambda: inbox) == [Rang(number=3)]
        assert peek_dead_letters(rabbitmq, amqp_url) == []
        assert dead not in [each["name"] for each in rabbitmq.api("GET", f"exchanges/{vhost}")]

        await bus.publish_stored([(Rang.topic, "not json")])
        await eventually(lambda: peek_dead_letters(rabbitmq, amqp_url))
        await bus.subscribe("more-ears", [Rang], inbox.take)
        assert await eventually(lambda: peek_dead_letters(rabbitmq, amqp_url)) == [letter_about("not json")]


async def test_a_queue_that_cannot_be_consumed_fails_readiness_and_spares_the_others(bus, rabbitmq, amqp_url):
    clashing = f"queues/{vhost_of(amqp_url)}/lowtide.events.ears"
    rabbitmq.api("PUT", clashing, {"durable": True})

    await bus.subscribe("ears", [Rang], Inbox().take)
    await bus.serve(Echo, echo)

    with pytest.raises(Unavailable, match=r"no consumer on lowtide\.events\.ears.*inequivalent arg"):
        await bus.check()
    assert await bus.call(Echo(), seconds=30) == Echoed(text="hello")
    rabbitmq.api("DELETE", clashing)
    await eventually(lambda: is_ready(bus))


async def test_a_killed_server_fails_its_call_and_the_next_without_waiting_out_the_deadline(bus, doomed_server):
    call = asyncio.create_task(bus.call(Echo(), seconds=AN_HOUR))
    await eventually(lambda: "holding" in doomed_server.log())

    doomed_server.close()

    with pytest.raises(Unavailable, match="stopped before it answered"):
        await call
    with pytest.raises(Unavailable, match="it is not running"):
        await bus.call(Echo(), seconds=AN_HOUR)


async def test_another_replica_answers_the_call_of_a_killed_one(bus, doomed_server):
    call = asyncio.create_task(bus.call(Echo(), seconds=AN_HOUR))
    await eventually(lambda: "holding" in doomed_server.log())
    await bus.serve(Echo, echo)

    doomed_server.close()

    assert await call == Echoed(text="hello")


async def test_an_event_published_by_hand_is_handled(bus, rabbitmq, amqp_url):
    inbox = Inbox()
    await bus.subscribe("ears", [Rang], inbox.take)

    event = {"routing_key": "bell.rang", "payload": '{"number": 3}', "payload_encoding": "string", "properties": {}}
    rabbitmq.api("POST", f"exchanges/{vhost_of(amqp_url)}/lowtide.events/publish", event)

    assert await eventually(lambda: inbox) == [Rang(number=3)]


async def test_a_batch_fails_unless_the_broker_takes_every_event_and_the_next_goes_through(bus, rabbitmq, amqp_url):
    vhost, batch = vhost_of(amqp_url), [(Rang.topic, "{}")] * 5
    queue = {"durable": True, "arguments": {"x-max-length": 3, "x-overflow": "reject-publish"}}
    rabbitmq.api("PUT", f"queues/{vhost}/small", queue)
    rabbitmq.api("POST", f"bindings/{vhost}/e/lowtide.events/q/small", {"routing_key": "#"})
    with pytest.raises(Unavailable, match="refused an event"):
        await bus.publish_stored(batch)

    rabbitmq.api("DELETE", f"exchanges/{vhost}/lowtide.events")
    with pytest.raises(Unavailable, match="no exchange"):
        await bus.publish_stored(batch)

    inbox = Inbox()
    await bus.subscribe("ears", [Rang], inbox.take)
    await bus.publish_stored(batch)
    await eventually(lambda: len(inbox) == 5)


async def test_connections_are_named_for_their_process(bus, rabbitmq, amqp_url):
    await bus.serve(Echo, echo)

    def names():
        connections = rabbitmq.api("GET", f"vhosts/{vhost_of(amqp_url)}/connections")
        return {each.get("user_provided_name") for each in connections}

    await eventually(lambda: names() == {"lowtide hub (sending)", "lowtide hub (receiving)"})


async def test_a_wrong_password_is_reported_and_never_shown(amqp_url, caplog):
    caplog.set_level("DEBUG")
    with capture_logs() as lines:
        async with open_bus(f"amqp://lowtide:hunter2@{amqp_url.partition('@')[2]}", "hub") as bus:
            await eventually(lambda: lines)
            with pytest.raises(Unavailable, match="ACCESS_REFUSED") as raised:
                await bus.check()

    assert "hunter2" not in f"{raised.value} {lines} {caplog.text}"


@pytest.mark.parametrize(
    "url",
    [
        "me:hunter2@127.0.0.1",
        "http://me:hunter2@127.0.0.1",
        "amqp://me:hunter2@",
        "amqp://me:hunter2@127.0.0.1:port",
        "amqp://me:hunter2/x@127.0.0.1",
        "amqp://127.0.0.1:1#hunter2@127.0.0.1",
        "amqp://me:hunter2@[::1",
    ],
)
async def test_a_malformed_url_is_refused_without_being_shown(url):
    with pytest.raises(Refusal, match="LOWTIDE_AMQP_URL") as raised:
        async with open_bus(url, "hub"):
            pass
    assert "hunter2" not in repr(raised.value.faults)
    assert raised.value.__context__ is None
