"""`lowtide wait` under the carbon price. At 100 a tonne, 100 g/kWh less is worth 10 for a MWh."""

from dataclasses import replace

import numpy as np
import pytest

from lowtide.clock import utc_now
from lowtide.figures import stamp
from lowtide_cli.waiting.choice import choose
from lowtide_cli.waiting.from_engine import FromEngine
from lowtide_cli.waiting.holding import Waiter
from lowtide_decision_engine.prices.curve import PriceCurve
from lowtide_decision_engine.settings import EngineSettings
from tests.cli.test_wait import HOUR, MINUTE, NOON, TERMS, WAIT, Machine, hourly
from tests.engine import snapshots
from tests.engine.engines import engine

LIMITED = replace(TERMS, slot=HOUR, carbon_price=100)


def priced(*values):
    return PriceCurve(NOON, HOUR, np.array(values, float))


def table(start, *values):
    return "\n".join(["datetime,GB", *(f"{stamp(start + at * HOUR)},{each}" for at, each in enumerate(values))])


@pytest.mark.parametrize(
    ("prices", "hours"),
    [
        pytest.param((50, 60, 80), 2, id="at the price"),
        pytest.param((50, 60, 81), 1, id="above it"),
        pytest.param((50, 61, 81), 0, id="all above it"),
        pytest.param((-40, -30, 0), 1, id="from a negative price"),
        pytest.param((50, 60), 1, id="an unknown price"),
        pytest.param((np.nan, 0, 0), 0, id="an unknown baseline"),
    ],
)
def test_work_waits_only_for_a_start_within_the_carbon_price(prices, hours):
    assert choose(hourly(400, 300, 100), LIMITED, NOON, priced(*prices)).start == NOON + hours * HOUR


def test_a_wait_says_what_the_carbon_price_ruled_out():
    [note] = choose(hourly(400, 300, 100), LIMITED, NOON, priced(50, 60, 110)).notes

    assert note.startswith(f"Starting at {stamp(NOON + 2 * HOUR)} is ruled out by the carbon price of 100 per tonne")
    assert note.endswith("which is 200.00 per tonne")


def test_a_new_forecast_is_weighed_against_the_start_at_once_and_not_the_present():
    def source(machine):
        return hourly(400, 300, 300) if machine.uptime < 30 * MINUTE else hourly(400, 300, 200)

    machine = Machine(source)
    waiter = Waiter(LIMITED, machine.clock, machine._nap, HOUR, HOUR, lambda: priced(50, 55, 71))

    assert waiter.until_due(waiter.first_choice(), lambda _: None, lambda _: None).start == NOON + HOUR


def test_a_wait_whose_prices_have_all_risen_takes_the_least_dear_start_and_says_so():
    carbon = hourly(400, 300, 100)
    first = choose(carbon, LIMITED, NOON, priced(50, 50, 50))

    choice = choose(carbon, LIMITED, NOON + 30 * MINUTE, priced(90, 70, 200), first)

    assert choice.start == NOON + HOUR
    assert "but no start before the deadline is" in choice.notes[0]


async def test_a_wait_gets_the_engines_prices_for_a_zone_that_has_some(tmp_path):
    now, carbon, prices = snapshots.NOON, tmp_path / "carbon.csv", tmp_path / "prices.csv"
    carbon.write_text(table(now, 400, 300, 100))
    prices.write_text(table(now - HOUR, 9, 50, -5, 70))
    terms = replace(LIMITED, deadline=utc_now() + 9 * HOUR)
    async with engine(carbon=carbon, prices=(prices,)) as (_, http):
        gb, other = (FromEngine(http, EngineSettings(), replace(terms, zone=x)) for x in ("gb", "DEMO-WIND"))
        await gb.look(), await other.look()

    assert (gb.prices.start, gb.prices.values.tolist(), other.prices) == (now, [50, -5, 70], None)


@pytest.mark.parametrize("hours", [-9, 9])
def test_prices_of_another_time_are_served_as_unknown(hours):
    start = NOON + hours * HOUR

    assert PriceCurve.of(priced(50, 60).series(start, start + HOUR)).mean(start, start + HOUR) is None


def test_the_command_reads_its_own_prices_and_loads_no_solver(alone):
    hour = utc_now().replace(minute=0, second=0, microsecond=0)
    carbon = alone.write("carbon.csv", table(hour, *[400] * 4, 300, 400, 100, *[400] * 5))
    prices = alone.write("prices.csv", table(hour, *[50] * 6, *[5000] * 6))

    outcome = alone.run(*WAIT, "--dry-run", "--carbon", carbon, LOWTIDE_PRICES=prices, PYTHONPROFILEIMPORTTIME=1)

    assert outcome.json()["start"] == stamp(hour + 4 * HOUR)
    assert "is ruled out by the carbon price of 100" in outcome.json()["notes"][0]
    assert [name for name in ("numba", "ortools", "scipy", "sqlalchemy") if name in outcome.err] == []
