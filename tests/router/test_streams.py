"""Replies that pass as they come."""

import asyncio
import random
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import IncompleteRead
from types import SimpleNamespace

import httpx
import pytest
from yarl import URL

from lowtide.calls import Part, Progress, Reply
from lowtide.settings import MIB
from lowtide_consumer import connections
from lowtide_router.streams import Streams
from rigs.ports import LOOPBACK, is_listening
from rigs.routed import Routed
from rigs.target import EVENTS, chunk, response
from rigs.waiting import until

END = chunk(b"")


@pytest.fixture
def opened(target):
    """Opens a stream, and gives the client's request and response and the target's socket."""
    with ExitStack() as stack:

        def open_one(routed, head=EVENTS, method="POST"):
            sent = stack.enter_context(closing(routed.send(method, "/by-hand")))
            source = stack.enter_context(target.by_hand.get(timeout=30))
            source.sendall(head)
            return sent, sent.begin(), source

        yield open_one


def is_hung_up_on(source):
    with suppress(ConnectionResetError):
        return source.recv(1) == b""
    return True


def served(routed):
    return routed.metric("consumer", "router_http_requests_total")


def is_at_rest(routed):
    gauges = (
        ("router", "router_held_bytes"),
        ("router", "router_streams_open"),
        ("consumer", "consumer_calls_under_way"),
    )
    return not any(routed.metric(*gauge) for gauge in gauges)


def test_each_event_arrives_before_the_next_is_sent_and_the_stream_is_charged_once(shop, opened):
    before = served(shop)
    _, reply, source = opened(shop)
    assert (reply.status, reply.getheader("x-carbonrouter"), reply.chunked) == (200, "precision-100", True)
    for number in range(20):
        source.sendall(chunk(event := b"data: %d\n\n" % number))
        assert reply.read(len(event)) == event
    source.sendall(END)
    assert (reply.read(), served(shop)) == (b"", before + 1)
    until(lambda: is_at_rest(shop))


@pytest.mark.parametrize("framing", ["stated", "chunked", "closed"])
def test_a_reply_of_any_size_arrives_whole(shop, target, framing):
    body = random.Random(1).randbytes(9 * MIB)
    target.answers = [
        {
            "stated": response(200, body=body),
            "chunked": EVENTS + chunk(body[:7]) + chunk(body[7:]) + END,
            "closed": b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + body,
        }[framing]
    ]
    answer = shop.ask()
    assert (answer.body == body, answer.header("content-length")) == (True, {"stated": str(len(body))}.get(framing))
    assert shop.ask("POST").body == b"ok"


def test_a_client_that_does_not_read_holds_back_its_own_target_and_no_other(shop, opened):
    _, reply, source = opened(shop, b"HTTP/1.1 200 OK\r\n\r\n")
    source.settimeout(1)
    written = 0
    with suppress(TimeoutError):
        while written < 200 * MIB:
            written += source.send(bytes(MIB))
    assert written < 100 * MIB, "more than the sockets on the way can hold"
    assert shop.ask().body == b"ok"
    source.close()
    assert len(reply.read()) == written


def test_a_client_that_leaves_a_stream_ends_the_targets_work(shop, opened):
    sent, _, source = opened(shop)
    sent.close()
    assert is_hung_up_on(source)
    until(lambda: is_at_rest(shop))


def test_a_client_that_leaves_with_a_second_request_sent_ahead_ends_the_targets_work(shop, target):
    with socket.create_connection((LOOPBACK, shop.port), 30) as client:
        client.sendall(b"GET /by-hand HTTP/1.1\r\n\r\nGET /next HTTP/1.1\r\n\r\n")
        source = target.by_hand.get(timeout=30)
        source.sendall(EVENTS)
        assert client.recv(1000).startswith(b"HTTP/1.1 200")
    with source:
        source.settimeout(10)
        assert is_hung_up_on(source)
    until(lambda: is_at_rest(shop))


def test_ordinary_clients_keep_their_connection_after_a_stream_and_a_refusal(shop, target):
    target.answers = [EVENTS + chunk(bytes(MIB)) + END, response(200, body=bytes(MIB))]
    with httpx.Client(base_url=f"http://{LOOPBACK}:{shop.port}", trust_env=False, timeout=30) as client:
        replies = [client.post("/", content=body) for body in (b"", b"", bytes(9 * MIB), b"")]
    assert [reply.status_code for reply in replies] == [200, 200, 413, 200]
    assert [len(reply.content) for reply in replies[:2]] == [MIB, MIB]
    assert len({reply.extensions["network_stream"] for reply in replies}) == 1


