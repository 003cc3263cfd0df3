import shlex

import pytest

from rigs.hub import PATIENCE_SECONDS
from rigs.ports import free_port
from rigs.reader import CHECKOUT, open_reader
from rigs.waiting import until

PAGE = "docs/how-to/pinning.md"
ON_A_FAKE_HOST = """
import runpy
from lowtide_cpu_scheduler import bootstrap
from tests.cpu_scheduler.fakes import FakeHypervisor

bootstrap.Libvirt = lambda uri: FakeHypervisor(**{"db-1": 0.6, "web": 0.6})
runpy.run_module("lowtide_cli", run_name="__main__")
"""


@pytest.mark.slow
def test_a_dry_run_proposes_pins_off_the_reserved_cpu_and_leaves_the_database_alone():
    """The command is the real one, on a fake hypervisor. `make test-libvirt` runs it on real guests."""
    with open_reader(PAGE, PYTHONPATH=CHECKOUT, LOWTIDE_CYCLE_SECONDS=0.2) as reader:
        assert "db/1 (from 0)" in reader.run("Try it on a file").out

        fleet = reader.fleet
        port = fleet.ports["host"] = free_port()
        agent = f"python -c {shlex.quote(ON_A_FAKE_HOST)} serve cpu-scheduler --port {port}"
        reader.instead |= {"lowtide serve cpu-scheduler": agent, "http://127.0.0.1:8083": fleet.url("host")}
        fleet.servers["host"] = [reader.start("Run it on a host")]
        until(lambda: fleet.is_ready("host"), PATIENCE_SECONDS, "the agent to be ready")

        moves = until(lambda: reader.run("Run it on a host 2").json().get("proposed"), PATIENCE_SECONDS, "a proposal")
        assert [(move["vm"], move["pcpu"]) for move in moves] == [("web", 1)]
