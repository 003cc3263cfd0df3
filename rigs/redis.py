"""Redis, and an empty database for each test."""

import itertools
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import redis

from rigs.conda import conda_bin
from rigs.containers import Container, docker_answers
from rigs.ports import LOOPBACK, free_port, is_listening
from rigs.processes import Process
from rigs.server import Server
from rigs.waiting import until

PACKAGES = ("redis-server=8",)
IMAGE = "redis:8"
# While an fsync waits for a busy disk, Redis answers nobody.
SETTINGS = ("--appendonly", "yes", "--appendfsync", "no")


class Redis(Server):
    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        # In turn, so that a late write from one test does not land in the next.
        self._databases = itertools.cycle(range(16))
        super().__init__(_container(self.port) if docker_answers() else _process(self.port, folder), self._answers)

    def empty_database(self) -> str:
        """The URL of an empty database."""
        url = self._url(next(self._databases))
        self.start()
        with redis.Redis.from_url(url) as client:
            client.flushdb()
        return url

    def _url(self, database: int) -> str:
        return f"redis://{LOOPBACK}:{self.port}/{database}"

    def _answers(self) -> bool:
        try:
            with redis.Redis.from_url(self._url(0)) as client:
                return client.ping()
        except redis.RedisError:
            return False


def _container(port: int) -> Container:
    return Container(IMAGE, {6379: port}, command=" ".join(SETTINGS))


def _process(port: int, folder: Path) -> Process:
    command = [conda_bin(*PACKAGES) / "redis-server", "--bind", LOOPBACK, "--port", str(port), *SETTINGS]
    return Process("redis", command, folder)


@contextmanager
def running_cluster(folder: Path, shards: int) -> Iterator[list[str]]:
    """The URL of each node of a Redis Cluster."""
    programs, ports = conda_bin(*PACKAGES), [free_port() for _ in range(shards)]

    def is_whole(port):
        with redis.Redis(LOOPBACK, port) as client:
            return client.cluster("info")["cluster_state"] == "ok"

    with ExitStack() as stack:
        for port in ports:
            settings = f"--bind {LOOPBACK} --port {port} --cluster-port {free_port()} --cluster-config-file {port}.conf"
            command = [programs / "redis-server", *settings.split(), "--cluster-enabled", "yes"]
            stack.enter_context(Server(Process(f"redis-{port}", command, folder), partial(is_listening, port)))
        nodes = [f"{LOOPBACK}:{port}" for port in ports]
        create = [programs / "redis-cli", "--cluster", "create", *nodes, "--cluster-yes"]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, timeout=120)
        until(lambda: all(map(is_whole, ports)))
        yield [f"redis://{node}" for node in nodes]
