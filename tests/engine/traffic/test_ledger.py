from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowtide.errors import Refusal
from lowtide.parsing import parse
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.traffic.config import Scheduler, TrafficConfig
from lowtide_decision_engine.traffic.counts import BootTotals, Mark, Samples
from lowtide_decision_engine.traffic.ledger import BUCKET, Ledger
from lowtide_decision_engine.traffic.schedule import RoutedService, make_schedule
from tests.engine.snapshots import NOON
from tests.engine.traffic import routed

RULES = Scheduler(credit_window=100)


def after(**time):
    return NOON + timedelta(**time)


def served(ledger, each, times, *, since=0, every=1):
    for step in range(times):
        ledger = ledger.charge(each, RULES, after(seconds=since + step * every))
    return ledger


def test_the_balance_is_the_sum_scaled_by_the_requests_in_a_window():
    ledger = Ledger().charge({100: 1}, RULES, NOON).charge({100: 99, 50: 100}, RULES, after(seconds=400))
    assert (ledger.credit, ledger.mean_precision) == (pytest.approx(-20), 0.75)
    assert ledger.balance(RULES) == pytest.approx(-20 * 0.33 / (0.15 * 50))


@pytest.mark.parametrize("policy", ["forecast-aware", "forecast-aware-global"])
@pytest.mark.parametrize("each", [{100: 10}, {100: 7, 30: 3}])
def test_an_idle_ledger_stays_still(policy, each):
    config = parse(TrafficConfig, routed.config(policy=policy, creditWindow=100))
    service, seen = RoutedService(name="a/b", config=config, ledger=served(Ledger(), each, 150)), []
    for seconds in (150, 750, 30 * 86400):
        schedule = make_schedule(service, Curve.fixed(200), after(seconds=seconds), 15)
        stored = service.model_copy(update={"schedule": schedule}).as_stored()
        service = RoutedService.model_validate_json(stored)
        seen.append((schedule.credits, schedule.processing, schedule.flavour_weights))
    assert abs(seen[0][0].balance) > 0.1
    assert seen[0] == seen[1] == seen[2]


@pytest.mark.parametrize("silence", [600, 86400, 30 * 86400])
@pytest.mark.parametrize("each", [{100: 10}, {30: 10}])
def test_the_balance_goes_on_from_where_it_stood_when_requests_resume(silence, each):
    before = served(Ledger(), each, 150)
    resumed = served(before, each, 15, since=150 + silence)
    assert resumed.credit == pytest.approx(1.1 * before.credit)
    assert resumed.balance(RULES) == pytest.approx(1.1 * before.balance(RULES), rel=0.01)


def test_a_trickle_moves_the_balance_only_by_what_it_served():
    before = served(Ledger(), {30: 10}, 150)
    later = served(before, {85: 1}, 100, since=200, every=3600)
    assert later.balance(RULES) == pytest.approx(before.balance(RULES), rel=0.01)
    assert later.balance(RULES) < RULES.credit_min


def test_a_lasting_fall_in_traffic_becomes_the_pace_and_the_debt_stays():
    burst = Ledger().charge({30: 1000}, RULES, NOON)
    later = served(burst, {85: 900}, 2 * 96, since=899, every=900)
    assert (later.pace.per_second, later.credit) == (pytest.approx(1, rel=0.02), pytest.approx(-550))


def test_new_surplus_past_the_top_is_dropped_but_old_surplus_is_kept():
    ledger = Ledger().charge({100: 1}, RULES, NOON).charge({100: 999}, RULES, after(seconds=1000))
    assert ledger.balance(RULES) == pytest.approx(1)
    assert ledger.charge({100: 1}, Scheduler(credit_window=10), after(hours=5)).credit == ledger.credit


def test_the_pace_is_the_past_days_and_a_week_is_remembered():
    per_day = timedelta(days=1) // BUCKET
    ledger = served(Ledger(), {100: 900}, 8 * per_day, every=900)
    ledger = served(ledger, {100: 1800}, per_day, since=8 * 86400 + 899, every=900)
    assert (len(ledger.buckets), ledger.pace.per_second) == (7 * per_day, pytest.approx(2, rel=0.001))


def test_an_engine_whose_clock_is_behind_does_not_inflate_the_pace():
    ledger = served(Ledger(), {30: 900}, 20, every=900)
    assert ledger.charge({85: 1}, RULES, NOON).balance(RULES) == pytest.approx(ledger.balance(RULES), rel=0.01)


@pytest.mark.parametrize(("scheduled_after", "measured_over"), [(150, 150), (30 * 86400, 900)])
def test_a_ledger_stored_without_its_pace_opens_as_it_was_when_last_in_use(scheduled_after, measured_over):
    service = RoutedService(name="a/b", config=TrafficConfig(), ledger=served(Ledger(), {30: 10}, 150))
    schedule = make_schedule(service, Curve.fixed(200), after(seconds=scheduled_after), 15)
    stored = service.model_copy(update={"schedule": schedule}).model_dump_json(exclude={"ledger": {"pace"}})
    opened = RoutedService.model_validate_json(stored).ledger
    assert opened.model_dump(exclude={"pace"}) == service.ledger.model_dump(exclude={"pace"})
    assert opened.pace.per_second == pytest.approx(1500 / measured_over)


@given(st.lists(st.integers(0, 1000), min_size=1))
def test_a_boots_totals_are_charged_once_in_any_order(totals):
    mark, charged = Mark(), 0
    for total in totals * 2:
        new, mark = BootTotals({50: total}).past(mark)
        charged += new.get(50, 0)
    assert charged == max(totals)


def test_a_series_is_charged_across_a_reset_and_an_overlap():
    first, mark = Samples(50, [(1, 4), (2, 10)]).past(Mark())
    second, _ = Samples(50, [(1, 4), (2, 10), (3, 12), (4, 3), (5, 20)]).past(mark)
    assert (first, second) == ({50: 10}, {50: 22})


def test_a_config_takes_strings_and_percentages_and_reads_back_the_same():
    scheduler = {"targetError": "0.1", "creditMin": "-2", "throttleIntensityFloor": "P20", "carbonCacheTTL": "60"}
    config = parse(TrafficConfig, {"scheduler": scheduler, "flavours": [{"precision": each} for each in (1, 50, 0.01)]})
    assert (config.scheduler.credit_min, list(config.energies)) == (-2, [100, 50, 1])
    assert TrafficConfig.model_validate_json(config.model_dump_json()) == config


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"flavours": [{"precision": 50}]}, "precise enough"),
        ({"flavours": [{"precision": 100}, {"precision": 1}]}, "same precision"),
        ({"flavours": [{"precision": 101}]}, "whole percent"),
        ({"scheduler": {"creditMin": "nan"}}, "creditMin"),
        ({"scheduler": {"throttleIntensityFloor": 400}}, "lower the floor"),
        ({"components": {"target": {"minReplicas": 3, "maxReplicas": 2}}}, "above maxReplicas"),
    ],
)
def test_a_config_that_cannot_work_is_refused(config, words):
    with pytest.raises(Refusal, match=f"(?i){words}"):
        parse(TrafficConfig, config)
