import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from lowtide.carbon import Kind
from lowtide.clock import utc_now
from lowtide.errors import Unavailable
from lowtide.figures import stamp
from lowtide_cli.waiting.choice import WaitTerms, choose
from lowtide_cli.waiting.clock import ForwardClock
from lowtide_cli.waiting.holding import Waiter
from lowtide_decision_engine.carbon.curve import Curve, Origin
from rigs.carbon_services.neso import Neso
from rigs.hub import PATIENCE_SECONDS
from rigs.waiting import until

HOUR, MINUTE = timedelta(hours=1), timedelta(minutes=1)
NOON = datetime(2030, 1, 31, 12, tzinfo=UTC)
TERMS = WaitTerms("GB", HOUR, NOON + 4 * HOUR, 5 * MINUTE, 10 * MINUTE, 24 * HOUR, wait_percent_per_hour=0.1)
WAIT = ("wait", "--zone", "GB", "--runtime", "30m", "--deadline", "8h", "--json")


def hourly(*values, start=NOON):
    return Curve("test", start, HOUR, np.array(values, float))


class Machine:
    """Time passes only while the wait naps, and each nap is a minute."""

    def __init__(self, source):
        self.wall, self.uptime, self._source = NOON, timedelta(), source
        self.clock = ForwardClock(lambda: self.wall, lambda: self.uptime.total_seconds())

    def pass_time(self, length):
        self.wall, self.uptime = self.wall + length, self.uptime + length

    def wait(self, stale_after=24 * HOUR):
        hold = Waiter(TERMS, self.clock, self._nap, 2 * MINUTE, stale_after)
        return hold.until_due(hold.first_choice(), lambda _: None, lambda _: None)

    def _nap(self, _):
        self.pass_time(MINUTE)
        return self._source(self)


def carbon_file(fleet, clean_from):
    first = utc_now().replace(microsecond=0) - MINUTE
    times = (first + timedelta(seconds=second) for second in range(900))
    rows = (f"{stamp(time)},{100 if time >= clean_from else 400}" for time in times)
    return fleet.write("carbon.csv", "\n".join(["datetime,GB", *rows]))


@pytest.mark.parametrize(
    ("values", "minutes"),
    [
        pytest.param((400, 300, 100, 200), 120, id="the cleanest hour"),
        pytest.param((400, 300, 200, 100), 170, id="less the margin"),
        pytest.param((400, 400, 399.5, 400), 0, id="not for a trifle"),
        pytest.param((400, np.nan, np.nan), 0, id="not for unknown time"),
        pytest.param((400, np.nan, 300), 120, id="but across it"),
    ],
)
def test_work_waits_for_the_cleanest_known_start_that_is_worth_it(values, minutes):
    assert choose(hourly(*values), TERMS, NOON).start == NOON + minutes * MINUTE


def test_the_time_that_later_steps_need_is_not_waited_away():
    assert choose(hourly(400, 300, 200, 100), replace(TERMS, later_steps=HOUR), NOON).start == NOON + 110 * MINUTE


def test_no_saving_is_claimed_against_unknown_time():
    choice = choose(hourly(np.nan, 400, 100, 400), TERMS, NOON)

    assert (choice.intensity, choice.saving_percent) == (100, None)


@pytest.mark.parametrize(
    "filled",
    [
        pytest.param({"replaced": np.array([0])}, id="a replaced present"),
        pytest.param({"origins": np.array([Origin.OWN_FORECAST, 0, 0, 0], np.int8)}, id="a guessed present"),
        pytest.param({"replaced": np.array([2])}, id="a replaced run"),
    ],
)
def test_no_saving_is_claimed_on_a_filled_value(filled):
    choice = choose(replace(hourly(400, 400, 100, 400), **filled), TERMS, NOON)

    assert (choice.intensity, choice.saving_percent) == (100, None)


@pytest.mark.parametrize(("signal", "percent"), [("average", 75), ("marginal", None)])
def test_no_saving_is_claimed_across_a_change_from_one_kind_of_source_to_the_other(signal, percent):
    later = hourly(400, 400, 100, 400)
    first = replace(later, kind=Kind(signal=signal))

    assert Machine(lambda machine: first if machine.uptime < HOUR else later).wait().saving_percent == percent


def test_the_history_of_a_failed_source_holds_nothing():
    assert choose(replace(hourly(400, 100), fallback="own-forecast"), TERMS, NOON).start == NOON


def test_a_forecast_that_keeps_receding_cannot_hold_work_past_its_latest_start():
    machine = Machine(lambda machine: hourly(400, 100, 100, start=machine.wall - 30 * MINUTE))

    machine.wait()

    assert NOON + machine.uptime == TERMS.latest_start


@pytest.mark.parametrize(("stepped", "suspended", "minutes"), [(-5, 0, 120), (1, 0, 60), (0, 1, 120)])
def test_neither_a_stepped_clock_nor_a_suspension_prolongs_the_wait(stepped, suspended, minutes):
    def source(machine):
        if machine.uptime == 10 * MINUTE:
            machine.wall += stepped * HOUR
            machine.pass_time(suspended * HOUR)
        return hourly(400, 400, 100, 400) if machine.uptime == MINUTE else None

    machine = Machine(source)
    machine.wait()

    assert machine.uptime == minutes * MINUTE


