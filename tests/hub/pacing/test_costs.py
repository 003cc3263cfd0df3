from math import nan

import pytest

from lowtide.carbon import Series
from rigs.ensembles_clock import member, simulate
from tests.hub.makers import NOON

DIRTY, CLEAN = 500, 100


def launched(grids, costs, home=None):
    """The members and intensities at which 12 short tasks start, with a day to run them."""
    body = {
        "algorithm": {"name": "workload-demand"},
        "members": [member(name, min_size=0, max_size=4) for name in grids],
        "jobs": [{"name": "nap", "count": 12, "runtime_minutes": 30}],
        "check_seconds": 900,
        "deadline_minutes": 24 * 60,
    }

    def forecast(name, now):
        return Series(zone=name, start=NOON, step_seconds=3600, values=grids[name], basis="forecast", source="test")

    money = {"cost_per_node_hour": costs, "carbon_price": 100, "home_member": home}
    outcome = simulate(body, {"nap": [1800] * 12}, NOON, forecast, **money)
    return {(run.member, grids[run.member][(run.start - NOON).seconds // 3600]) for run in outcome.runs}


@pytest.mark.parametrize(("away", "used"), [(1, ("de", CLEAN)), (2, ("gb", DIRTY)), (nan, ("gb", DIRTY))])
def test_an_ensemble_leaves_its_home_for_a_cleaner_member_only_within_the_carbon_price(away, used):
    assert launched({"gb": [DIRTY] * 24, "de": [CLEAN] * 24}, {"gb": 1, "de": away}, home="gb") == {used}


@pytest.mark.parametrize(("cost", "intensity"), [(1, CLEAN), (nan, DIRTY)])
def test_an_ensemble_waits_for_cleaner_hours_only_if_their_price_is_known(cost, intensity):
    assert launched({"gb": [DIRTY] * 8 + [CLEAN] * 16}, {"gb": cost}) == {("gb", intensity)}
