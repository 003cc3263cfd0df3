"""Targets that speak TLS."""

import random
import ssl
from contextlib import closing
from http.client import IncompleteRead

import pytest

from lowtide.settings import MIB
from rigs.certificates import write_with_authority
from rigs.routed import Routed
from rigs.target import EVENTS, Target, chunk, response

CLOSING_EVENTS = EVENTS.replace(b"Content-Type", b"Connection: close\r\nContent-Type")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    write_with_authority(*(files := [folder / name for name in ("certificate", "key", "authority")]))
    return files


@pytest.fixture(scope="module")
def lasting_target(files):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*files[:2])
    with closing(Target(tls)) as target:
        yield target


@pytest.fixture(scope="module")
def lasting_shop(fleet, engine, lasting_target, files):
    targets = [lasting_target.url, f"50=https://localhost:{lasting_target.port}"]
    return Routed(fleet, engine, "demo/shop", targets, SSL_CERT_FILE=files[2])


def test_requests_and_replies_pass_whole(shop, target):
    bodies = [b"", b"small", random.Random(1).randbytes(3 * MIB)]
    assert [shop.ask("POST", body=body).body for body in bodies] == [b"ok"] * 3
    assert [seen.body for seen in target.seen] == bodies


@pytest.mark.parametrize("framing", ["stated", "chunked", "closed"])
def test_a_stream_arrives_whole_though_its_target_closed_long_before_it_was_read(shop, target, framing):
    body = random.Random(1).randbytes(MIB)
    target.answers = [
        {
            "stated": response(200, b"Connection: close", body=body),
            "chunked": CLOSING_EVENTS + chunk(body) + chunk(b""),
            "closed": b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + body,
        }[framing]
    ]
    received = shop.ask("POST").body
    assert (len(received), received == body) == (len(body), True)


def test_a_stream_that_breaks_off_is_seen_to(shop, target):
    target.answers = [CLOSING_EVENTS + chunk(bytes(MIB))]
    with pytest.raises(IncompleteRead):
        shop.ask("POST")


def test_a_certificate_for_another_name_gives_502_and_nothing_is_sent(shop, target):
    answer = shop.ask("POST", "/", b"x-carbonrouter: 50")
    assert (answer.status, b"mismatch" in answer.body, target.seen) == (502, True, [])
