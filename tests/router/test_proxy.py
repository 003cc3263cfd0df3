"""What the client sent is what the target gets, and the other way round."""

import gzip
import random
from contextlib import closing, suppress
from unittest.mock import ANY

import pytest

from lowtide.settings import MIB
from rigs.target import Target, response

OURS = (b"host", b"x-forwarded-host", b"x-forwarded-for", b"via", b"x-carbonrouter")


def theirs(seen):
    return [header for header in seen.headers if header[0] not in OURS]


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "PROPFIND", "QUERY"])
def test_every_method_arrives_with_its_body(shop, target, method):
    assert shop.ask(method, body=b"\x00\xff\r\n").body == b"ok"
    assert [(seen.method, seen.body) for seen in target.seen] == [(method, b"\x00\xff\r\n")]


def test_paths_and_queries_arrive_raw(shop, target):
    paths = ["//x", "/a%2Fb%2f", "/a/../b/./", "/%zz%ff", "/a;b?x=1&x=2&y=%20+%26&z", "/?a?b", "/metrics", "/a?"]
    assert {shop.ask("GET", path).status for path in paths} == {200}
    assert shop.ask("OPTIONS", "*").status == 200
    assert target.paths == [*paths, "*"]


def test_no_request_can_choose_another_host(shop, target):
    with closing(Target()) as other:
        host = other.url.removeprefix("http://")
        for path in (f"{other.url}/x?y", other.url, f"//{host}/x", f"/@{host}/x", f"/\\{host}/x"):
            assert shop.ask("GET", path, f"Host: {host}".encode(), f"X-Forwarded-Host: {host}".encode()).status == 200
        assert shop.ask("CONNECT", host).status == 400
        target.answers = [response(307, f"Location: {other.url}/x".encode())]
        redirect = shop.ask()
        assert (redirect.status, redirect.header("location")) == (307, f"{other.url}/x")
        assert other.seen == []
    assert target.paths == ["/x?y", "/", f"//{host}/x", f"/@{host}/x", f"/\\{host}/x", "/"]
    hosts = {value.decode() for seen in target.seen for name, value in seen.headers if name == b"host"}
    assert hosts == {target.url.removeprefix("http://")}


def test_headers_keep_their_order_repeats_and_bytes(shop, target):
    sent = [(b"x-a", b"1"), (b"cookie", b"a=1; b=2"), (b"x-a", b"caf\xe9 \xff"), (b"x-b", "é".encode()), (b"x-c", b"")]
    target.answers = [response(200, b"Set-Cookie: a=1", b"X-Name: caf\xe9", b"Set-Cookie: b=2, c")]
    answer = shop.ask("GET", "/", *map(b": ".join, sent))
    assert theirs(target.seen[0]) == sent
    assert answer.headers == [
        ("set-cookie", "a=1"),
        ("x-name", "caf\xe9"),
        ("set-cookie", "b=2, c"),
        ("content-length", "0"),
        ("via", "1.1 lowtide"),
        ("x-carbonrouter", "precision-100"),
    ]
    shop.ask()
    assert theirs(target.seen[1]) == [], "one client's cookies are not the next one's"


def test_the_target_is_told_who_asked_for_what(shop, target):
    shop.ask("GET", "/", b"X-Forwarded-For: 192.0.2.7")
    headers = target.seen[0].headers
    assert [value for name, value in headers if name == b"x-forwarded-for"] == [b"192.0.2.7", b"127.0.0.1"]
    assert (b"x-forwarded-host", b"shop.test") in headers


def test_what_an_ingress_said_is_kept(shop, target):
    shop.ask("GET", "/", b"X-Forwarded-Host: www.shop.test", b"X-Forwarded-Proto: https", b"Via: 2 ingress")
    assert [header for header in target.seen[0].headers if header[0].startswith((b"x-forwarded", b"via"))] == [
        (b"x-forwarded-host", b"www.shop.test"),
        (b"x-forwarded-proto", b"https"),
        (b"via", b"2 ingress"),
        (b"x-forwarded-for", b"127.0.0.1"),
        (b"via", b"1.1 lowtide"),
    ]


