"""What a client is told when something breaks, and what is never run twice."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import ANY

import pytest

from lowtide.calls import Call, encode
from rigs.ports import is_listening
from rigs.routed import Broker, Routed
from rigs.target import HANG_UP, response
from rigs.waiting import until


def call(target, seconds=60, headers=()):
    return encode(Call("gone", 1, 100, time.time(), time.time() + seconds, "GET", target, list(headers), b""))


def outcomes(routed, outcome):
    return routed.metric("consumer", "consumer_messages_total", outcome=outcome)


@pytest.mark.parametrize("broken", [HANG_UP, b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 9\r\n\r\nhalf"])
def test_only_what_is_idempotent_is_sent_again(shop, target, broken):
    target.answers = [broken] * 3
    assert [shop.ask(method).status for method in ("POST", "PUT")] == [502, 200]
    assert [seen.method for seen in target.seen] == ["POST", "PUT", "PUT", "PUT"]


def test_the_targets_own_error_is_an_answer(shop, target):
    target.answers = [response(500, body=b"oops")]
    assert (shop.ask().body, len(target.seen)) == (b"oops", 1)


def test_a_5xx_is_not_reported_as_served(fleet, engine, target):
    routed = Routed(fleet, engine, "demo/broken", [target.url]).start()
    target.answers = [response(500)] * 19 + [response(503), response(404)]
    assert [routed.ask().status for _ in range(21)][-3:] == [500, 503, 404]
    assert (outcomes(routed, "served"), outcomes(routed, "failed")) == (1, 20)
    for program in routed.programs.values():
        program.stop()
    assert until(lambda: engine.served("demo/broken")) == {100: 1}


def test_an_expired_call_is_not_run(shop, target, broker):
    broker.put("demo.shop.queue.precision-100", call(b"/late", seconds=-1))
    broker.put("demo.shop.queue.precision-100", call(b"/timely"))
    until(lambda: target.seen)
    assert (target.paths, outcomes(shop, "expired")) == (["/timely"], 1)


def test_poison_is_dead_lettered_and_the_next_call_served(shop, target, broker):
    poison = {b"\xc1 secret", call(b"/two words?secret"), call(b"/", headers=[(b"x-a", b"secret\r\nx-b: 2")])}
    for body in poison:
        broker.put("demo.shop.queue.precision-100", body)
    until(lambda: len(broker.peek("demo.shop.dead-letters")) == 3)
    letters = broker.letters("demo.shop")
    found = {(each["reason"], each.get("path")) for each in letters}
    assert found == {("unreadable", None), ("not-forwarded", "/two words"), ("not-forwarded", "/")}
    assert "secret" not in f"{letters} {shop.programs['consumer'].err}"
    assert (shop.ask("GET", "/next").status, target.paths) == (200, ["/next"])


def test_after_a_kill_a_get_is_run_again_and_a_post_is_not(shop, target):
    post, get = shop.send("POST", "/held/post"), shop.send("GET", "/held/get")
    until(lambda: len(target.seen) == 2)
    shop.programs["consumer"].stop(signal.SIGKILL)
    target.release.set()
    shop.start()
    assert (post.answer().status, get.answer().status) == (502, 200)
    assert sorted(target.paths) == ["/held/get", "/held/get", "/held/post"]


def test_both_finish_their_calls_on_sigterm_and_report_them(shop, target, engine):
    sent = shop.send("POST", "/held", b"X-Urgent: true")
    until(lambda: target.seen)
    served = outcomes(shop, "served")
    with ThreadPoolExecutor() as threads:
        stopping = [threads.submit(program.stop) for program in shop.programs.values()]
        until(lambda: not any(map(is_listening, (shop.port, shop.health_ports["consumer"]))))
        target.release.set()
        assert sent.answer().body == b"ok"
        assert [stopped.result().code for stopped in stopping] == [0, 0]
    until(lambda: engine.reports and sum(engine.reports[-1].by_precision.values()) == served + 1)


def test_calls_wait_one_message_each_up_to_the_limit_unless_their_client_leaves(fleet, engine, target, broker):
    routed = Routed(fleet, engine, "demo/tight", [target.url], LOWTIDE_MAX_WAITING_CALLS=3).start("router")
    waiting = [routed.send("PUT", f"/{number}", body=bytes(300_000)) for number in range(3)]
    until(lambda: len(broker.peek("demo.tight.queue.precision-100")) == 3)
    refused = routed.ask()
    assert (refused.status, refused.header("retry-after"), b"limit of 3 " in refused.body) == (503, "1", True)
    waiting.append(routed.send("GET", "/urgent", b"X-Urgent: true"))
    until(lambda: len(broker.peek("demo.tight.queue.urgent")) == 1)

    routed.settings = {"LOWTIDE_MAX_WAITING_CALLS": 50, "LOWTIDE_CALLS_AT_ONCE": 1}  # the queues stay as they were made
    routed.start("consumer")
    assert [sent.answer().status for sent in waiting] == [200] * 4

    held = routed.send("GET", "/held")
    until(lambda: "/held" in target.paths)
    with closing(routed.send("POST", "/left")):
        until(lambda: routed.metric("router", "router_calls_waiting") == 2)
    until(lambda: routed.metric("consumer", "lowtide_bus_events_total", queue="consumer.abandoned"))
    target.release.set()
    assert (held.answer().status, routed.ask("GET", "/last").status) == (200, 200)
    assert sorted(target.paths) == ["/0", "/1", "/2", "/held", "/last", "/urgent"]


def test_a_call_with_no_reply_in_time_gives_504_and_is_not_run_later(fleet, engine, target, broker):
    routed = Routed(fleet, engine, "demo/hasty", [target.url], LOWTIDE_CALL_SECONDS=1.5).start("router")
    assert routed.ask("POST", "/queued?key=secret", b"Authorization: secret", body=b"secret").status == 504
    assert until(lambda: broker.letters("demo.hasty")) == [
        {"at": ANY, "reason": "expired", "flavour": "precision-100", "method": "POST", "path": "/queued", "bytes": 6}
    ]
    assert broker.arguments("demo.hasty")["demo.hasty.dead-letters"]["x-message-ttl"] == 24 * 3600 * 1000
    routed.start()

    def times_out_at_the_target():
        """On a busy machine, a call may expire on its way."""
        assert routed.ask("GET", "/held").status == 504
        return set(target.paths)

    assert until(times_out_at_the_target) == {"/held"}


@pytest.mark.parametrize(("name", "has_letters"), [("old", True), ("older", False)])
def test_queues_that_kept_whole_calls_are_replaced_and_purged(fleet, engine, target, broker, name, has_letters):
    dead = f"demo.{name}.dead-letters"
    arguments = {"x-max-length": 7, "x-overflow": "reject-publish"}
    arguments |= {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": dead}
    for lane in ("urgent", "precision-100", "precision-30"):
        broker.declare(f"demo.{name}.queue.{lane}", arguments)
    if has_letters:
        broker.declare(dead, {"x-max-length": 10_000, "x-max-length-bytes": 256 << 20})
        broker.put(f"demo.{name}.queue.precision-30", call(b"/?secret"), expiration="0")
        until(lambda: broker.peek(dead))

    routed = Routed(fleet, engine, f"demo/{name}", [target.url]).start()

    assert (routed.ask().status, broker.peek(dead)) == (200, [])
    queues = broker.arguments(f"demo.{name}")
    assert "x-message-ttl" in queues[dead]
    assert not [each for each in queues.values() if "x-dead-letter-exchange" in each]
    for program in routed.programs.values():
        program.stop()


def test_queues_are_classic_whatever_the_virtual_hosts_default(rabbitmq, fleet, engine, target):
    with rabbitmq.fresh_vhost() as amqp_url:
        vhost = amqp_url.rpartition("/")[2]
        rabbitmq.api("PUT", f"vhosts/{vhost}", {"default_queue_type": "quorum"})
        routed = Routed(fleet, engine, "demo/typed", [target.url], LOWTIDE_AMQP_URL=amqp_url).start("router")
        types = [each.get("x-queue-type") for each in Broker(rabbitmq, amqp_url).arguments("demo.typed").values()]
        routed.programs["router"].stop()
    assert types == ["classic"] * 4


def test_queues_that_were_made_with_no_type_keep_what_they_hold(fleet, engine, target, broker):
    broker.declare("demo.untyped.dead-letters", {"x-max-length": 10_000, "x-message-ttl": 24 * 3600 * 1000})
    broker.declare("demo.untyped.queue.precision-100", {"x-max-length": 10_000, "x-overflow": "reject-publish"})
    broker.put("demo.untyped.dead-letters", b"{}")
    broker.put("demo.untyped.queue.precision-100", call(b"/waiting"))
    routed = Routed(fleet, engine, "demo/untyped", [target.url]).start("consumer")
    assert (until(lambda: target.paths), broker.letters("demo.untyped")) == (["/waiting"], [{}])
    routed.programs["consumer"].stop()


def test_a_deleted_queue_is_made_again(shop, broker):
    broker.delete("demo.shop.queue.precision-100")
    until(lambda: shop.ask().status == 200)


def test_a_lost_broker_gives_503_and_both_recover(shop, target, rabbitmq):
    under_way = shop.send("GET", "/held")
    until(lambda: target.seen)
    rabbitmq.stop()
    try:
        assert (under_way.answer().status, shop.ask().status) == (503, 503)
        assert not any(map(shop.is_ready, shop.programs))
    finally:
        rabbitmq.start()
    until(lambda: all(map(shop.is_ready, shop.programs)), 60)
    assert shop.ask().status == 200
