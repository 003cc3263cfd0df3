"""Counting what was served: for the ledger, and for Prometheus under k8s-carbonrouter's names."""

import secrets
import time
from collections import defaultdict
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram

from lowtide.messages.traffic import RequestsServed, flavour_name
from lowtide.service.links import Links

REPORT_SECONDS = 0.5
REPEAT_SECONDS = 15
"""An unchanged report is sent again this often, in case the last was lost."""


def is_served(status: int) -> bool:
    """A 5xx gave the client no answer of any precision, so it moves no balance."""
    return status < 500


class CallTally:
    def __init__(self, service: str, links: Links, registry: CollectorRegistry) -> None:
        self._service, self._links, self._boot = service, links, secrets.token_hex(8)
        self._served: defaultdict[int, int] = defaultdict(int)
        self._longest_wait = 0.0
        self._reported, self._reported_at = dict[int, int](), 0.0
        # With `boot`, a restart begins new series, so a ledger that reads them cannot miss it between two scrapes.
        served = Counter(
            "router_http_requests",
            "Requests that the target answered; `boot` changes with each start",
            ["routed_service", "boot", "flavour", "status"],
            registry=registry,
        )
        messages = Counter("consumer_messages", "Calls taken, by outcome", ["flavour", "outcome"], registry=registry)
        self._seconds = Histogram("consumer_forward_seconds", "Time until the target answers", registry=registry)
        self._served_counter = cache(
            lambda percent, status: served.labels(service, self._boot, flavour_name(percent), status)
        )
        self._message_counter = cache(
            lambda percent, outcome: messages.labels(flavour_name(percent) if percent else "none", outcome)
        )

    def note_wait(self, seconds: float) -> None:
        self._longest_wait = max(self._longest_wait, seconds)

    def count_message(self, precision: int, outcome: str) -> None:
        self._message_counter(precision, outcome).inc()

    def count_answer(self, precision: int, status: int, seconds: float) -> None:
        if is_served(status):
            self._served[precision] += 1
        self._served_counter(precision, status).inc()
        self._seconds.observe(seconds)

    async def report(self) -> None:
        served, wait = dict(self._served), self._longest_wait
        if wait or served != self._reported or (served and time.monotonic() > self._reported_at + REPEAT_SECONDS):
            self._longest_wait = 0.0
            event = RequestsServed(
                service=self._service,
                boot=self._boot,
                by_precision=served,
                longest_wait_seconds=wait,
                at=self._links.clock(),
            )
            await self._links.bus.publish(event)
            self._reported, self._reported_at = served, time.monotonic()
