"""A hub, an engine, a router and a consumer with their default limits, each under a cap on memory and on CPU time."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from lowtide.calls.limits import allow_many_connections
from rigs.fleet import LOWTIDE, Fleet, open_fleet
from rigs.hub import PATIENCE_SECONDS
from rigs.routed import Sent
from rigs.target import Target

MEMORY_MIB, CPU_SECONDS = 1024, 120
CAPPED = ("sh", "-c", f'ulimit -d {MEMORY_MIB << 10} && ulimit -t {CPU_SECONDS} && ulimit -Sn 1024 && exec "$@"', "sh")
SERVICE = "demo/limits"
MOST_WAITING = 10_000


@dataclass(frozen=True)
class Capped:
    fleet: Fleet
    target: Target

    @contextmanager
    def waiting_calls(self, count: int) -> Iterator[list[Sent]]:
        """With no consumer to take them. Each keeps a connection of its own."""
        self.fleet.stop("consumer")
        allow_many_connections()
        with ExitStack() as stack:
            yield [stack.enter_context(closing(self.call())) for _ in range(count)]

    def count_waiting(self) -> float:
        metrics = self.fleet.http.get(f"{self.fleet.url('router')}/metrics").text
        return float(re.findall(r"(?m)^router_calls_waiting (.+)", metrics)[0])

    def call(self) -> Sent:
        return Sent(self.fleet.ports["router-proxy"], "GET", "/", (), b"", timeout=PATIENCE_SECONDS)


@contextmanager
def open_capped(amqp_url: str) -> Iterator[Capped]:
    # OpenBLAS reserves memory for each of the machine's cores, which the cap would count.
    settings = {"LOWTIDE_AMQP_URL": amqp_url, "LOWTIDE_SLOT_SECONDS": None, "OPENBLAS_NUM_THREADS": 1}
    with closing(Target()) as target, open_fleet((*CAPPED, *LOWTIDE), **settings) as fleet:
        fleet.define_service("hub").define_service("decision-engine")
        fleet.define_service("router", "--service", SERVICE)
        fleet.define_service("consumer", "--service", SERVICE, "--target", target.url)
        yield Capped(fleet.start(), target)
