"""The plan keeps jobs out of clusters' maintenance windows."""

import pytest

from lowtide.maintenance import MaintenanceWindow
from lowtide.messages.planning import QuoteJob
from tests.engine.hubs import CLEAN_AT_TWO, RULES, Hub
from tests.engine.snapshots import NOON, at, job, offer, quote_job


def closed(start, end, name="a", **more):
    window = MaintenanceWindow(start=at(start), end=at(end))
    return offer(name, **more).model_copy(update={"maintenance": (window,)})


@pytest.mark.parametrize(
    ("minutes", "overrun", "window", "start"),
    [(30, 0, (30, 60), 0), (31, 0, (30, 60), 60), (20, 11, (30, 60), 60), (1, 0, (2, 60), 0), (2, 0, (1, 3), 5)],
)
def test_a_job_starts_before_a_window_only_if_its_longest_run_ends_by_then(minutes, overrun, window, start):
    hub = Hub(closed(*window))
    hub.tell(job(minutes=minutes, overrun_seconds=60 * overrun))
    assert hub.start("j") == start
    assert ("No job may run while a has maintenance from" in hub.plans["j"].reason) == bool(start)


def test_a_new_window_moves_plans_and_its_removal_brings_them_back():
    hub = Hub(offer("a"))
    hub.tell(job("clean", minutes=60, due=600, cpu=1), job("eager", cpu=1, not_before=at(130)))
    assert (hub.start("clean"), hub.start("eager")) == (120, 130)
    hub.tell(offers=[closed(100, 200)])
    assert (hub.start("clean"), hub.start("eager")) == (0, 200)
    hub.tell(job("next", minutes=60, due=600, cpu=1, not_before=at(10)), gone=("clean",))
    hub.improve()
    hub.tell(offers=[offer("a")])
    assert hub.planner.wants_pass
    hub.improve()
    assert (hub.start("next"), hub.start("eager")) == (120, 130)


def test_a_job_that_waits_for_a_clean_hour_keeps_the_margin_before_a_window():
    hub = Hub(closed(180, 240))
    hub.tell(job(minutes=60, due=600))
    hub.improve()
    assert at(hub.start("j") + 60) == at(180) - RULES.margin


def test_a_quote_sees_a_window_that_lies_beyond_the_horizon():
    horizon = RULES.horizon.total_seconds() / 60
    offers = closed(horizon + 60, horizon + 120, fixed=10), offer("b", fixed=500)
    quoted = quote_job(QuoteJob(now=NOON, offers=offers, job=job(minutes=horizon + 90)), CLEAN_AT_TWO, RULES)
    assert quoted.place.cluster == "b"
    assert "maintenance from" in quoted.alternatives[0].reason
