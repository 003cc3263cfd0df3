"""Pipelines in a trace."""

from dataclasses import replace
from datetime import timedelta

import pytest

from lowtide.errors import Refusal
from lowtide.files.tables import TableOptions
from lowtide_cli.replay.trace import read_trace
from tests.cli.replay.test_simulation import cluster, job, replay

HEADER = "job_id,submitted_at,runtime_minutes,deadline_minutes,cpu,mem_gb,team,after"


def read(tmp_path, *rows, slack_minutes=None):
    lines = (f"{name},2030-01-01T00:00:00Z,60,{due},1,1,{team},{after}" for name, due, team, after in rows)
    (path := tmp_path / "jobs.csv").write_text("\n".join((HEADER, *lines)))
    return {each.job_id: each for each in read_trace(path, TableOptions(), slack_minutes).jobs.values()}


def test_a_step_with_no_deadline_is_due_with_those_after_it_and_slack_counts_from_the_whole_chain(tmp_path):
    jobs = read(tmp_path, ("c", "", "", "a;b"), ("b", "", "", "a"), ("a", "", "", ""), slack_minutes=100)

    assert {name: each.deadline_minutes for name, each in jobs.items()} == dict.fromkeys("abc", 280)


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        (("red", "b"), ("red", "a"), "makes a cycle: b after a after b"),
        (("red", ""), ("red", "z"), "names 'z', which is no job of its team"),
        (("red", ""), ("blue", "a"), "names 'a', which is no job of its team"),
    ],
)
def test_a_link_that_the_hub_would_refuse_is_refused(tmp_path, first, second, said):
    with pytest.raises(Refusal, match=said):
        read(tmp_path, ("a", 600, *first), ("b", 600, *second))


def test_a_fan_that_must_take_turns_runs_in_order_and_on_time_against_a_baseline_in_order():
    middle = [replace(job(f"m{number}", slack=900), after=("first",)) for number in range(4)]
    last = replace(job("last", slack=900), after=tuple(each.job_id for each in middle))
    jobs = [last, *middle, job("first", slack=2000)]

    outcomes = replay(jobs, clusters=[cluster("coal")]).outcomes

    for outcome in outcomes.values():
        runs = {run.job_id: run for run in outcome.runs}
        assert all(runs[each.job_id].start >= runs[name].end for each in jobs for name in each.after)
        assert outcome.late == 0
    assert outcomes["run-now"].runs[0].start == last.submitted_at + timedelta(hours=2)


def test_a_pausable_step_leaves_the_clean_hours_to_a_larger_step_after_it():
    first = replace(job("first", runtime=180, cpu=0.5, slack=900, home="sun"), pausable=True)
    second = replace(job("second", runtime=120, slack=600, home="sun"), after=("first",))

    outcome = replay([first, second], clusters=[cluster("sun")], perfect_forecast=True).outcomes["lowtide"]

    assert outcome.runs[0].end <= outcome.runs[1].start == first.submitted_at + timedelta(hours=4)


@pytest.mark.parametrize("blank", ["NA", "NULL", r"\N", "None", "-"])
def test_an_exports_word_for_nothing_is_no_series_no_step_and_not_pausable(tmp_path, blank):
    row = f"a,2030-01-01T00:00:00Z,60,600,1,1,,{blank},{blank},{blank}"
    (path := tmp_path / "jobs.csv").write_text(f"{HEADER},series,pausable\n{row}")

    [only] = read_trace(path, TableOptions()).jobs.values()

    assert (only.after, only.series, only.pausable) == ((), None, False)


def test_a_job_whose_id_is_such_a_word_can_be_run_after(tmp_path):
    assert read(tmp_path, ("na", 600, "", ""), ("b", 600, "", "na"))["b"].after == ("na",)


@pytest.mark.parametrize(("yes", "no"), [("t", "f"), ("Y", "N"), ("1.0", "0.0")])
def test_lists_and_flags_are_read_as_postgresql_and_pandas_write_them(tmp_path, yes, no):
    steps = {"a": ("{}", yes), "b": ("{a}", no), "c": ('"{a,b}"', no)}
    rows = (f"{name},2030-01-01T00:00:00Z,60,600,1,1,,{after},{flag}" for name, (after, flag) in steps.items())
    (path := tmp_path / "jobs.csv").write_text("\n".join((f"{HEADER},pausable", *rows)))

    found = [(each.after, each.pausable) for each in read_trace(path, TableOptions()).jobs.values()]

    assert found == [((), True), (("a",), False), (("a", "b"), False)]
