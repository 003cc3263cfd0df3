from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.traffic.config import TrafficConfig
from lowtide_decision_engine.traffic.ledger import BUCKET, Ledger
from lowtide_decision_engine.traffic.mixes import cheapest_mix, error_of, frontier, whole_weights
from lowtide_decision_engine.traffic.outlook import outlook_for
from lowtide_decision_engine.traffic.schedule import RoutedService, make_schedule

NOW = datetime(2030, 1, 10, tzinfo=UTC)
HOUR = timedelta(hours=1)
ENERGIES = {100: 1, 50: 0.6, 30: 0.3}
SPENDERS = ("credit-greedy", "forecast-aware", "forecast-aware-global")
STEADY_DAY = (900,) * 96


def grid(now, ahead=(), usual=250):
    values = np.array([*[usual] * 48, now, *ahead, *[usual] * 96], float)
    return Curve("test", NOW - 48 * HOUR, HOUR, values)


def service(policy, balance=0, energies=ENERGIES, buckets=STEADY_DAY, **rules):
    flavours = [{"precision": percent, "carbonIntensity": energy} for percent, energy in energies.items()]
    config = TrafficConfig.model_validate({"scheduler": {"policy": policy, **rules}, "flavours": flavours})
    ledger = Ledger(first_at=NOW - len(buckets) * BUCKET, buckets=buckets).with_pace()
    ledger = ledger.model_copy(update={"credit": balance * ledger.unit(config.scheduler)})
    return RoutedService(name="shop/search", config=config, ledger=ledger)


def mix(policy, curve, **options):
    return make_schedule(service(policy, **options), curve, NOW, 15).weights.by_precision


def error(policy, curve, **options):
    return error_of(mix(policy, curve, **options))


def test_p100_serves_full_precision_however_dirty_the_grid_and_high_the_balance():
    assert mix("p100", grid(900), balance=1) == {100: 100, 50: 0, 30: 0}


@pytest.mark.parametrize("policy", SPENDERS)
def test_more_is_spent_on_a_dirty_grid_than_on_a_clean_one(policy):
    assert error(policy, grid(150)) < 0.15 < error(policy, grid(350))


@pytest.mark.parametrize("policy", ["credit-greedy", "forecast-aware"])
def test_more_is_spent_the_higher_the_balance(policy):
    poor, even, rich = (error(policy, grid(250), balance=balance) for balance in (-0.5, 0, 0.5))
    assert poor < even < rich


@pytest.mark.parametrize("policy", ["credit-greedy", "forecast-aware"])
def test_an_ordinary_hour_with_no_balance_spends_the_target(policy):
    assert error(policy, grid(250)) == pytest.approx(0.15, abs=0.007)


def test_only_forecast_aware_saves_before_a_rise_and_spends_before_a_fall():
    rising, falling = grid(250, [400] * 8), grid(250, [100] * 8)
    assert error("credit-greedy", rising) == error("credit-greedy", falling)
    assert error("forecast-aware", rising) < error("forecast-aware", grid(250)) < error("forecast-aware", falling)


def test_the_global_policy_keeps_its_budget_for_dirtier_hours_ahead():
    assert mix("forecast-aware-global", grid(300))[30] == 100
    assert mix("forecast-aware-global", grid(300, [500] * 16))[100] == 100


def test_the_global_policy_holds_a_steady_mix_on_a_flat_grid():
    assert error("forecast-aware-global", grid(250)) == pytest.approx(0.15, abs=0.007)


