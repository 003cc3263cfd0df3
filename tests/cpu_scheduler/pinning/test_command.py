import json

import pytest
from typer.testing import CliRunner

from lowtide.errors import Refusal
from lowtide_cli.main import app

PCPUS = [{"index": 0}, {"index": 1}]
VCPUS = [{"vm": vm, "index": 0, "load": 0.6, "pcpu": 0} for vm in ("db", "web")]


@pytest.fixture
def pin(tmp_path):
    def run(*options, trace=None, **host):
        (tmp_path / "host.json").write_text(json.dumps({"pcpus": PCPUS, "vcpus": VCPUS} | host))
        if trace is not None:
            (tmp_path / "loads.csv").write_text(trace)
            options = (*options, f"--trace={tmp_path / 'loads.csv'}")
        return CliRunner().invoke(app, ["pin", str(tmp_path / "host.json"), *options], catch_exceptions=False).stdout

    return run


def test_one_decision_pins_every_vcpu(pin):
    answer = json.loads(pin("--json"))
    assert (sorted(each["pcpu"] for each in answer["pins"]), answer["moves"]) == ([0, 1], 1)
    assert answer["solve_seconds"] > 0
    assert "Moves: 1 of 2 vCPUs. Hottest pCPU: 60%" in pin()
    assert json.loads(pin("--json", "--policy=threshold"))["moves"] == 1


@pytest.mark.parametrize(
    "trace",
    ["step,db,web\n1,0.6,0.6\n2,0.6,0.6\n", "step;web/0;db/0\n1;60;60\n2;60;60\n", "step,db,web\n1,0.6,0.6\n2,,0.6\n"],
)
def test_a_trace_is_judged_on_the_pins_chosen_before_each_step(pin, trace):
    answer = json.loads(pin("--json", trace=trace))
    assert (answer["moves"], answer["overloaded_percent"], answer["baseline"]["overloaded_percent"]) == (1, 25, 50)


def test_a_host_without_vcpus_gets_one_for_each_column(pin):
    assert json.loads(pin("--json", vcpus=[], trace="step,a,b,c\n1,60,60,60\n"))["overloaded_percent"] == 50


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"pcpus": []}, "pcpus"),
        ({"pcpus": PCPUS * 2}, "pCPU 0 twice"),
        ({"pcpus": [{"index": 0, "reserved": True}]}, "only reserved"),
        ({"pcpus": [{"index": 10**30}]}, "index"),
        ({"vcpus": [VCPUS[0] | {"load": 60}]}, "load"),
        ({"trace": "step,db\n1,0.5\n"}, "web"),
        ({"trace": "step,db,web\n"}, "loads.csv"),
        ({"trace": "step,db,web\n1,50,150\n"}, "from 0 to 100"),
        ({"trace": "step,db,web\n1,0.5,\n"}, "web"),
    ],
)
def test_bad_input_is_refused_with_its_cause(pin, given, message):
    with pytest.raises(Refusal, match=message):
        pin(**given)
