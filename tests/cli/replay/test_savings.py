from dataclasses import replace

import numpy as np
import pytest

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.carbon import Kind
from tests.cli.replay.test_simulation import PAST_HOURS, SCHEDULERS, cluster, grids, history, job, replay

ROOM = {"cpu_total": 4, "mem_total_gb": 16}
MARGINAL = Kind(signal="marginal")


def with_marginal(*zones):
    return {zone: replace(each, kind=MARGINAL) if zone in zones else each for zone, each in grids().items()}


@pytest.mark.parametrize("strategy", ["greedy", "lowtide"])
def test_assumed_watts_make_no_saving(strategy):
    clusters = [ClusterSpec(name="guessed", carbon_intensity=300, resources=ROOM), cluster("own", carbon_intensity=400)]
    found = replay([job(home="own")], clusters=clusters, hindsight=True)
    assert found.outcomes[strategy].saved_percent == pytest.approx(25)
    assert found.hindsight_bound_g is None
    assert any("counted at equal watts" in note for note in found.notes)


def test_a_job_with_no_home_saves_nothing_by_place():
    outcomes = replay([job(home=None)]).outcomes
    assert [outcomes[name].saved_g for name in ("run-now", "cleanest-now", "lowtide")] == pytest.approx([0, 0, 36])
    assert outcomes["lowtide"].saved_by_place_g == 0


def test_a_job_whose_baseline_was_filled_in_is_in_no_saving_and_is_counted_apart():
    carbon = grids() | {"COAL": history("COAL", [600] * 24)}
    carbon["COAL"].values[PAST_HOURS] = np.nan
    found = replay([job(), job("b", hours=24)], carbon, hindsight=True)
    lowtide = found.outcomes["lowtide"]
    assert (lowtide.co2_g, lowtide.co2_without_saving_g) == pytest.approx((24, 12))
    assert (lowtide.baseline_co2_g, lowtide.saved_g) == pytest.approx((72, 60))
    assert [each.jobs_without_saving for each in found.outcomes.values()] == [1] * 4
    assert found.hindsight_bound_g is None


@pytest.mark.parametrize("strategy", SCHEDULERS)
def test_jobs_keep_to_their_kind_and_each_kind_is_totalled_apart(strategy):
    found = replay([job(), job("b", home="sun")], with_marginal("COAL"), hindsight=True)
    score = found.outcomes[strategy]
    assert [run.cluster for run in score.runs] == ["coal", "sun"]
    assert (score.baseline_co2_g, score.marginal.co2_g, score.marginal.saved_g) == pytest.approx((48, 72, 0))
    assert found.hindsight_bound_g is None


def test_a_job_that_crosses_for_its_deadline_has_no_saving():
    score = replay([job(slack=20), job("b", slack=20)], with_marginal("COAL")).outcomes["lowtide"]
    assert (score.late, score.co2_g, score.saved_g, score.jobs_without_saving) == (0, pytest.approx(48), None, 1)


def test_a_fleet_of_marginal_zones_has_one_total_that_says_so():
    found = replay([job()], with_marginal("COAL", "SUN"))
    lowtide = found.outcomes["lowtide"]
    assert (found.signal, lowtide.saved_g, lowtide.marginal) == ("marginal", pytest.approx(60), None)
