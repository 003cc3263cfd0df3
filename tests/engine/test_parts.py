"""The parts that are chosen for a job that can pause, against trying every set of slots."""

import random
from itertools import combinations, groupby

import numpy as np
import pytest

from lowtide_decision_engine.carbon.synthetic import synthetic_grid
from lowtide_decision_engine.placement.planner.parts import Pausing


def pausing(intensity, work, room=None, **fields):
    usual = {"end_by": len(intensity), "checkpoint": 0, "most_pauses": 16}
    has_room = np.array(room or [1] * len(intensity), bool)
    return Pausing(np.array(intensity, float), has_room, work, **usual | fields)


def least_cost(intensity, work, room, most_pauses):
    costs = []
    for slots in combinations(range(len(intensity)), work):
        starts = [next(each) for _, each in groupby(enumerate(slots), lambda each: each[1] - each[0])]
        if len(starts) <= most_pauses + 1 and all(all(room[slot : slot + work - done]) for done, slot in starts):
            costs.append(sum(intensity[slot] for slot in (*slots, *(slot for _, slot in starts[1:]))))
    return min(costs, default=np.inf)


def test_no_set_of_slots_is_cleaner_once_each_restart_is_paid_for():
    draw = random.Random(3)
    for _ in range(150):
        intensity, work = [draw.choice((10, 20, 100, 300)) for _ in range(11)], draw.randint(1, 6)
        room, most = [draw.random() < 0.9 for _ in intensity], draw.randint(0, 3)

        found = pausing(intensity, work, room, most_pauses=most).starting_after(0)

        assert found.cost == pytest.approx(least_cost(intensity, work, room, most))
        assert sum(end - start for start, end in found.spans) == (work if found.spans else 0)


@pytest.mark.parametrize(("dirty", "parts"), [(195, 1), (205, 2)])
def test_a_pause_must_gain_more_than_saving_loading_and_starting_cost(dirty, parts):
    """Three dirty slots are swapped for clean ones. Saving, loading and starting take a clean slot each."""
    job = pausing([100] * 4 + [dirty] * 3 + [100] * 20, 10, checkpoint=1)

    assert len(job.starting_at(0).spans) == parts


def test_the_loadings_of_all_its_pauses_fit_before_the_deadline():
    intensity = ([1] * 4 + [900] * 3) * 4

    for end_by in range(14, 28):
        spans = pausing(intensity, 14, checkpoint=0.9, end_by=end_by).starting_at(0).spans

        assert spans[-1][1] <= end_by
        assert sum(end - start for start, end in spans) == pytest.approx(14 + 0.9 * (len(spans) - 1))
    assert len(spans) == 4


def test_a_job_of_days_pauses_on_the_edges_of_carbon_s_own_steps():
    day = np.repeat([100] * 17 + [500] * 4 + [100] * 3, 12)

    spans = pausing(np.tile(day, 5)[7:].tolist(), 12 * 70, origin=7).starting_at(0.3).spans

    assert [(end + 7) % 288 for _, end in spans[:-1]] == [17 * 12] * 3
    assert [(start + 7) % 288 for start, _ in spans[1:]] == [21 * 12] * 3


@pytest.mark.parametrize("checkpoint", [0.1, 1, 4])
def test_a_pause_that_was_planned_is_not_put_off_as_its_time_comes(checkpoint):
    """On a smooth curve, the next slot is always almost as good a time to stop."""
    wind = synthetic_grid()["DEMO-WIND"].values

    def parts(now):
        job = pausing(np.tile(wind, 4).tolist(), 76 - now, checkpoint=checkpoint, end_by=270, wait_per_slot=1e-6)
        return job.when_running(now).spans

    paused_at = next(now for now in np.arange(14.3, 70) if parts(now)[0][0] > now + 1)

    assert paused_at == pytest.approx(parts(14.3)[0][1], abs=2)