def test_hop_by_hop_headers_are_dropped_both_ways(shop, target):
    hops = b"Connection: keep-alive, X-Hop", b"X-Hop: 1", b"Keep-Alive: timeout=9", b"TE: trailers", b"X-Kept: 1"
    target.answers = [response(200, *hops, b"Proxy-Authenticate: Basic")]
    answer = shop.ask("GET", "/", *hops, b"Proxy-Authorization: Basic eDp5")
    assert theirs(target.seen[0]) == [(b"x-kept", b"1")]
    assert [name for name, _ in answer.headers] == ["x-kept", "content-length", "via", "x-carbonrouter"]


def test_an_offer_to_upgrade_is_declined_and_the_body_kept(shop, target):
    assert shop.ask("POST", "/", b"Connection: Upgrade", b"Upgrade: h2c", body=b"order").status == 200
    assert (theirs(target.seen[0]), target.seen[0].body) == ([(b"content-length", b"5")], b"order")


@pytest.mark.parametrize("size", [1000, 5 * MIB])
def test_compressed_bodies_are_left_alone(shop, target, size):
    packed = gzip.compress(random.randbytes(size), 1)
    target.answers = [response(200, b"Content-Encoding: gzip", body=packed)]
    answer = shop.ask("POST", "/", b"Content-Encoding: gzip", body=packed)
    assert answer.header("content-encoding") == "gzip"
    assert {answer.body, target.seen[0].body} == {packed}


def test_a_chunked_request_arrives_whole(shop, target):
    shop.ask("POST", "/", b"Transfer-Encoding: chunked", body=b"2\r\nab\r\n1\r\nc\r\n0\r\nX-Late: 1\r\n\r\n")
    assert (theirs(target.seen[0]), target.seen[0].body) == ([(b"content-length", b"3")], b"abc")


@pytest.mark.parametrize(
    ("method", "raw", "expected"),
    [
        ("HEAD", b"200 OK\r\nContent-Length: 70\r\n\r\n", (200, "70", b"")),
        ("DELETE", b"204 No Content\r\n\r\n", (204, None, b"")),
        ("GET", b"304 Not Modified\r\nContent-Length: 70\r\n\r\n", (304, None, b"")),
        ("GET", b"200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n", (200, "3", b"abc")),
        ("GET", b"200 OK\r\nConnection: close\r\n\r\nabc", (200, ANY, b"abc")),
        ("GET", b"103 Early Hints\r\nLink: </a>\r\n\r\n" + response(201, body=b"abc"), (201, "3", b"abc")),
        ("GET", b"503 Busy\r\nContent-Length: 3\r\n\r\nabc", (503, "3", b"abc")),
    ],
)
def test_every_shape_of_reply_is_passed_on(shop, target, method, raw, expected):
    target.answers = [b"HTTP/1.1 " + raw]
    answer = shop.ask(method)
    assert (answer.status, answer.header("content-length"), answer.body) == expected
    assert shop.ask("POST").body == b"ok"


def test_endless_headers_never_reach_the_broker(shop, target):
    with suppress(ConnectionError):  # the router may hang up before all is written
        assert shop.ask("GET", "/endless", b"X-Long: " + b"a" * MIB).status == 400
    shop.ask()
    assert target.paths == ["/"]


def test_requests_over_the_limit_are_refused_by_name(shop, target):
    stated = shop.ask("POST", "/", b"Content-Length: %d" % (8 * MIB + 1))
    chunk = b"%x\r\n%b\r\n0\r\n\r\n" % (8 * MIB + 1, bytes(8 * MIB + 1))
    unstated = shop.ask("POST", "/", b"Transfer-Encoding: chunked", body=chunk)
    assert target.seen == []
    assert [(answer.status, b"8,388,608" in answer.body) for answer in (stated, unstated)] == [(413, True)] * 2


def test_a_client_that_sends_all_before_it_reads_still_sees_its_refusal(shop):
    assert shop.ask("POST", "/", b"Connection: close", body=bytes(30 * MIB)).status == 413
