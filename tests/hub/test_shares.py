import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lowtide.api.teams import ADMIN
from lowtide.resources import Resources
from lowtide_hub.teams.shares import STEADY_HOURS, RecentUse, dominant_resource, dominant_share, dues, within_quota
from tests.hub.makers import NOON, after, job, running

FLEET = Resources(cpu=100, mem_gb=400, gpu=10)
ALL_CPUS = Resources(cpu=1000)


def test_a_share_is_that_of_the_resource_of_which_most_is_taken():
    use = Resources(cpu=10, mem_gb=10, gpu=4)
    assert (dominant_resource(use, FLEET), dominant_share(use, FLEET)) == ("gpu", 0.4)
    assert dominant_share(use, Resources(cpu=100)) == 0.1
    assert dominant_share(use, Resources()) == 0


def test_backlogged_teams_are_due_shares_by_weight():
    assert dues({"a": ALL_CPUS, "b": ALL_CPUS}, {"a": 3}, FLEET) == pytest.approx({"a": 0.75, "b": 0.25})


def test_what_an_idle_or_modest_team_leaves_is_lent_to_the_others():
    wanted = {"idle": Resources(), "modest": Resources(cpu=10), "a": ALL_CPUS, "b": ALL_CPUS}
    found = dues(wanted, {"idle": 9, "modest": 9, "a": 2}, FLEET)
    assert found == pytest.approx({"idle": 0, "modest": 0.1, "a": 0.6, "b": 0.3})


def test_teams_that_need_different_resources_cost_each_other_little():
    found = dues({"cpus": ALL_CPUS, "gpus": Resources(cpu=100, gpu=100)}, {}, FLEET)
    assert found == pytest.approx({"cpus": 1 / 1.1, "gpus": 1 / 1.1})


def test_a_team_wants_no_more_than_its_quota_lets_run():
    assert within_quota(Resources(cpu=200, mem_gb=400), {"cpu": 32, "gpu": 0}) == Resources(cpu=32, mem_gb=64)


AMOUNTS = st.builds(Resources, cpu=st.integers(0, 300), mem_gb=st.integers(0, 900), gpu=st.integers(0, 30))


@settings(deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
@given(st.lists(st.tuples(AMOUNTS, st.sampled_from([0.01, 1, 2, 1000])), max_size=8))
def test_dues_fit_the_fleet_and_only_a_resource_that_is_used_up_leaves_a_team_short(teams):
    wanted, weights = ({str(n): each[part] for n, each in enumerate(teams)} for part in (0, 1))
    found = dues(wanted, weights, FLEET)
    parts = {team: found[team] / full for team, each in wanted.items() if (full := dominant_share(each, FLEET))}
    given_out = Resources.total(wanted[team].times(part) for team, part in parts.items())
    assert dominant_share(given_out, FLEET) <= 1 + 1e-6
    spent = [name for name, has in FLEET if given_out[name] > has - 1e-3]
    for team in (team for team, part in parts.items() if part < 1 - 1e-6):
        users = ([other for other in parts if wanted[other][name]] for name in spent if wanted[team][name])
        level = found[team] / weights[team]
        assert any(all(found[other] / weights[other] <= level + 1e-6 for other in each) for each in users)


def test_recent_use_halves_in_six_hours_and_is_then_forgotten():
    use = RecentUse()
    use.note([running(job(cpu=4))], NOON)
    use.note([], after(360))
    assert use.hours(after(360))[ADMIN].cpu == pytest.approx(4 * STEADY_HOURS / 2)
    assert use.hours(after(720))[ADMIN].cpu == pytest.approx(4 * STEADY_HOURS / 4)
    assert use.hours(after(60 * 24 * 30)) == {}


def test_recent_use_counts_nodes_and_does_not_depend_on_how_often_it_is_noted():
    seldom, often, nodes = RecentUse(), RecentUse(), {ADMIN: Resources(cpu=6)}
    seldom.note([running(job(cpu=4))], NOON, nodes)
    for minute in range(60):
        often.note([running(job(cpu=4))], after(minute), nodes)
    assert often.hours(after(60))[ADMIN].cpu == pytest.approx(seldom.hours(after(60))[ADMIN].cpu)
    assert 9 < seldom.hours(after(60))[ADMIN].cpu < 10
