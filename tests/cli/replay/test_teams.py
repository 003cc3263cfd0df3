"""Teams, priorities, clusters and data in a trace, and jobs that stay at home."""

import csv
import json
from datetime import UTC, datetime, timedelta

import pytest

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.api.teams import TeamSpec
from lowtide.errors import Refusal
from lowtide.files.tables import TableOptions
from lowtide_cli.replay.grids import Grids
from lowtide_cli.replay.inputs import read_inputs
from lowtide_cli.replay.results import TraceJob
from lowtide_cli.replay.virtual_hub import VirtualHub, as_admitted
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.scheduling.gates import OpenGate
from lowtide_hub.scheduling.timing import GateMode
from lowtide_hub.teams.shares import HALF_LIFE, STEADY_HOURS
from tests.cli.replay.test_command import replay
from tests.hub.makers import plan_for, queue_of

AT = datetime(2030, 1, 2, tzinfo=UTC)
ALIKE = {"resources": {"cpu_total": 16, "mem_total_gb": 64}, "watt_cpu": 30, "pue": 1}
CLUSTERS = [
    {"name": name, "carbon_intensity": g, **ALIKE} for name, g in (("clean", 100), ("mid", 300), ("dirty", 500))
]
USUAL = {"submitted_at": AT.isoformat(), "runtime_minutes": 60, "deadline_minutes": 600, "cpu": 10, "mem_gb": 1}


