"""One router and one consumer beside the textbook proxy, on the same RabbitMQ and target, with the ledger on.

python -m benchmarks.router           throughput, and memory over a long run
python -m benchmarks.router swaps     what each of the request path's own parts buys over a library

It needs wrk, and each takes two or three minutes. Everything is on loopback.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.library_swaps import SWAPS
from rigs.ports import free_port
from rigs.processes import scratch_folder
from rigs.rabbitmq import running_rabbitmq
from rigs.waiting import until

TEXTBOOK = str(Path(__file__).with_name("textbook_proxy.py"))
TOKEN = "a-token-for-this-run"
CONFIG = {
    "scheduler": {"carbonTarget": "DEMO-SOLAR"},
    "flavours": [{"precision": each, "carbonIntensity": energy} for each, energy in ((100, 1), (50, 0.6), (30, 0.3))],
}
SECONDS, LONG_RUN_REQUESTS, MOST_ROUNDS = 10, 200_000, 30
SWAP_ROUNDS, SWAP_SECONDS = 3, 4


@dataclass(frozen=True)
class Load:
    requests: int
    per_second: float
    median_ms: float
    errors: int


def wrk(url: str, connections: int, seconds: int) -> Load:
    command = ["wrk", "--threads=1", f"--connections={connections}", f"--duration={seconds}s", "--latency", url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    [(median, unit)] = re.findall(r"50%\s+([\d.]+)(us|ms|s)", report)
    trouble = " ".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", report))
    return Load(
        requests=int(re.findall(r"(\d+) requests in", report)[0]),
        per_second=float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0]),
        median_ms=float(median) * {"us": 0.001, "ms": 1, "s": 1000}[unit],
        errors=sum(map(int, re.findall(r"\d+", trouble))),
    )


@contextmanager
def started(*arguments: object, env: dict[str, str] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([sys.executable, *map(str, arguments)], env=env) as process:
        try:
            yield process
        finally:
            process.terminate()


def answers(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=2).status_code == 200
    return False


def resident_mib(process: subprocess.Popen[bytes], kind: str = "VmRSS") -> float:
    return int(re.findall(rf"{kind}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) / 1024


def measure(name: str, url: str) -> tuple[Load, Load]:
    wrk(url, 64, 2)
    busy, alone = wrk(url, 64, SECONDS), wrk(url, 1, SECONDS // 2)
    print(f"| {name} | {busy.per_second:,.0f} | {alone.median_ms:.2f} | {busy.errors + alone.errors} |", flush=True)
    return busy, alone


@contextmanager
def textbook(amqp_url: str, target: str) -> Iterator[str]:
    port = free_port()
    with started(TEXTBOOK, "consumer", amqp_url, target), started(TEXTBOOK, "router", amqp_url, port):
        until(lambda: answers(f"http://127.0.0.1:{port}/"), timeout=60)
        yield f"http://127.0.0.1:{port}/"


@dataclass(frozen=True)
class Routed:
    url: str
    router: subprocess.Popen[bytes]
    consumer: subprocess.Popen[bytes]
    charged: Callable[[], int]


@dataclass(frozen=True)
class Bench:
    amqp_url: str
    env: dict[str, str]
    engine: httpx.Client

    @contextmanager
    def routed(self, name: str, target: str, *program: str) -> Iterator[Routed]:
        serve, service, port = ("-m", *(program or ["lowtide_cli"]), "serve"), f"bench/{name}", free_port()
        of_consumer = "consumer", "--service", service, "--target", target, "--port", free_port()
        of_router = "router", "--service", service, "--port", port, "--metrics-port", free_port()
        url, schedule = f"http://127.0.0.1:{port}/", f"{self.engine.base_url}/schedule/{service}"
        with (
            started(*serve, *of_consumer, env=self.env) as consumer,
            started(*serve, *of_router, env=self.env) as router,
        ):
            until(lambda: answers(url), timeout=90)
            self.engine.put(f"/config/{service}", json=CONFIG).raise_for_status()
            until(lambda: answers(schedule))
            yield Routed(url, router, consumer, lambda: self.engine.get(schedule).json()["served"]["requests"])


@contextmanager
def bench() -> Iterator[Bench]:
    """RabbitMQ and the decision engine."""
    with ExitStack() as stack:
        enter, port = stack.enter_context, free_port()
        amqp_url = enter(enter(running_rabbitmq(enter(scratch_folder("rabbitmq")))).fresh_vhost())
        folder, url = enter(scratch_folder("engine")), f"http://127.0.0.1:{port}"
        settings = {
            "AMQP_URL": amqp_url,
            "TOKEN": TOKEN,
            "DATA_DIR": folder,
            "EVALUATE_SECONDS": 5,
            "LOG_LEVEL": "error",
        }
        env = {"PATH": os.environ["PATH"]} | {f"LOWTIDE_{name}": str(value) for name, value in settings.items()}
        enter(started("-m", "lowtide_cli", "serve", "decision-engine", "--port", port, env=env))
        until(lambda: answers(f"{url}/readyz"), timeout=90)
        yield Bench(amqp_url, env, enter(httpx.Client(base_url=url, headers={"Authorization": f"Bearer {TOKEN}"})))


def throughput(on: Bench, target: str) -> None:
    print("| Proxy | Requests a second, 64 connections | Median ms, 1 connection | Errors |")
    print("| --- | ---: | ---: | ---: |")
    with textbook(on.amqp_url, target) as url:
        baseline, _ = measure("Textbook", url)
    with on.routed("echo", target) as routed:
        busy, _ = measure("Lowtide", routed.url)
        print(f"\nLowtide carries {busy.per_second / baseline.per_second:.1f} times as many.")
        before, loads = (resident_mib(routed.router), resident_mib(routed.consumer)), list[Load]()
        while sum(load.requests for load in loads) < LONG_RUN_REQUESTS and len(loads) < MOST_ROUNDS:
            loads.append(wrk(routed.url, 64, SECONDS))
        print(
            f"Over {sum(load.requests for load in loads):,} more requests, with {sum(load.errors for load in loads)} "
            f"errors, the router went from {before[0]:.1f} to {resident_mib(routed.router):.1f} MiB, and the consumer "
            f"from {before[1]:.1f} to {resident_mib(routed.consumer):.1f}. The ledger had by then been charged for "
            f"{routed.charged():,}."
        )


def swaps(on: Bench, target: str) -> None:
    """They take turns, so that a change in the machine's speed falls on all alike."""
    with ExitStack() as stack:
        urls = {"textbook": stack.enter_context(textbook(on.amqp_url, target))}
        for number, swap in enumerate(SWAPS):
            urls[swap] = stack.enter_context(on.routed(f"swap-{number}", target, "benchmarks.library_swaps", swap)).url
        rounds = [
            {name: wrk(url, 64, SECONDS if name == "textbook" else SWAP_SECONDS) for name, url in urls.items()}
            for _ in range(SWAP_ROUNDS)
        ]
    print("| Swapped in | Requests a second | Times the textbook | Least and most | Errors |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name in urls:
        ratios = [each[name].per_second / each["textbook"].per_second for each in rounds]
        print(
            f"| {name} | {statistics.median(each[name].per_second for each in rounds):,.0f} | "
            f"{statistics.median(ratios):.1f} | {min(ratios):.1f} to {max(ratios):.1f} | "
            f"{sum(each[name].errors for each in rounds)} |"
        )


def main() -> None:
    if not shutil.which("wrk"):
        sys.exit("This needs wrk. On Debian or Ubuntu: apt-get install wrk")
    port = free_port()
    with bench() as on, started(TEXTBOOK, "target", port):
        (swaps if sys.argv[1:] == ["swaps"] else throughput)(on, f"http://127.0.0.1:{port}")


if __name__ == "__main__":
    main()
