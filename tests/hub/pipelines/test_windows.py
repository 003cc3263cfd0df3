"""How slack is shared, and what the cycle makes of steps that cannot start yet."""

import itertools
import math
import random

import numpy as np
import pytest

from lowtide.carbon import Series
from lowtide.errors import Conflict
from lowtide.queue_order import overdue_at
from lowtide_hub.jobs.lifecycle import submitted
from lowtide_hub.pipelines.delays import best_delays
from lowtide_hub.pipelines.graph import Graph
from lowtide_hub.pipelines.joining import join, linked
from lowtide_hub.pipelines.windows import StepTerms, windows_of
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.queue import Queue
from lowtide_hub.settings import HubSettings
from tests.hub.makers import NOON, after, cluster, fleet_of, gates_for, job, plan_for, queue_of, released, running

HOUR, FLEET = 3600, fleet_of(cluster())


def chain(*fields):
    jobs = []
    for name, each in zip("abcdef", fields, strict=False):
        jobs.append(linked(job(name, **each), jobs[-1:]) if jobs else job(name, **each))
    join(graph := Graph(), list(map(submitted, jobs)), NOON)
    return list(graph.jobs.values())


def timed(queue, now=NOON, live=()):
    queue.steps.follow(live, now)
    list(queue.steps.retime(FleetState(now, FLEET, live)))
    return queue


@pytest.mark.parametrize("shape", ["fans out", "fans in", "any"])
def test_delays_keep_every_link_and_are_the_best_possible_in_trees(shape):
    dice, names = random.Random(shape), "abcde"
    for _ in range(20):
        links = {
            "fans out": [(dice.randrange(later), later) for later in range(1, 5)],
            "fans in": [(first, dice.randrange(first + 1, 5)) for first in range(4)],
            "any": dice.sample(list(itertools.combinations(range(5), 2)), 6),
        }[shape]
        before = {name: {names[x]: dice.randrange(2) for x, y in links if names[y] == name} for name in names}
        costs = {name: np.array([dice.random() for _ in range(3)] + [dice.choice((0, math.inf))]) for name in names}

        def cost(delays, before=before, costs=costs):
            is_kept = all(delays[x] - spare <= delays[y] for y in names for x, spare in before[y].items())
            return sum(costs[name][delays[name]] for name in names) if is_kept else math.inf

        found = cost(best_delays(costs, before))
        least = min(cost(dict(zip(names, each, strict=True))) for each in itertools.product(range(4), repeat=5))
        assert found < math.inf if shape == "any" else found == pytest.approx(least)


@pytest.mark.parametrize(("first_kwh", "second_kwh", "clean_for"), [(10, 1, "a"), (1, 10, "b")])
def test_the_one_clean_hour_goes_to_the_step_that_gains_most(first_kwh, second_kwh, clean_for):
    def terms(after, kwh):
        return StepTerms(after, 0, HOUR, 12 * HOUR, 0, 0.1, lambda starts: kwh * np.where(starts == 5 * HOUR, 50, 400))

    windows = windows_of({"a": terms([], first_kwh), "b": terms(["a"], second_kwh)}, HOUR, 0, 0.1)

    assert windows["a"].start_by + HOUR <= windows["b"].not_before
    assert (windows["a"].start_by >= 5 * HOUR) == (clean_for == "a")
    assert (windows["b"].not_before <= 5 * HOUR) == (clean_for == "b")


def test_margins_add_up_along_a_path_and_steps_that_cannot_run_together_take_turns():
    def safe_end(load):
        middle = {name: StepTerms(["a"], 0, HOUR, 20 * HOUR, 600, load, None) for name in "bcd"}
        return windows_of({"a": StepTerms([], 0, HOUR, math.inf, 600, load, None)} | middle, 300, 0, 0.1)["a"].safe_end

    assert safe_end(1 / 3) == 19 * HOUR - 2 * 600
    assert safe_end(1) == 17 * HOUR - 4 * 600