@pytest.fixture
def files(tmp_path):
    def write(*jobs, teams=None, clusters=CLUSTERS):
        """Each job takes 0.3 kWh."""
        rows = [{"job_id": f"j{number}", **USUAL, **job} for number, job in enumerate(jobs)]
        with (tmp_path / "jobs.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, dict.fromkeys(name for row in rows for name in row))
            writer.writeheader()
            writer.writerows(rows)
        (tmp_path / "clusters.json").write_text(json.dumps(clusters))
        (tmp_path / "teams.json").write_text(json.dumps(teams))
        given = tmp_path / "jobs.csv", "--clusters", tmp_path / "clusters.json"
        return *given, *(("--teams", tmp_path / "teams.json") if teams else ())

    return write


def summary(*arguments):
    return json.loads(replay(*arguments, "--json"))


def grams(found):
    return [round(each["co2_g"], 6) for each in found["strategies"].values()]


def jobs_in(given):
    return read_inputs(given[0], given[2], (), TableOptions(timezone="UTC"), 60, teams=(*given, None, None)[4]).jobs


def test_each_team_has_its_delay_and_saving_in_the_json_the_table_and_the_report(files, tmp_path):
    pinned = {"team": "<b>[red]", "home_cluster": "dirty", "affinity_clusters": "dirty"}
    given = files(pinned, pinned, {"team": "blue", "home_cluster": "dirty"}, {"home_cluster": "mid"})

    teams = summary(*given)["teams"]
    table, page = replay(*given, "--report", tmp_path / "report.html"), (tmp_path / "report.html").read_text()

    found = {name: (each["jobs"], round(each["saved_g"])) for name, each in teams.items()}
    assert found == {"<b>[red]": (2, 0), "admin": (1, 60), "blue": (1, 120)}
    assert teams["<b>[red]"]["delay_minutes"]["max"] == 60
    assert "<b>[red]" in table
    assert '<th scope="row">&lt;b&gt;[red]</th>' in page


def test_a_trace_with_no_teams_shows_none(files):
    assert summary(*files({}))["teams"] == {}


@pytest.mark.parametrize("is_by_flag", [True, False])
def test_no_strategy_and_no_bound_takes_a_job_from_a_home_that_it_must_stay_at(files, monkeypatch, is_by_flag):
    monkeypatch.setenv("LOWTIDE_MIGRATION_ALLOWED", str(is_by_flag))

    found = summary(*files({"home_cluster": "dirty"}), "--hindsight", *["--stay-home"] * is_by_flag)

    assert (grams(found), found["saved_by_place_g"], found["stay_home"]) == ([150] * 4, 0, True)
    assert found["hindsight_bound_g"] == pytest.approx(150, rel=1e-3)


@pytest.mark.parametrize(("routes", "co2_g", "move_g"), [({}, 150, 0), ({"dirty": {"mid": 2}}, 115, 25)])
def test_data_leaves_home_only_by_a_route_and_pays_for_it(files, monkeypatch, routes, co2_g, move_g):
    monkeypatch.setenv("LOWTIDE_NETWORK_G_PER_GB", json.dumps(routes))
    monkeypatch.setenv("LOWTIDE_MIGRATION_PENALTY_G", "5")

    found = summary(*files({"home_cluster": "dirty", "data_gb": 10}), "--hindsight")

    assert grams(found) == [150, 150, co2_g, co2_g]
    assert (found["move_g"], found["saved_g"]) == pytest.approx((move_g, 150 - co2_g))
    assert found["hindsight_bound_g"] == pytest.approx(co2_g, rel=1e-3)


def test_the_higher_priority_starts_first_where_one_job_must_be_late(files, tmp_path):
    pressed = {"deadline_minutes": 60, "affinity_clusters": "clean"}
    replay(*files(pressed, pressed | {"priority": 5}), "--schedule-out", tmp_path / "out.csv")

    starts = {row["job_id"]: row["start"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())}
    assert starts == {"j0": "2030-01-02T01:00:00Z", "j1": "2030-01-02T00:00:00Z"}


def test_no_strategy_runs_more_of_a_team_at_once_than_its_quota(files):
    found = summary(*files(*[{"team": "red", "cpu": 4}] * 4, teams=[{"name": "red", "quota": {"cpu": 8}}]))

    waits = [each["teams"]["red"]["delay_minutes"]["max"] for each in found["strategies"].values()]
    assert waits == [0, 60, 60, 60]


def test_the_team_with_more_weight_waits_less_for_contended_room(files):
    jobs = [{"team": team, "cpu": 4, "deadline_minutes": 6000} for team in ("light", "heavy") for _ in range(12)]

    teams = summary(*files(*jobs, teams=[{"name": "heavy", "weight": 3}], clusters=CLUSTERS[:1]))["teams"]

    assert [teams[name]["delay_minutes"]["max"] for name in ("heavy", "light")] == [180, 300]


def test_a_light_team_of_large_jobs_gets_its_due_and_no_more(files, tmp_path):
    large = {"team": "light", "cpu": 8, "runtime_minutes": 720, "deadline_minutes": 720}
    small = large | {"team": "heavy", "cpu": 4, "runtime_minutes": 240, "deadline_minutes": 240}
    given = files(*[large] * 6, *[small] * 64, teams=[{"name": "heavy", "weight": 3}], clusters=CLUSTERS[:1])
    replay(*given, "--schedule-out", tmp_path / "out.csv")

    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    started = [row["job_id"] for row in rows if datetime.fromisoformat(row["start"]) < AT + timedelta(days=3)]
    assert sum(int(name[1:]) < 6 for name in started) * 8 * 12 == 16 * 72 / 4


def test_a_job_runs_on_the_type_of_gpu_that_it_names_at_that_types_watts(files, tmp_path):
    a100, t4 = {"a100": {"count": 1, "watts": 400}}, {"t4": {"count": 1, "watts": 70}}
    clusters = [CLUSTERS[0] | {"gpus": t4}, CLUSTERS[1] | {"gpus": a100 | t4}]

    found = summary(
        *files({"gpu": 1, "gpu_type": "A100"}, clusters=clusters), "--hindsight", "--schedule-out", tmp_path / "out.csv"
    )
    free = summary(*files({"gpu": 1, "home_cluster": "mid"}, clusters=clusters), "--hindsight")

    assert (grams(found), found["hindsight_bound_g"]) == ([210] * 4, pytest.approx(210, rel=1e-3))
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "j0,mid,2030-01-02T00:00:00Z,a100"
    assert (free["saved_g"], free["hindsight_bound_g"]) == (pytest.approx(0.37 * 200), None)


@pytest.mark.parametrize("cell", ["clean;MID", "mid clean", "clean, mid", "clean|mid", "['clean', \"mid\"]"])
def test_a_list_of_clusters_may_be_written_in_the_usual_ways(files, cell):
    assert jobs_in(files({"affinity_clusters": cell}))[0].affinity_clusters == ("clean", "mid")


def test_a_team_has_one_spelling_and_lends_its_home_to_jobs_that_name_none(files):
    given = files(
        {"team": "RED"}, {"team": "red", "home_cluster": "mid"}, teams=[{"name": "Red", "home_cluster": "dirty"}]
    )

    assert [(job.team, job.home_cluster) for job in jobs_in(given)] == [("Red", "dirty"), ("Red", "mid")]


def test_slurms_account_is_a_team_and_a_type_of_gpu_that_the_fleet_lacks_binds_nothing(files):
    given = files({}, clusters=[CLUSTERS[0] | {"resources": ALIKE["resources"] | {"gpu_total": 1}}])
    given[0].write_text("JobID|Account|Submit|Elapsed|AllocTRES\n1|bio|2030-01-02T00:00|01:00:00|cpu=1,gres/gpu:v100=1")

    [job] = jobs_in(given)

    assert (job.team, job.gpu, job.gpu_type) == ("bio", 1, ())


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ({"priority": 1.5}, "column priority: '1.5' is not a priority"),
        ({"affinity_clusters": "clean;dirt"}, "names the unknown cluster 'dirt'"),
        ({"data_gb": -1}, "is negative"),
        ({"data_gb": 5}, "nothing says where it lies"),
        ({"data_gb": 5, "home_cluster": "mid", "affinity_clusters": "clean"}, "mid, which could never run the job"),
        ({"team": "red"}, "has a quota of 8 CPUs, and the job alone needs 10"),
        ({"gpu": 1, "gpu_type": "A100"}, "is not among the clusters' types of GPU"),
    ],
)
def test_a_job_that_could_never_run_as_written_is_refused_by_its_line(files, job, words):
    with pytest.raises(Refusal, match=f"line 2.*{words}"):
        jobs_in(files(job, teams=[{"name": "red", "quota": {"cpu": 8}}]))