def test_a_client_that_leaves_before_the_reply_ends_the_targets_work_and_is_not_charged(shop, target):
    before = served(shop)
    with closing(shop.send("POST", "/by-hand")):
        source = target.by_hand.get(timeout=30)
    with source:
        assert is_hung_up_on(source)
    until(lambda: is_at_rest(shop))
    assert served(shop) == before


def test_a_stream_that_breaks_off_is_seen_to_and_is_not_run_again(shop, target, opened):
    _, reply, source = opened(shop, method="GET")
    source.sendall(chunk(b"half"))
    source.close()
    with pytest.raises(IncompleteRead) as broken:
        reply.read()
    assert (broken.value.partial, target.paths) == (b"half", ["/by-hand"])


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_client_of_http_1_0_gets_no_chunks(shop, target, is_whole):
    with socket.create_connection((LOOPBACK, shop.port), 30) as client, client.makefile("rb") as reply:
        client.sendall(b"GET /by-hand HTTP/1.0\r\n\r\n")
        with target.by_hand.get(timeout=30) as source:
            source.sendall(EVENTS)
            assert b"chunked" not in b"".join(iter(reply.readline, b"\r\n"))
            source.sendall(chunk(b"data") + END * is_whole)
        if is_whole:
            assert reply.read() == b"data"
        else:
            with pytest.raises(ConnectionResetError):
                reply.read()


def test_streams_do_not_count_against_the_calls_at_once(shop, opened):
    streams = [opened(shop) for _ in range(140)]
    for number, (_, reply, source) in enumerate(streams):
        source.sendall(chunk(b"%d" % number) + END)
        assert reply.read() == b"%d" % number


def test_a_stream_outlasts_a_calls_time_limit_until_it_is_idle(fleet, engine, target, opened):
    limits = {"LOWTIDE_CALL_SECONDS": 6, "LOWTIDE_STREAM_IDLE_SECONDS": 12}
    routed = Routed(fleet, engine, "demo/idle", [target.url], **limits).start()
    _, reply, source = opened(routed)
    assert routed.ask("GET", "/held").status == 504
    source.sendall(chunk(b"later"))
    assert reply.read(5) == b"later"
    with pytest.raises(IncompleteRead):
        reply.read()
    assert is_hung_up_on(source)
    for program in routed.programs.values():
        program.stop()


def test_a_stream_is_finished_on_sigterm(shop, opened):
    _, reply, source = opened(shop)
    with ThreadPoolExecutor() as threads:
        stopping = [threads.submit(program.stop) for program in shop.programs.values()]
        until(lambda: not any(map(is_listening, (shop.port, shop.health_ports["consumer"]))))
        source.sendall(chunk(b"last") + END)
        assert reply.read() == b"last"
        assert [stopped.result().code for stopped in stopping] == [0, 0]


@pytest.mark.slow
def test_each_end_finds_that_the_other_was_killed_and_nothing_is_run_again(fleet, engine, shop, target, opened):
    other = Routed(fleet, engine, "demo/other", [target.url]).start()
    (_, reply, _), (_, _, source) = opened(shop, method="GET"), opened(other, method="GET")
    shop.ask()  # after which the broker has the stream's acknowledgement
    shop.programs["consumer"].stop(signal.SIGKILL)
    other.programs["router"].stop(signal.SIGKILL)
    shop.start()
    with pytest.raises(IncompleteRead):
        reply.read()
    assert (is_hung_up_on(source), target.paths.count("/by-hand")) == (True, 2)


async def test_no_request_follows_a_long_stream_on_a_connection_that_its_target_may_have_closed(target, monkeypatch):
    with closing(connections.ConnectionPool(URL(target.url))) as pool:
        asking = asyncio.create_task(pool.send([b"GET /by-hand HTTP/1.1\r\n\r\n"], is_head=False))
        with await asyncio.to_thread(target.by_hand.get, timeout=30) as source:
            source.sendall(EVENTS + END)
            stream = await asking
        monkeypatch.setattr(connections, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 60))
        stream.close()
        with closing(await pool.send([b"POST / HTTP/1.1\r\n\r\n"], is_head=False)) as answer:
            assert answer.status == 200


async def test_a_part_that_the_broker_lost_is_never_skipped():
    reports, sent = [], []
    streams = Streams(lambda consumer, theirs: reports.extend(theirs), idle_seconds=60)
    stream = streams.open(b"consumer", Reply(1, 200, [], b"ab", stream=7))
    streams.on_part(b"consumer", Part(7, 4, b"ef", "ended"))

    async def send(message):
        sent.append(message.get("body", b""))

    assert not await streams.relay(stream, asyncio.Event().wait, send)
    assert (b"".join(sent), reports) == (b"ab", [Progress(7, None)])
