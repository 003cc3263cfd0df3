import pytest

from rigs.fleet import open_fleet
from tests.hub.makers import STATED


@pytest.fixture(scope="module")
def shared_up():
    with open_fleet() as fleet:
        yield fleet.define_up().start()


@pytest.fixture
def up(shared_up):
    """A running `lowtide up` with the local clusters `clean` and `dirty`, and no live job."""
    shared_up.hub.clear()
    shared_up.hub.add_cluster("clean", carbon_intensity=100, **STATED)
    shared_up.hub.add_cluster("dirty", carbon_intensity=500, **STATED)
    yield shared_up
    shared_up.print_logs()


@pytest.fixture
def alone():
    """The command with no server. Its LOWTIDE_URL is a port that is kept free."""
    with open_fleet() as fleet:
        yield fleet