def test_a_job_that_must_stay_at_a_cordoned_home_ends_the_replay_with_the_reason(files):
    given = files({"home_cluster": "mid"}, clusters=[CLUSTERS[0], CLUSTERS[1] | {"cordoned": True}])

    with pytest.raises(Refusal, match=r"job j0: can never run.*on mid, it is cordoned"):
        replay(*given, "--stay-home")


async def test_the_cycle_is_told_each_teams_terms_and_its_use_up_to_each_jobs_end():
    now, clusters = AT, {"clean": Cluster(spec=ClusterSpec(**CLUSTERS[0]))}
    teams, grids = (
        [TeamSpec(name="red", weight=3, quota={"cpu": 8})],
        Grids({}, EngineSettings(), perfect_forecast=False),
    )
    hub = VirtualHub(clusters, teams, grids, lambda: now, is_released=False)
    job = as_admitted(TraceJob("a", AT, HALF_LIFE / timedelta(minutes=1), 999, 4, 1, team="red"))
    hub.submit(job)
    queue = queue_of([job], clusters, AT)
    async with hub.gates([], GateMode(None, is_released=False)) as (_, open_gates):
        await open_gates([OpenGate(queue.jobs["a"], clusters["clean"].site, plan_for("clean", AT))])

    now += 2 * HALF_LIFE
    red = (await hub.changes(queue)).teams["red"]

    assert (red.weight, red.quota, red.recent.cpu) == (3, {"cpu": 8}, pytest.approx(4 * STEADY_HOURS / 4))