@pytest.mark.parametrize(("stale_after", "minutes"), [(3 * HOUR, 120), (HOUR, 61)])
def test_a_plan_outlives_its_source_until_it_is_stale(stale_after, minutes):
    machine = Machine(lambda machine: hourly(400, 400, 100) if machine.uptime == MINUTE else Unavailable("down"))

    machine.wait(stale_after)

    assert machine.uptime == minutes * MINUTE


def test_a_dry_run_on_the_services_loads_no_solver_and_leaves_nothing_behind(alone):
    clean = utc_now().replace(minute=0, second=0, microsecond=0) + 3 * HOUR
    with Neso(lambda _, moment: 100 if moment >= clean else 400) as neso:
        outcome = alone.run(*WAIT, "--dry-run", LOWTIDE_NESO_URL=neso.url, PYTHONPROFILEIMPORTTIME=1)

    result = outcome.json()
    assert (result["start"], result["expected_saving_percent"], result["source"]) == (stamp(clean), 75, "neso")
    assert [name for name in ("numba", "ortools", "scipy", "sqlalchemy") if name in outcome.err] == []
    assert not alone.data_dir.exists()


@pytest.mark.slow
def test_it_goes_on_when_a_changed_file_brings_the_clean_time_forward(alone):
    path = carbon_file(alone, utc_now() + 5 * MINUTE)
    waiting = alone.spawn("wait", "--zone", "gb", "--runtime", "5s", "--deadline", "10m", "--carbon", path, "--json")
    until(lambda: "going on at" in waiting.err, PATIENCE_SECONDS)

    clean = utc_now().replace(microsecond=0) + timedelta(seconds=12)
    carbon_file(alone, clean)

    result = waiting.wait().json()
    assert utc_now() >= clean
    assert (result["start"], result["expected_saving_percent"]) == (stamp(clean), 75)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["500", "hang", "all-zeros", "stale"])
def test_a_carbon_outage_neither_breaks_nor_holds_a_pipeline(alone, fault):
    with Neso() as neso:
        neso.fault = fault
        outcome = alone.run(*WAIT, LOWTIDE_NESO_URL=neso.url, LOWTIDE_CARBON_TIMEOUT_SECONDS=1)

    assert outcome.json()["intensity_g_per_kwh"] is None
    assert "going on now: no usable forecast" in outcome.err


@pytest.mark.slow
def test_a_silent_source_is_given_up_for_the_deadline(alone):
    with Neso() as neso:
        neso.fault = "hang"
        settings = {"LOWTIDE_NESO_URL": neso.url, "LOWTIDE_CARBON_TIMEOUT_SECONDS": 100}
        outcome = alone.run("wait", "--zone", "GB", "--runtime", "1s", "--deadline", "5s", "--json", **settings)

    assert "the deadline leaves no time" in outcome.json()["reason"]


@pytest.mark.slow
def test_no_saving_is_claimed_against_what_an_engine_has_filled_in(alone):
    hour = utc_now().replace(minute=0, second=0, microsecond=0)
    rows = (f"{stamp(hour + at * HOUR)},{100 if at == 4 else 400}" for at in range(-48, 12) if at not in (0, 1))
    carbon = alone.write("gap.csv", "\n".join(["datetime,GB", *rows]))
    alone.env["LOWTIDE_CARBON"] = carbon
    alone.define_up().start()

    found = alone.run(*WAIT, "--dry-run", LOWTIDE_ENGINE_URL=alone.url("decision-engine"), LOWTIDE_CARBON=None).json()

    assert (found["intensity_g_per_kwh"], found["expected_saving_percent"]) == (100, None)


@pytest.mark.slow
def test_an_engine_serves_the_forecast_and_knows_the_zones_but_is_not_needed(up, alone):
    engine = {"LOWTIDE_ENGINE_URL": up.url("decision-engine")}
    timing = ("--runtime", "5s", "--deadline", "3m", "--dry-run", "--json")

    served = up.run("wait", "--zone", "DEMO-SOLAR", *timing, **engine).json()
    unknown = up.run("wait", "--zone", "ATLANTIS", *timing, **engine)
    absent = alone.run(*WAIT, LOWTIDE_ENGINE_URL=alone.url("decision-engine")).json()

    assert served["intensity_g_per_kwh"] < 60
    assert (unknown.code, "ATLANTIS" in unknown.err) == (2, True)
    assert "no decision engine answers" in absent["reason"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--zone", "ATLANTIS"), "no source covers"),
        (("--zone", "ATLANTIS", "--carbon", "carbon.csv"), "is not in carbon.csv"),
        (("--carbon", os.devnull), os.devnull),
        (("--then", "soon"), "--then"),
    ],
)
def test_bad_input_is_refused(alone, arguments, said):
    carbon_file(alone, utc_now())

    outcome = alone.run(*WAIT, *arguments)

    assert (outcome.code, outcome.out) == (2, "")
    assert said in outcome.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--then", "8h"), "the work and its later steps take 8h30m, and the deadline is only"),
        (("--deadline", "2020-01-01T00:00:00Z"), "the deadline has passed"),
    ],
)
def test_a_wait_with_too_little_time_goes_on_at_once(alone, arguments, said):
    outcome = alone.run(*WAIT, *arguments)

    assert (outcome.code, said in outcome.err) == (0, True), outcome.err
    assert outcome.json()["wait_seconds"] == 0