def test_the_global_policy_keeps_more_back_when_the_dirtier_hours_will_be_busy():
    def day(busy_hours):
        return tuple(9000 if bucket // 4 in busy_hours else 100 for bucket in range(96)) * 2

    curve = grid(300, [500, 500, 500])
    assert mix("forecast-aware-global", curve, buckets=day({1, 2, 3}))[100] == 100
    assert mix("forecast-aware-global", curve, buckets=day({11, 12, 13}))[30] == 100


def weather(now, *days):
    """Days of the past at these intensities, and a forecast that ends tomorrow as dirty as now."""
    return Curve("test", NOW - 24 * len(days) * HOUR, HOUR, np.repeat([*days, now, now], 24).astype(float))


def test_a_weeks_window_weighs_today_against_the_days_that_the_grid_has_shown():
    def spent(curve, **rules):
        return error("forecast-aware-global", curve, **rules)

    among_clean, among_dirty = weather(250, *[100, 200] * 7), weather(250, *[100, 400] * 7)
    assert spent(among_clean) == spent(among_dirty) == pytest.approx(0.15, abs=0.007)
    assert spent(among_dirty, creditWindow=604800) == 0
    assert spent(among_clean, creditWindow=604800) > 0.15


def test_a_long_window_hoards_nothing_for_the_time_past_the_forecast():
    one_bad_day = weather(250, 900, *[100] * 13)
    assert error("forecast-aware-global", one_bad_day, creditWindow=604800) > 0.15


@pytest.mark.parametrize("hours", [9, 168, 744])
@pytest.mark.parametrize("curve", [Curve.fixed(250), weather(250), Curve.unknown()])
def test_a_long_window_holds_a_steady_mix_with_nothing_to_choose_between(hours, curve):
    assert error("forecast-aware-global", curve, creditWindow=hours * 3600) == pytest.approx(0.15, abs=0.007)


def test_the_global_policy_spends_a_surplus_that_would_be_dropped():
    assert error("forecast-aware-global", grid(100), balance=1) == pytest.approx(0.15, abs=0.007)


@pytest.mark.parametrize("policy", SPENDERS)
def test_a_flavour_is_used_only_if_no_mix_of_others_beats_it(policy):
    cases = [(grid(now), balance) for now in (100, 240, 250, 260, 500) for balance in (-0.5, 0, 1)]
    assert not any(mix(policy, curve, balance=balance)[50] for curve, balance in cases)
    thrifty = {100: 1, 50: 0.35, 30: 0.3}
    assert any(mix(policy, curve, balance=balance, energies=thrifty)[50] for curve, balance in cases)


@pytest.mark.parametrize("policy", SPENDERS)
def test_deep_debt_is_paid_off_even_on_a_dirty_grid(policy):
    assert error(policy, grid(900), balance=-5) == 0


@pytest.mark.parametrize("policy", SPENDERS)
def test_with_unknown_carbon_the_target_is_spent_evenly(policy):
    assert error(policy, Curve.unknown()) == pytest.approx(0.15, abs=0.007)


@pytest.mark.parametrize("policy", SPENDERS)
def test_a_target_of_no_error_means_full_precision(policy):
    assert error(policy, grid(900), balance=1, targetError=0) == 0


def test_demand_is_forecast_from_the_same_time_on_past_days():
    routed = service("forecast-aware-global", buckets=((300,) * 48 + (100,) * 48) * 2)
    outlook = outlook_for(grid(250), routed.ledger, routed.config.scheduler, NOW)
    assert outlook.demand.tolist() == pytest.approx(([1.5] * 12 + [0.5] * 12) * 2)


def test_silence_leaves_the_forecast_of_demand_as_it_was():
    routed = service("forecast-aware-global", buckets=((300,) * 48 + (100,) * 48) * 2)
    outlook = outlook_for(grid(250), routed.ledger, routed.config.scheduler, NOW + timedelta(days=30, hours=12))
    assert outlook.demand.tolist() == pytest.approx(([0.5] * 12 + [1.5] * 12) * 2)


def test_a_flavour_that_saves_nothing_is_off_the_frontier():
    assert frontier({100: 1, 80: 1.2, 50: 0.4, 30: 0.4}) == [(100, 1), (50, 0.4)]


def test_whole_weights_never_hold_more_error_than_was_asked_for():
    for wanted in np.linspace(0, 0.7, 141):
        found = cheapest_mix({100: 1, 50: 0.35, 30: 0.3}, wanted)
        assert sum(found.values()) == 100
        assert wanted - 0.00501 < error_of(found) <= wanted + 1e-9


def test_proportions_become_whole_weights_that_add_up():
    assert whole_weights({100: 1, 50: 1, 30: 1}) == {100: 34, 50: 33, 30: 33}
