import re
import signal

import pytest
from fastapi.testclient import TestClient

from lowtide.errors import Refusal
from lowtide_cli.demo.target import target_app
from rigs.fleet import open_fleet
from rigs.ports import free_port
from rigs.waiting import until

NUMBERS = {"numbers": [1, 2, 3, 4, 5, 6, 7, 8]}
AVERAGES = {100: 4.5, 50: 4, 30: 3}


@pytest.mark.parametrize(("precision", "used"), [(100, 8), (50, 4), (30, 2)])
def test_the_target_does_less_work_at_a_lower_precision(precision, used):
    target = TestClient(target_app())
    answer = target.post("/avg", json=NUMBERS, headers={"x-carbonrouter": str(precision)}).json()
    assert answer == {"average": AVERAGES[precision], "precision": precision, "numbers_used": used}
    assert f'target_numbers_total{{precision="{precision}"}} {used}' in target.get("/metrics").text


def test_with_no_header_the_target_is_precise():
    assert TestClient(target_app()).post("/avg", json=[1, 2]).json()["average"] == 1.5


def test_a_fixed_flavour_ignores_the_header():
    answer = TestClient(target_app(30)).post("/avg", json=NUMBERS, headers={"x-carbonrouter": "100"}).json()
    assert answer["average"] == AVERAGES[30]


def test_the_target_cannot_be_fixed_to_a_flavour_that_it_lacks():
    with pytest.raises(Refusal, match=r"--precision.*100, 30, 50"):
        target_app(70)


@pytest.mark.parametrize(("body", "precision"), [("[]", "100"), ('["a"]', "100"), ("[1", "100"), ("[1]", "70")])
def test_the_target_refuses_what_it_cannot_average(body, precision):
    assert TestClient(target_app()).post("/avg", content=body, headers={"x-carbonrouter": precision}).status_code == 422


def test_the_demos_curl_line_reaches_the_target_and_the_ledger_and_its_host_is_marked_as_simulated():
    with open_fleet(LOWTIDE_EVALUATE_SECONDS=1, LOWTIDE_REDIS_URL=f"redis://127.0.0.1:{free_port()}") as fleet:
        [up] = fleet.define_up("--demo").start().servers["up"]
        assert "ignores LOWTIDE_REDIS_URL" in up.out + up.err
        url, body = until(lambda: re.search(r"curl (\S+) -d '(.+)'", up.out)).groups()
        replies = [fleet.http.post(url, content=body, headers={"x-carbonrouter": f"precision-{n}"}) for n in AVERAGES]
        assert [reply.json()["average"] for reply in replies] == list(AVERAGES.values())

        def schedule():
            url, token = f"{fleet.url('decision-engine')}/schedule/demo/average", f"Bearer {fleet.token}"
            return fleet.http.get(url, headers={"Authorization": token}).json()

        until(lambda: schedule().get("served") == {"requests": 3, "meanPrecision": pytest.approx(0.6)})
        assert schedule()["diagnostics"]["synthetic"]
        [host] = until(lambda: fleet.run("hosts", "--json").json()["hosts"])
        assert (host["name"], host["simulated"], len(host["vcpus"])) == ("demo-host", True, 12)
        assert fleet.stop("up", signal.SIGINT).code == 0
