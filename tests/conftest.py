"""Fixtures for real servers. Each starts when a test first asks for it, and fails the run if it cannot."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import hypothesis
import pytest

from rigs.control_plane import ControlPlane
from rigs.kubernetes import ControlPlanes, running_control_planes
from rigs.node import running_node
from rigs.postgres import Postgres
from rigs.processes import scratch_folder
from rigs.rabbitmq import RabbitMQ, running_rabbitmq
from rigs.redis import Redis

pytest_plugins = ["rigs.running.economies", "rigs.running.sharing_out"]

# Seeded, and with no time limit on an example. `--hypothesis-profile default` draws new examples.
hypothesis.settings.load_profile("ci")

# Under `nohup` or `&`, the programs that tests send these to would ignore them too. A handler is not inherited.
for ignored in (signal.SIGHUP, signal.SIGINT):
    if signal.getsignal(ignored) is signal.SIG_IGN:
        signal.signal(ignored, lambda *_: None)


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    with scratch_folder("postgres") as folder, Postgres(folder) as server:
        yield server


@pytest.fixture
def postgres_url(postgres: Postgres) -> Iterator[str]:
    with postgres.fresh_database() as url:
        yield url


@pytest.fixture(scope="session")
def redis_server() -> Iterator[Redis]:
    with scratch_folder("redis") as folder, Redis(folder) as server:
        yield server


@pytest.fixture
def redis_url(redis_server: Redis) -> str:
    return redis_server.empty_database()


@pytest.fixture(scope="session")
def rabbitmq() -> Iterator[RabbitMQ]:
    with scratch_folder("rabbitmq") as folder, running_rabbitmq(folder) as server:
        yield server


@pytest.fixture
def amqp_url(rabbitmq: RabbitMQ) -> Iterator[str]:
    with rabbitmq.fresh_vhost() as url:
        yield url


@pytest.fixture(scope="session")
def control_planes() -> Iterator[ControlPlanes]:
    with scratch_folder("kubernetes") as folder, running_control_planes(folder, "c1", "c2") as planes:
        yield planes


@pytest.fixture
def kube_namespace(control_planes: ControlPlanes) -> Iterator[str]:
    name = f"test-{uuid4().hex[:8]}"
    with ExitStack() as stack:
        for plane in control_planes.values():
            plane.add_namespace(name)
            stack.enter_context(plane.tidied_afterwards())
        yield name


@pytest.fixture(scope="session")
def real_node() -> Iterator[ControlPlane]:
    with running_node() as plane:
        yield plane


@pytest.fixture(scope="session")
def test_data() -> Path:
    if not (folder := os.environ.get("LOWTIDE_TEST_DATA")):
        pytest.skip("needs real carbon and workload data: set LOWTIDE_TEST_DATA to its folder")
    return Path(folder).resolve(strict=True)
