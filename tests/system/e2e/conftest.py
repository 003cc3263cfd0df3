from contextlib import ExitStack

import pytest

from rigs.fleet import open_fleet

NO_CARBON_YET = "datetime,UNUSED\n2020-01-01T00:00:00Z,1\n2020-01-01T00:00:01Z,1\n"


@pytest.fixture(scope="module", params=["up", "apart"])
def shared_fleet(request):
    """`lowtide up`, and then three processes on real PostgreSQL, RabbitMQ and Redis."""
    with ExitStack() as stack:
        settings = {"LOWTIDE_CARBON": "carbon.csv"}
        if request.param == "apart":
            settings |= {
                "LOWTIDE_DATABASE_URL": stack.enter_context(request.getfixturevalue("postgres").fresh_database()),
                "LOWTIDE_AMQP_URL": stack.enter_context(request.getfixturevalue("rabbitmq").fresh_vhost()),
                "LOWTIDE_REDIS_URL": request.getfixturevalue("redis_server").empty_database(),
            }
        fleet = stack.enter_context(open_fleet(**settings))
        fleet.write("carbon.csv", NO_CARBON_YET)
        if request.param == "apart":
            fleet.define_service("hub").define_service("decision-engine").define_service("dispatcher", "--allow-local")
        else:
            fleet.define_up()
        yield fleet


@pytest.fixture
def fleet(shared_fleet):
    """Running, with no cluster and no live job. A test may stop its servers, and replace its `carbon.csv`."""
    shared_fleet.start().hub.clear()
    yield shared_fleet
    shared_fleet.print_logs()