@pytest.mark.parametrize("mode", [{}, {"is_released": True}, {"engine_lost_at": NOON}])
def test_a_step_that_cannot_start_takes_no_room_at_the_gates(mode):
    _, second = chain({}, {"cpu": 8, "deadline_minutes": 125, "priority": 9})
    second = second.model_copy(update={"plan": plan_for()})
    other = job("other", cpu=8).model_copy(update={"plan": plan_for()})

    assert [gate.job.id for gate in gates_for([second, other], FLEET, after(60), **mode).opened] == ["other"]
    with pytest.raises(Conflict):
        released(second)


def test_a_step_behind_an_overrun_keeps_moving_back_and_is_never_overdue():
    first, second = chain({}, {})
    live, queue = [running(first)], queue_of([second], FLEET)
    assert timed(queue, NOON, live).jobs["b"].terms.not_before == after(60)

    terms = timed(queue, after(2000), live).jobs["b"].terms

    assert overdue_at(terms) > terms.not_before.timestamp() > after(2000).timestamp()
    assert not queue.lines.waiting_for_room


def test_a_step_follows_the_plan_before_it_and_has_none_while_that_has_no_place():
    queue = timed(queue_of(chain({}, {}), FLEET))
    first, second = queue.jobs.values()

    queue.adopt(first, plan_for(start=after(90)), NOON)
    assert second.terms.not_before == after(150)
    queue.adopt(first, plan_for().model_copy(update={"place": None}), NOON)
    assert timed(queue).jobs["b"].why_no_place == "It cannot be planned until 'a' has a place."
    queue.adopt(first, plan_for(), NOON)
    assert timed(queue).jobs["b"].is_plannable


def test_a_change_times_only_its_own_pipeline():
    first, second = chain({}, {})
    queue = timed(queue_of([first, second, linked(job("y"), [job("x")])], FLEET))
    queue.follow(["a"], FLEET, after(0.1))
    queue.untold.clear()

    assert list(timed(queue, after(0.1), [running(first, at=after(0.1))]).untold) == ["b"]


def test_with_no_forecast_a_step_keeps_the_margins_of_those_after_it_and_is_not_hurried():
    first = timed(queue_of(chain({}, {}, {"deadline_minutes": 900}), FLEET)).jobs["a"].terms

    assert (first.deadline, first.margin_seconds, first.start_by) == (after(780), 2 * 600, None)


@pytest.mark.parametrize(("count", "doubt_hours", "kept_hours"), [(2, 1, 2), (4, 8, 10), (1, 12, 12)])
def test_doubts_add_up_to_at_most_half_of_a_pipeline_s_slack(count, doubt_hours, kept_hours):
    terms = 0, HOUR, (20 + count) * HOUR, 0, 0.1, None, doubt_hours * HOUR
    steps = {str(number): StepTerms([str(number - 1)] * bool(number), *terms) for number in range(count)}

    assert windows_of(steps, 300, 0, 0.1)["0"].safe_end == (21 - kept_hours) * HOUR


@pytest.mark.parametrize(("percent_per_hour", "waits"), [("0.1", True), ("5", False)])
def test_steps_wait_for_a_small_gain_only_at_a_low_price_of_waiting(monkeypatch, percent_per_hour, waits):
    monkeypatch.setenv("LOWTIDE_WAIT_PERCENT_PER_HOUR", percent_per_hour)
    queue, values = Queue(HubSettings().gate_rules), [100] * 10 + [90] * 20
    carbon = Series(zone="GB", start=NOON, step_seconds=HOUR, values=values, basis="actual", source="test")
    queue.follow((), FLEET, NOON)
    for each in chain({}, {"deadline_minutes": 1200}):
        queue.take_in(each, NOON)

    list(queue.steps.retime(FleetState(NOON, FLEET, (), carbon={"GB": carbon})))

    assert (queue.jobs["b"].terms.not_before >= after(600)) == waits
