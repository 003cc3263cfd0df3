"""Proxies that the environment names."""

import os
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import httpx
import pytest

from lowtide.client import Client
from lowtide.proxies import ProxyingTransport, proxy_for
from rigs.fleet import open_fleet
from rigs.ports import LOOPBACK, free_port

NO_PROXY = "fd00::/8, 10.0.0.0/8,192.0.2.7,[2001:db8::1]:8443,.svc,corp.test,*.wild.test,api.test:8080,https://tls.test"


@pytest.fixture(autouse=True)
def _no_proxy_of_the_machine(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", NO_PROXY)


@pytest.fixture
def asked_of_proxy(monkeypatch):
    """It answers for itself, and passes nothing on."""
    asked = []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(204)
            self.end_headers()

    with HTTPServer((LOOPBACK, 0), Proxy) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HTTP_PROXY", f"http://{LOOPBACK}:{server.server_port}")
        yield asked
        server.shutdown()


@pytest.mark.parametrize(
    ("direct", "proxied"),
    [
        ("http://[fd12::5]:8080", "http://[fe12::5]:8080"),
        ("https://10.96.0.1", "https://11.96.0.1"),
        ("http://192.0.2.7", "http://192.0.2.70"),
        ("https://[2001:db8::1]:8443", "https://[2001:db8::1]"),
        ("http://hub.lowtide.svc", "http://svc"),
        ("http://CORP.test", "http://notcorp.test"),
        ("http://a.corp.test", "http://corp.test.example"),
        ("http://a.wild.test", "http://wild.test"),
        ("http://api.test:8080", "http://api.test"),
        ("https://tls.test", "http://tls.test"),
        ("http://127.0.0.2", "http://localhost.test"),
    ],
)
def test_no_proxy_covers_ranges_addresses_and_domains(monkeypatch, direct, proxied):
    monkeypatch.setenv("ALL_PROXY", "proxy.test:3128")
    assert (proxy_for(direct), proxy_for(proxied)) == (None, "http://proxy.test:3128")


def test_the_command_goes_through_the_proxy_but_for_a_range(asked_of_proxy, monkeypatch):
    dialled, connect = [], socket.create_connection

    def only_to_loopback(address, *more, **options):
        dialled.append(address[0])
        if address[0] != LOOPBACK:
            raise ConnectionRefusedError
        return connect(address, *more, **options)

    monkeypatch.setattr(socket, "create_connection", only_to_loopback)
    Client("http://hub.test", "").fetch("/healthz")
    for host in ("10.1.2.3", "[fd00::1]"):
        with pytest.raises(httpx.ConnectError):
            Client(f"http://{host}", "").fetch("/healthz")
    assert (asked_of_proxy, dialled) == (["http://hub.test/healthz"], [LOOPBACK, "10.1.2.3", "fd00::1"])


async def test_a_client_of_several_hosts_chooses_for_each(asked_of_proxy):
    async with httpx.AsyncClient(transport=ProxyingTransport()) as client:
        await client.get("http://carbon.test/now")
        with pytest.raises(httpx.ConnectError):
            await client.get(f"http://{LOOPBACK}:{free_port()}")
    assert asked_of_proxy == ["http://carbon.test/now"]


@pytest.mark.slow
def test_up_starts_with_a_range_of_ipv6_in_no_proxy():
    with open_fleet(NO_PROXY="fd00::/8", LOWTIDE_PROMETHEUS_URL=f"http://{LOOPBACK}:{free_port()}") as fleet:
        fleet.define_up().start()
        assert "Traceback" not in fleet.servers["up"][-1].err
        fleet.run("jobs")
