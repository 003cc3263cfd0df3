"""Traces whose runtimes are not known when their jobs are submitted."""

from dataclasses import replace
from datetime import timedelta

import pytest

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.errors import Refusal
from lowtide.files.carbon import read_carbon
from lowtide.files.tables import TableOptions
from lowtide_cli.replay.results import LOWTIDE, TraceJob
from lowtide_cli.replay.simulation import compare
from lowtide_cli.replay.trace import read_trace
from lowtide_decision_engine.settings import EngineSettings
from tests.hub.makers import NOON, after, cluster_body

HEADER = "job_id,submitted_at,runtime_minutes,deadline_minutes,cpu,mem_gb,series,estimated_minutes\n"


@pytest.fixture
def play(tmp_path):
    """On a grid that gets cleaner every hour, so that each job waits as long as it may. Only 11:00 is clean too."""
    hours = {hour: 900 * 0.9 ** max(0, hour) for hour in range(-24, 48)} | {-1: 10}
    rows = (f"{after(60 * hour).isoformat()},GB,{grams:.1f}\n" for hour, grams in hours.items())
    (tmp_path / "carbon.csv").write_text("timestamp,zone,intensity\n" + "".join(rows))
    carbon, fleet = read_carbon([tmp_path / "carbon.csv"]), [ClusterSpec(**cluster_body("gb"))]
    options = {"perfect_forecast": True, "played": [LOWTIDE]}
    return lambda *jobs: compare(jobs, fleet, carbon, EngineSettings(), **options).outcomes[LOWTIDE]


def trace_job(job_id, minutes=60, deadline=360, estimate=None):
    about = {"series": "etl", "estimated_minutes": estimate, "is_runtime_known": False}
    return TraceJob(job_id, NOON, minutes, deadline, 1, 1, **about)


def test_a_job_runs_for_its_true_time_and_is_planned_on_its_estimate(play):
    job = trace_job("a", estimate=20)
    guessed, known = play(job), play(replace(job, is_runtime_known=True))
    assert (guessed.runs[0].start, known.runs[0].start) == (after(300), after(290))
    assert guessed.runs[0].end - guessed.runs[0].start == timedelta(hours=1)
    assert play(trace_job("a", 90, estimate=20), trace_job("b", 400, estimate=20)).late_through_waiting == 1


def test_a_waiting_job_starts_in_time_once_its_series_has_run_long(play):
    at_once = [trace_job(f"first-{number}", 90, deadline=20, estimate=20) for number in range(3)]
    score = play(*at_once, trace_job("waiting", 90, estimate=20))
    assert (score.late, score.late_through_waiting) == (3, 0)
    assert score.runs[-1].start > after(90)


def test_a_paused_step_goes_on_in_time_once_the_series_of_a_later_step_has_run_long(play):
    at_once = [trace_job(f"first-{number}", 240, deadline=20, estimate=20) for number in range(3)]
    early = TraceJob("early", after(-60), 120, 900, 1, 1, pausable=True)
    later = replace(trace_job("later", 240, 900, estimate=20), submitted_at=after(-60), after=("early",))

    score = play(early, later, *at_once)

    assert score.runs[0].start == after(-60)
    assert score.runs[0].end > after(240)
    assert (score.late, score.late_through_waiting) == (3, 0)


def test_an_empty_cell_is_no_estimate_and_a_bad_one_is_refused(tmp_path):
    def read(*cells):
        rows = (f"j{number},{NOON.isoformat()},60,30,1,1,etl,{cell}\n" for number, cell in enumerate(cells))
        (tmp_path / "jobs.csv").write_text(HEADER + "".join(rows))
        return read_trace(tmp_path / "jobs.csv", TableOptions()).jobs.values()

    assert [(job.estimated_minutes, job.is_runtime_known) for job in read("", 25)] == [(None, False), (25, False)]
    for cell in ("0", "-5", "soon", "1e12"):
        with pytest.raises(Refusal, match="estimated_minutes"):
            read(cell)
