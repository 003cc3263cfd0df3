"""The limit on the bodies that a router or a consumer holds."""

from contextlib import ExitStack, closing

import pytest

from lowtide.settings import MIB
from rigs.routed import Routed
from rigs.target import EVENTS, chunk
from rigs.waiting import until


def test_by_default_sixteen_bodies_of_8_mb_are_held_and_the_next_is_refused(shop, target):
    held = [shop.send("POST", "/held", body=bytes(8_000_000)) for _ in range(16)]
    until(lambda: len(target.seen) == 16)
    refused = shop.ask("POST", "/refused", b"Connection: close", body=bytes(8_000_000))
    assert (refused.status, refused.header("retry-after"), b"134,217,728" in refused.body) == (503, "1", True)
    assert shop.ask("POST", "/small", body=b"small").status == 200
    target.release.set()
    assert [sent.answer().status for sent in held] == [200] * 16
    assert (shop.metric("router", "router_held_bytes"), "/refused" in target.paths) == (0, False)


def test_an_upload_keeps_only_the_room_that_it_has_filled_and_only_while_it_lasts(shop):
    with ExitStack() as stack:
        for _ in range(20):
            stated = b"Transfer-Encoding: chunked"
            stack.enter_context(closing(shop.send("POST", "/", stated, body=b"7a1200\r\nhalf")))
        until(lambda: shop.metric("router", "router_held_bytes") == 20 * len(b"half"))
    until(lambda: shop.metric("router", "router_held_bytes") == 0)


@pytest.mark.parametrize("name", ["router", "consumer"])
def test_either_refuses_before_the_target_is_asked_and_counts_its_streams(fleet, engine, target, name):
    routed = Routed(fleet, engine, f"demo/small-{name}", [target.url], LOWTIDE_MAX_HELD_BYTES=16 * MIB).start(name)
    routed.settings = {}
    routed.start()
    with ExitStack() as stack:
        held = routed.send("POST", "/held", body=bytes(8 * MIB))
        until(lambda: target.seen)
        almost_the_rest = bytes(8 * MIB - 200_000)
        assert routed.ask("POST", "/fits", body=almost_the_rest).status == 200
        for _ in range(3):
            stream = stack.enter_context(closing(routed.send("GET", "/by-hand")))
            stack.enter_context(target.by_hand.get(timeout=30)).sendall(EVENTS)
            stream.begin()
        refused = routed.ask("POST", "/refused", body=almost_the_rest)
        assert (refused.status, refused.header("retry-after"), name.encode() in refused.body) == (503, "1", True)
        target.release.set()
        assert held.answer().status == 200
    assert (routed.ask("POST", "/", body=almost_the_rest).status, "/refused" in target.paths) == (200, False)
    for program in routed.programs.values():
        program.stop()


def test_a_post_that_has_run_gets_its_stream_though_uploads_have_filled_the_router(shop, target):
    with ExitStack() as stack:
        posts = [stack.enter_context(closing(shop.send("POST", "/by-hand"))) for _ in range(3)]
        sources = [stack.enter_context(target.by_hand.get(timeout=30)) for _ in posts]
        size = 8 * MIB - 5000
        for _ in range(16):
            stack.enter_context(closing(shop.send("POST", "/", b"Transfer-Encoding: chunked", body=chunk(bytes(size)))))
        until(lambda: shop.metric("router", "router_held_bytes") == 16 * size)
        for source in sources:
            source.sendall(EVENTS)
        assert [post.begin().status for post in posts] == [200] * 3
        assert shop.ask().status == 503
    until(lambda: shop.metric("router", "router_held_bytes") == 0)


def test_a_client_that_is_refused_before_it_sends_its_body_is_told_not_to_use_the_connection_again(shop):
    refused = shop.ask("POST", "/", b"Expect: 100-continue", b"Content-Length: %d" % (9 * MIB))
    assert (refused.status, refused.header("connection")) == (413, "close")
