"""Redis, and an empty database for each test."""

import itertools
from pathlib import Path

import redis

from tests.rigs.conda import conda_bin
from tests.rigs.containers import Container, docker_answers
from tests.rigs.ports import LOOPBACK, free_port
from tests.rigs.processes import Process
from tests.rigs.server import Server

PACKAGES = ("redis-server=8",)
IMAGE = "redis:8"
SETTINGS = ("--appendonly", "yes")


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
