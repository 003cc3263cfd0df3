"""A Pod's own counter holds all that it drew, while a GPU's also holds what others drew."""

import pytest

from lowtide_hub.meters.counters import Unmetered
from lowtide_hub.meters.exporters import DCGM, EARLY_KEPLER, KEPLER_CPU, PodMeters, Samples

LIFE = range(3, 100, 10)


def pod(metric, counter, times, end=100):
    return PodMeters("a", 0, end, 9999, {metric: [Samples({}, [(at, counter(at)) for at in times])]})


@pytest.mark.parametrize("metric", [KEPLER_CPU, EARLY_KEPLER])
@pytest.mark.parametrize(
    ("counter", "times"),
    [
        pytest.param(lambda at: 900 + min(at, 100), (*LIFE, 103), id="before the first scrape"),
        pytest.param(lambda at: 1 if at < 0 else 901 + min(at, 100), (-7, *LIFE, 103), id="after its sandbox's"),
        pytest.param(lambda at: at if at < 100 else 1000, (*LIFE, 103), id="after the last, and shown once"),
        pytest.param(lambda at: at if at < 100 else 1000, (*LIFE, 103, 113, 123), id="after the last"),
    ],
)
def test_a_burst_at_the_edge_of_a_quiet_pods_life_counts(metric, counter, times):
    [drawn], _ = pod(metric, counter, times).cpus(has_gpus=False)
    assert drawn.total == pytest.approx(1000)


def test_a_pods_counter_that_stands_at_some_value_never_moved():
    with pytest.raises(Unmetered, match="never moved"):
        pod(KEPLER_CPU, lambda at: 7, LIFE).cpus(has_gpus=False)


def test_a_gpu_whose_value_is_renewed_every_third_scrape_is_not_at_rest_after_the_pod():
    """What it shows after the Pod is mostly what the next Pod drew."""
    meters = pod(DCGM[0], lambda at: 5e8 + (10 * at if at < 100 else 1150), (*LIFE, 103, 113, 123))
    [drawn], _ = meters.gpus(are_whole=True)
    assert drawn.total == pytest.approx(1000)


def test_a_gpus_counter_that_gets_stuck_gives_no_figure():
    meters = pod(DCGM[0], lambda at: 5e8 + 200 * min(at, 603), range(3, 3600, 10), end=3600)
    with pytest.raises(Unmetered, match="stood still for 2990 s"):
        meters.gpus(are_whole=True)


def test_a_gpus_counter_that_is_renewed_less_often_than_it_is_scraped_is_not_stuck():
    meters = pod(DCGM[0], lambda at: 5e8 + 200 * (at // 30 * 30), range(3, 3600, 10), end=3600)
    [drawn], _ = meters.gpus(are_whole=True)
    assert drawn.total == pytest.approx(200 * 3600, rel=0.01)


def test_a_first_value_that_no_node_could_have_drawn_gives_no_figure():
    with pytest.raises(Unmetered, match="no meter could give"):
        pod(EARLY_KEPLER, lambda at: 5e8 + at, LIFE).cpus(has_gpus=False)
