from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lowtide.carbon import UNKNOWN_INTENSITY, Series
from lowtide.errors import Refusal
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.carbon.sources import CarbonFile, Sources
from tests.engine.snapshots import NOON, at

GAPPY = """datetime,GB,de
2030-01-01T12:00:00Z,100,
2030-01-01T14:00:00+01:00,300,null
2030-01-01T15:00:00Z,-5,
2030-01-01T16:00:00Z,200,
"""


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "carbon.csv").write_text(GAPPY)
    return path


def series(curve, start, end, now=0, most_values=100):
    return curve.series("Z", at(start), at(end), now=at(now), most_values=most_values)


def test_gaps_negatives_and_time_outside_the_file_count_as_the_dirtiest_value(path):
    filled = series(Sources(CarbonFile(path, None, NOON.date())).curve("gb"), -60, 360, now=999)
    assert filled.values == (300, 100, 300, 300, 300, 200, 300)
    assert (filled.basis, filled.note) == ("forecast", "58% of this time is unknown, and filled in with 300 g/kWh")


@pytest.mark.parametrize("zone", ["DE", "nowhere"])
def test_a_zone_with_no_values_counts_as_coal(path, zone):
    filled = series(Sources(CarbonFile(path, None, NOON.date())).curve(zone), 0, 60, now=999)
    assert (filled.values, filled.basis) == ((UNKNOWN_INTENSITY,), "forecast")


def test_rows_up_to_now_are_actual_and_later_ones_a_forecast(path):
    curve = CarbonFile(path, None, NOON.date()).curves["GB"]
    assert [series(curve, 10, 70, now=now).basis for now in (59, 60)] == ["forecast", "actual"]


def test_a_long_span_is_merged_into_fewer_steps_with_the_same_mean(path):
    merged = series(CarbonFile(path, None, NOON.date()).curves["GB"], 0, 300, most_values=3)
    assert (merged.step_seconds, merged.values) == (7200, (200, 300, 250))


def test_a_date_in_the_file_can_stand_for_today(path):
    curve = CarbonFile(path, date(2030, 1, 1), today=date(2030, 1, 11)).curves["GB"]
    assert curve.start == NOON + timedelta(days=10)
    with pytest.raises(Refusal, match=r"LOWTIDE_CARBON_FROM.*runs from 2030-01-01T12:00:00Z"):
        CarbonFile(path, date(2029, 1, 1), today=date(2030, 1, 11))


@settings(deadline=None, database=None)
@given(st.lists(st.integers(1, 900), min_size=1, max_size=6), st.integers(-500, 900), st.integers(1, 900))
def test_the_engine_and_a_receipt_agree_on_any_mean(values, start_seconds, seconds):
    curve = Curve("test", NOON, timedelta(minutes=1), np.array(values, dtype=float))
    plain = Series(zone="Z", start=NOON, step_seconds=60, values=values, basis="actual", source="test")
    start, length = NOON + timedelta(seconds=start_seconds), timedelta(seconds=seconds)
    assert curve.mean(start, length) == pytest.approx(plain.mean(start, start + length))


def test_the_demo_grid_is_labelled_repeats_and_always_has_a_clean_time_near():
    solar, wind, coal = (
        series(Sources(None).curve(f"demo-{kind}"), 0, 4, 0, 999) for kind in ("solar", "wind", "coal")
    )
    assert (solar.synthetic, solar.step_seconds, solar.values[:120]) == (True, 1, solar.values[120:])
    cleanest = np.minimum(solar.values, wind.values)
    assert all(cleanest[second : second + 45].min() < 100 for second in range(120))
    assert min(coal.values) > max(*solar.values, *wind.values)
