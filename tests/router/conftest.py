from contextlib import ExitStack, closing

import pytest

from rigs.fleet import LOWTIDE, Fleet
from rigs.processes import scratch_folder
from rigs.routed import Broker, Engine, Routed
from rigs.target import Target


@pytest.fixture(scope="module")
def urls(rabbitmq, redis_server):
    with rabbitmq.fresh_vhost() as amqp_url:
        yield amqp_url, redis_server.empty_database()


@pytest.fixture(scope="module")
def fleet(urls):
    with scratch_folder("routing") as folder, ExitStack() as stack:
        yield Fleet(folder, stack, LOWTIDE, LOWTIDE_AMQP_URL=urls[0], LOWTIDE_REDIS_URL=urls[1])


@pytest.fixture(scope="module")
def engine(urls):
    with closing(Engine(*urls)) as engine:
        yield engine


@pytest.fixture
def broker(rabbitmq, urls):
    return Broker(rabbitmq, urls[0])


@pytest.fixture(scope="module")
def lasting_target():
    with closing(Target()) as target:
        yield target


@pytest.fixture
def target(lasting_target):
    yield lasting_target
    lasting_target.reset()


@pytest.fixture(scope="module")
def lasting_shop(fleet, engine, lasting_target):
    return Routed(fleet, engine, "demo/shop", [lasting_target.url])


@pytest.fixture
def shop(lasting_shop, target):
    """A router and a consumer with the default settings, shared by a module's tests."""
    yield lasting_shop.start()
    for program in lasting_shop.programs.values():
        assert "Traceback" not in program.err, program.err
