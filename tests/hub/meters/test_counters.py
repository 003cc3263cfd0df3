"""What a counter's samples say of a Pod's life, at their edges and where they are broken."""

import pytest

from lowtide_hub.meters.counters import TooEarly, Unmetered, joined, measure
from lowtide_hub.meters.exporters import KEPLER_CPU


def total(samples, start=0, end=100, now=1000, **kind):
    return sum(each.total for each in measure([samples], start, end, now, "It", **kind))


def scraped(counter, times=range(3, 100, 10)):
    return [(at, counter(at)) for at in times]


def test_a_burst_before_the_first_scrape_counts_since_a_pods_counter_begins_at_zero():
    assert total(scraped(lambda at: 40 + 10 * at)) == pytest.approx(1040)


def test_what_a_gpu_drew_for_the_pods_before_and_after_does_not_count():
    assert total(scraped(lambda at: 5e8 + 10 * at, range(-27, 140, 10)), of_cards=True) == pytest.approx(1000)


def test_a_counter_that_comes_to_rest_gives_the_exact_total():
    assert total(scraped(lambda at: 10 * at if at < 100 else 1033, range(3, 140, 10))) == pytest.approx(1033)


def test_a_reset_that_lost_nothing_is_bridged():
    assert total(scraped(lambda at: 10 * at if at <= 43 else 10 * (at - 43))) == pytest.approx(1000)


@pytest.mark.parametrize(
    ("samples", "why"),
    [
        (scraped(lambda at: 10 * at if at < 50 else 10 * (at - 52)), "was reset"),
        (scraped(lambda at: 5e8 + 10 * at - 1e6 * (at > 50)), "ran backwards"),
        (scraped(lambda at: 10 * at, (3, 13, 23, 73, 83, 93)), "gap of 50 s"),
        (scraped(lambda at: 10 * at, range(53, 100, 10)), "gap of 53 s"),
        (scraped(lambda at: 9e18 if at == 43 else 10 * at), "no meter could give"),
    ],
)
def test_samples_that_leave_too_much_unknown_give_no_figure(samples, why):
    with pytest.raises(Unmetered, match=why):
        total(samples)


def test_a_missed_scrape_is_bridged():
    assert total(scraped(lambda at: 10 * at, (3, 13, 23, 43, 53, 63, 73, 83, 93))) == pytest.approx(1000)


def test_nothing_is_said_before_the_last_scrapes_are_in():
    with pytest.raises(TooEarly):
        total(scraped(lambda at: 10 * at), now=105)


def test_a_container_that_ran_for_a_part_of_its_pods_life_counts_only_then():
    first, second = scraped(lambda at: 10 * at, (3, 13, 23)), scraped(lambda at: 20 * (at - 33), range(43, 100, 10))
    assert [each.total for each in measure([first, second], 0, 100, 1000, "It")] == pytest.approx([330, 1340])


def test_a_counter_whose_labels_change_goes_on_as_one():
    assert joined([[(3, 30)], [(1, 10), (2, 20)], [(1.5, 9)]]) == [(1, 10), (2, 20), (3, 30)]


def test_names_stay_text_in_a_query():
    selector = KEPLER_CPU.selector('a"b', ["x.y", "z|.*"])
    assert selector == r'kepler_pod_cpu_joules_total{pod_namespace="a\"b",pod_name=~"x\\.y|z\\|\\.\\*"}'
