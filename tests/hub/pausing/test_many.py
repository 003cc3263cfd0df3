"""Many jobs that pause at once."""

import random

from lowtide.messages.planning import Part, hold
from lowtide.resources import RESOURCE_UNITS, Resources
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.levels import Levels
from lowtide_hub.scheduling.pauses import MOST_LOOKS, Reviews
from lowtide_hub.scheduling.room import Room
from lowtide_hub.teams.shares import TeamState
from tests.hub.makers import NOON, RULES, after, calls_in, cluster, copies_of, fleet_of, job, running
from tests.hub.pausing.test_rules import GB, paused, started

PARTS = (Part(start=after(180), end=after(301), co2_g=1),)


def pause_all(live, fleet, waiting=()):
    reviews = Reviews(RULES)
    reviews.question(live, fleet, waiting)
    return reviews.decide(live, {each.id: PARTS for each in live}, fleet, waiting)


def test_four_times_the_jobs_cost_four_times_as_much_to_pause():
    clusters, teams = fleet_of(cluster("gb", cpu=999)), {"admin": TeamState(1, {"cpu": 999})}

    def cost(count):
        live, waiting = copies_of(started(mem_gb=0.1), count), copies_of(paused(mem_gb=0.1), count, "p")
        changes = []
        calls = calls_in(
            lambda: changes.extend(pause_all(live, FleetState(after(60), clusters, live, teams=teams), waiting))
        )
        assert len(changes) == count
        return calls

    assert cost(40) < 4.5 * cost(10)


def test_any_number_of_jobs_is_reviewed_in_a_few_looks():
    live, reviews = copies_of(started(), 1500), Reviews(RULES)

    assert sum(len(reviews.due(live, after(60))) for _ in range(MOST_LOOKS)) == 1500


def test_jobs_that_pause_together_do_not_count_on_the_same_room():
    live = copies_of(started(), 2)
    other = running(job("other", GB, cpu=4, runtime_minutes=600), at=after(60))

    changes = pause_all(live, FleetState(after(60), GB, [*live, other]))

    assert [each.job.id for each in changes] == ["j0"]


def test_levels_agree_with_a_room_that_is_added_up_anew():
    dice, capacity = random.Random(1), Resources(cpu=12, mem_gb=1)

    def span():
        start = dice.randrange(30)
        return Resources(cpu=dice.randint(1, 4)), after(start), after(start + dice.randint(1, 15))

    holds = [hold(*span()) for _ in range(10)]
    levels, answers = Levels(capacity, holds, RESOURCE_UNITS), set()
    for _ in range(200):
        levels.give_back([holds.pop(0)])
        holds.append(hold(*span()))
        levels.take(holds[-1:])
        answers.add(answer := levels.has_room_between(*(asked := span())))
        assert answer == Room(capacity, holds, NOON).has_room_between(*asked)
    assert answers == {True, False}
