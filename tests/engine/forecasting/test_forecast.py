from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lowtide.files.carbon import read_carbon
from lowtide_decision_engine.forecasting import fill_gaps, forecast

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=seconds) for seconds in (1, 60, 3600, 86400))
MONDAY = datetime(2030, 1, 7, tzinfo=UTC)


def wave(days, step=HOUR):
    return 300 + 100 * np.sin(2 * np.pi * np.arange(days * DAY // step) * (step / DAY))


def noisy(values):
    return values * np.random.default_rng(0).normal(1, 0.03, len(values))


@pytest.mark.parametrize("step", [10 * SECOND, 5 * MINUTE, 7 * MINUTE, 30 * MINUTE, HOUR, 90 * MINUTE, 3 * HOUR])
def test_the_daily_shape_carries_on_for_a_week_at_any_step(step):
    truth, known = wave(28, step), 21 * DAY // step
    assert forecast(truth[:known], step, len(truth) - known) == pytest.approx(truth[known:], rel=0.04)


def test_a_clean_weekend_is_foreseen():
    weeks = np.tile(np.repeat([400.0] * 5 + [300.0] * 2, 24), 30)
    by_day = forecast(weeks, HOUR, 168).reshape(7, 24).mean(axis=1)
    assert by_day[5:].max() < by_day[:5].min() - 50


def windy(days, seed):
    """Weather that lasts a day or two, and no pattern."""
    gusts = np.random.default_rng(seed).normal(0, 0.04, days * 24)
    return 300 * np.exp(np.convolve(gusts, 0.96 ** np.arange(100))[: days * 24])


def by_day_of_next_week(histories, step=HOUR, start=MONDAY):
    ahead = [forecast(each.repeat(HOUR // step), step, 7 * DAY // step, start=start) for each in histories]
    return np.reshape(ahead, (len(ahead), 7, -1)).mean(axis=(0, 2))


@pytest.mark.parametrize("step", [5 * MINUTE, HOUR])
def test_a_weekend_is_expected_to_be_cleaner_before_one_was_seen(step):
    by_day = by_day_of_next_week([windy(4, seed) for seed in range(20)], step)
    friday, saturday, sunday, _, tuesday, *_ = by_day
    assert max(saturday, sunday) < 0.98 * min(friday, tuesday)


@pytest.mark.parametrize("clean_days", [(4, 5), (2,), (0, 1, 2, 3, 4)])
def test_a_zones_own_week_outweighs_the_usual_weekend(clean_days):
    is_clean = np.isin(np.arange(7), clean_days)
    weeks = np.tile(np.where(is_clean, 0.7, 1).repeat(24), 30)
    by_day = by_day_of_next_week([weeks * windy(210, seed) for seed in range(5)])
    assert by_day[is_clean].max() < by_day[~is_clean].min()


def test_a_zone_that_repeats_each_day_is_given_no_weekend():
    assert forecast(wave(4), HOUR, 168, start=MONDAY) == pytest.approx(wave(7), rel=1e-3)


def test_an_unusual_day_carries_on_at_first_and_then_settles():
    history = noisy(wave(60))
    history[-12:] *= 0.8
    ratio = forecast(history, HOUR, 720) / wave(30)
    assert ratio[0] < 0.92
    assert ratio[168:] == pytest.approx(1, abs=0.06)


def test_asking_for_more_does_not_change_the_first_values():
    history = noisy(wave(30))
    assert forecast(history, HOUR, 500)[:3] == pytest.approx(forecast(history, HOUR, 3))


def test_days_missing_at_the_end_do_not_shift_the_shape():
    history = wave(20)
    history[-61:] = np.nan
    assert forecast(history, HOUR, 24) == pytest.approx(wave(1), rel=0.02)


@pytest.mark.parametrize("value", [0.0, 0.001, 250.0])
@pytest.mark.parametrize("count", [1, 5, 1000])
def test_a_constant_zone_stays_constant(value, count):
    assert list(forecast(np.full(count, value), HOUR, 30)) == [value] * 30


@pytest.mark.parametrize("step", [SECOND, MINUTE])
def test_a_brief_fall_is_not_extended_into_a_clean_period(step):
    ahead = forecast(np.linspace(400, 300, 30), step, DAY // step)
    assert ahead[0] == pytest.approx(300, abs=2)
    assert ahead.min() >= 300
    assert ahead[-1] > 340


@pytest.mark.parametrize("glitch", [0, 1, -5, 1e6, np.inf])
@pytest.mark.parametrize("place", [-1, -10, -24])
def test_one_wild_value_does_not_move_the_forecast(glitch, place):
    history = wave(10)
    history[place] = glitch
    assert forecast(history, HOUR, 24) == pytest.approx(wave(1), rel=0.02)


def test_a_feed_stuck_at_zero_is_not_taken_as_clean():
    assert forecast(np.append(wave(10), np.zeros(48)), HOUR, 24) == pytest.approx(wave(1), rel=0.02)


@pytest.mark.parametrize(("low", "hours"), [(0, 4), (40, 1)])
def test_a_dip_that_comes_every_day_is_believed(low, hours):
    day = np.full(24, 400.0)
    day[12 : 12 + hours] = low
    assert forecast(np.tile(day, 10), HOUR, 24) == pytest.approx(day, abs=1)


def test_a_lasting_rise_is_believed():
    assert forecast(np.append(np.full(2000, 50.0), np.full(4, 400.0)), HOUR, 1)[0] > 300


@pytest.mark.parametrize("history", [[], [np.nan], [-1, np.inf]])
def test_nothing_comes_of_nothing(history):
    with pytest.raises(ValueError, match="no known value"):
        forecast(np.array(history), HOUR, 1)
    with pytest.raises(ValueError, match="no known value"):
        fill_gaps(np.array(history), HOUR)


@pytest.mark.parametrize("step", [5 * MINUTE, HOUR])
def test_a_long_hole_gets_the_daily_shape(step):
    history = wave(10, step)
    history[100 * HOUR // step : 146 * HOUR // step] = np.nan
    assert fill_gaps(history, step) == pytest.approx(wave(10, step), rel=0.02)


def test_a_hole_beside_a_false_zero_is_not_clean():
    assert list(fill_gaps(np.array([300, 0, np.nan, 300]), HOUR)) == [300, 0, 300, 300]


@settings(deadline=None, max_examples=200, derandomize=True)
@given(
    spells=st.lists(st.tuples(st.sampled_from([np.nan, 0]) | st.floats(1e-3, 1e9), st.integers(1, 60)), max_size=20),
    anchor=st.floats(1, 1000),
    place=st.integers(0, 20),
    step=st.timedeltas(SECOND, DAY) | st.sampled_from([SECOND, 30 * MINUTE, HOUR, DAY]),
    steps=st.integers(0, 400),
)
def test_any_history_gives_values_within_what_was_seen(spells, anchor, place, step, steps):
    spells.insert(place, (anchor, 1))
    history = np.concatenate([np.full(count, value, dtype=float) for value, count in spells])
    before, known = history.copy(), ~np.isnan(history)
    ahead, filled = forecast(history, step, steps, start=MONDAY), fill_gaps(history, step)
    assert len(ahead) == steps
    for values in (ahead, filled):
        assert ((np.nanmin(history) <= values) & (values <= np.nanmax(history))).all()
    assert np.array_equal(filled[known], history[known])
    assert np.array_equal(history, before, equal_nan=True)


def test_real_zones_are_forecast_far_better_than_by_yesterday(test_data):
    zones = read_carbon([test_data / "carbon/emaps_2022_hourly_lifecycle.csv"])
    errors = [
        np.abs(np.array([forecast(values[:now], HOUR, 24), values[now - 24 : now]]) / values[now : now + 24] - 1)
        for values in (zone.values for zone in zones.values())
        for now in range(200, 8700, 413)
    ]
    ours, yesterday = np.mean(errors, axis=(0, 2))
    assert ours < 0.78 * yesterday
