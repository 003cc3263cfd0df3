from datetime import timedelta
from typing import get_args

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lowtide_decision_engine.carbon.curve import Curve, Origin
from lowtide_decision_engine.traffic.changes import Override, charged, configured, overridden
from lowtide_decision_engine.traffic.config import Flavour, Policy, Scheduler, TrafficConfig
from lowtide_decision_engine.traffic.floor import hold_floor
from lowtide_decision_engine.traffic.schedule import RoutedService, make_schedule
from tests.engine.snapshots import NOON

HOUR = timedelta(hours=1)

schedulers = st.builds(
    Scheduler,
    policy=st.sampled_from(get_args(Policy)),
    target_error=st.sampled_from([0, 0.01, 0.15, 0.5, 1]),
    credit_min=st.sampled_from([-10, -1, -0.01, 0]),
    credit_max=st.sampled_from([0.01, 1, 10]),
    credit_window=st.sampled_from([1, 300, 28800, 604800]),
    credit_sensitivity=st.sampled_from([0.01, 0.33, 10]),
    valid_for=st.sampled_from([60, 86400]),
)
configs = st.builds(
    lambda scheduler, energies: TrafficConfig(
        scheduler=scheduler,
        flavours=[Flavour(precision=key / 100, carbon_intensity=each) for key, each in ({100: 1} | energies).items()],
    ),
    schedulers,
    st.dictionaries(st.integers(1, 100), st.integers(0, 20).map(lambda tenths: tenths / 10), max_size=4),
)
curves = st.lists(st.integers(0, 1000) | st.just(np.nan), min_size=1, max_size=80).map(
    lambda values: Curve("test", NOON - len(values) // 2 * HOUR, HOUR, np.array(values, dtype=float))
)
steps = st.tuples(
    st.sampled_from(["routed", "forced", "manual", "restart", "config"]),
    st.sampled_from([0, 1, 15, 3600, 9 * 86400]),
    st.sampled_from([1, 100, 100_000]),
    st.integers(1, 100),
    configs,
)


def test_the_floor_gives_up_the_least_precise_weight_first_and_no_more_than_it_must():
    assert hold_floor({100: 0, 50: 50, 30: 50}, 0.15) == {100: 70, 50: 30, 30: 0}
    assert hold_floor({100: 80, 30: 20}, 0.15) == {100: 80, 30: 20}


@settings(max_examples=50, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(configs, curves, st.lists(steps, min_size=3, max_size=12))
def test_debt_is_never_lost_and_no_schedule_at_the_limit_exceeds_the_target(config, curve, history):
    service, now = configured(None, "a/b", config), NOON
    most_credit = 0.0  # by the ledger's rule, with no surplus ever dropped
    for kind, seconds, count, forced, new_config in history:
        now += timedelta(seconds=seconds)
        before, served = service.ledger.credit, {}
        match kind:
            case "routed" if service.schedule:
                served = {each.precision: each.weight * count for each in service.schedule.flavours}
            case "forced":
                served = {forced: count}
            case "manual":
                weights = {f"precision-{min(service.config.energies)}": 100}
                service = overridden(service, Override(flavour_weights=weights), now)
            case "restart":
                service = RoutedService.model_validate_json(service.model_dump_json())
            case "config":
                service = configured(service, service.name, new_config)
        service, rules = charged(service, served, now), service.config.scheduler
        gain = sum(requests * (rules.target_error - (1 - percent / 100)) for percent, requests in served.items())
        most_credit += gain
        assert service.ledger.credit <= most_credit + 1e-6
        assert min(service.ledger.credit, 0) == pytest.approx(min(before + gain, 0), abs=1e-6)

        schedule = make_schedule(service, curve, now, 15)
        service = service.model_copy(update={"schedule": schedule})
        weights = schedule.weights.by_precision
        assert sum(weights.values()) == 100
        assert min(weights.values()) >= 0
        if schedule.credits.balance <= rules.credit_min or rules.target_error == 0:
            error = sum(weight * (100 - percent) for percent, weight in weights.items()) / 10_000
            assert error <= rules.target_error + 1e-9


def routed(**scheduler):
    flavours = [{"precision": 100}, {"precision": 30}]
    return configured(None, "a/b", TrafficConfig.model_validate({"scheduler": scheduler, "flavours": flavours}))


@pytest.mark.parametrize(("rough", "valid_seconds"), [(100, 3600 * 0.15 / 0.55), (10, 86400)])
def test_a_schedule_that_spends_credit_ends_when_that_would_run_out(rough, valid_seconds):
    service = routed(validFor=86400, targetError=0.15, creditMin=-1, creditWindow=3600, creditSensitivity=1)
    weights = {"precision-30": rough, "precision-100": 100 - rough}
    schedule = make_schedule(overridden(service, Override(flavour_weights=weights), NOON), Curve.fixed(400), NOON, 15)
    assert schedule.flavour_weights == weights
    assert (schedule.valid_until - NOON).total_seconds() == pytest.approx(valid_seconds)


@pytest.mark.parametrize(("hours_silent", "is_throttled"), [(3, True), (30, False)])
def test_a_source_that_has_long_been_silent_throttles_nothing(hours_silent, is_throttled):
    values = np.concatenate([np.tile([100.0, 200, 300], 100), np.full(hours_silent + 24, 300)])
    origins = np.where(np.arange(len(values)) < 300, Origin.ACTUAL, Origin.OWN_FORECAST).astype(np.int8)
    curve = Curve("test", NOON - (300 + hours_silent) * HOUR, HOUR, values, origins=origins)
    assert (make_schedule(routed(), curve, NOON, 15).processing.throttle < 1) == is_throttled
