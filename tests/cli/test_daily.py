"""Cancelling many jobs, `set`, drains and maintenance, and the options of `run`."""

import json
from datetime import timedelta

import pytest
import typer

from lowtide.clock import utc_now
from lowtide.figures import stamp
from lowtide_cli.commands.maintenance import report_drain
from lowtide_cli.patches import patch_from
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.api.records import cluster_record
from rigs.cli_reference import every_command
from rigs.hub import fresh_id, gate_of, seconds
from tests.hub.makers import NOON, cluster
from tests.hub.pausing.test_rules import paused

OPTIONS = {"cpu": ("quota.cpu", 4), "jobs": ("quota.jobs", None), "home": ("home_cluster", None)}
FLAG_OF = {
    "job_id": "--id",
    "command": "command",
    "resources": "--cpu",
    "runtime_minutes": "--runtime",
    "max_runtime_minutes": "--max-runtime",
    "deadline_minutes": "--deadline",
    "checkpoint_seconds": "--checkpoint",
    "affinity_clusters": "--cluster",
    "home_cluster": "--home",
    "cluster_size": "--size",
    "cluster_mode": "--mode",
    "scaling_group": "--group",
    "mounts": "--mount",
    "tolerations": "--toleration",
}
"""Where it is not the field's own name."""
NOT_OF_A_COMMAND = {"manifest", "in_place"}


def test_run_has_an_option_for_every_field_of_a_job():
    [run] = (each.command for each in every_command() if each.command_path == "lowtide run")
    fields = JobRequest.model_json_schema()["properties"].keys() - NOT_OF_A_COMMAND
    flags = {FLAG_OF.get(name, f"--{name.replace('_', '-')}") for name in fields}
    assert flags - {flag for each in run.params for flag in each.opts} == set()


def test_a_patch_has_only_what_was_named():
    assert patch_from(OPTIONS, None) == {"quota": {"cpu": 4}}
    assert patch_from(OPTIONS, ["--jobs", "home_cluster"]) == {"quota": {"cpu": 4, "jobs": None}, "home_cluster": None}


@pytest.mark.parametrize(
    ("options", "unset", "words"),
    [(OPTIONS, ["cpu"], "both set and unset"), (OPTIONS, ["job"], "jobs"), ({}, [], "say what to change")],
)
def test_a_patch_that_is_empty_or_unclear_is_refused(options, unset, words):
    with pytest.raises(typer.BadParameter, match=words):
        patch_from(options, unset)


def test_run_passes_on_its_labels_and_times(up):
    start = stamp(utc_now() - timedelta(minutes=1))
    flags = "--project", "p", "--user", "ada", "--checkpoint", "2m", "--not-before", start, "--ssh"
    spec = up.run("run", *flags, "--json", "--", "true").json()["spec"]
    wanted = {"project": "p", "user": "ada", "checkpoint_seconds": 120, "not_before": start, "ssh": True}
    assert {name: spec[name] for name in wanted} == wanted


def test_a_bad_id_stops_no_other_and_an_empty_filter_cancels_nothing(up):
    later = stamp(utc_now() + timedelta(hours=1))
    first, second, kept = (up.hub.submit(job_id=fresh_id("j"), not_before=later) for _ in range(3))
    for arguments in ((), ("--project", "", "--phase", "Pending")):
        assert up.run("cancel", *arguments).code == 2
    outcome = up.run("cancel", first, "no/such", second, "--json")
    assert (outcome.code, [each["job_id"] for each in json.loads(outcome.out)["cancelled"]]) == (2, [first, second])
    assert "No job is named 'no/such'" in outcome.err
    assert up.hub.job(kept)["status"]["phase"] == "Pending"


def test_a_team_with_no_id_cancels_nothing_unless_all_is_given(up):
    team, later = fresh_id("t"), stamp(utc_now() + timedelta(hours=1))
    up.hub.send("POST", "teams", {"name": team, "allow_local": True})
    theirs, others = (up.hub.submit(job_id=fresh_id("j"), not_before=later, **x) for x in ({"team": team}, {}))
    for arguments in (("--team", team), ("--all",), ("--team", f"{team}x", "--all"), (theirs, "--team", team, "--all")):
        assert up.run("cancel", *arguments).code == 2
    done = up.run("cancel", "--team", team, "--all", "--json").json()
    assert done["cancelled"] == [{"job_id": theirs, "team": team}]
    assert up.hub.job(others)["status"]["phase"] == "Pending"
    up.hub.send("DELETE", f"teams/{team}")


def test_a_cluster_that_holds_the_checkpoint_of_a_paused_job_is_not_called_drained(capsys):
    record = cluster_record(cluster(cordoned=True), (), [paused()], NOON, ())
    report_drain(record, must_be_empty=False, timeout=None, as_json=False)
    with pytest.raises(typer.Exit) as end:
        report_drain(record, must_be_empty=True, timeout=None, as_json=False)
    said = capsys.readouterr()
    assert (end.value.exit_code, "is drained" in said.out) == (1, False)
    assert all("only checkpoint of 1 job ('a')" in " ".join(each.split()) for each in said)


def test_set_keeps_a_hidden_login_and_unsets_back_to_the_default(up):
    patch = {"prometheus_url": f"http://ada:secret@{up.url('hub').removeprefix('http://')}", "prices": {"cpu_hour": 1}}
    before = up.hub.send("PATCH", "clusters/clean", patch).json()
    flags = "--cpu", 4, "--unset", "watt-cpu", "--unset", "cpu-hour"
    record = up.run("clusters", "set", "clean", *flags, "--json").json()
    assert (record["watt_cpu"], record["assumed"], record["prices"]) == (4, ["watt_cpu"], None)
    assert record["prometheus_url"] == before["prometheus_url"]
    changed = up.hub.send("GET", "audit").json()["entries"][0]["after"]
    assert changed.keys() == {"resources", "watt_cpu", "assumed", "prices"}


def test_a_window_and_a_drain_move_waiting_plans(up):
    start = utc_now() + timedelta(minutes=2)
    job_id = up.hub.submit(not_before=stamp(start), runtime_minutes=1)

    def planned_on(name):
        return up.hub.once(job_id, lambda record: record["spec"]["target_cluster"] == name, f"a plan on {name}")

    planned_on("clean")
    [window] = up.run("clusters", "maintenance", "clean", "--for", "5m", "--json").json()["maintenance"]
    planned_on("dirty")
    assert "dirty is drained" in up.run("clusters", "drain", "dirty").out
    record = planned_on("clean")
    assert seconds(record["metadata"]["planned_start"]) >= seconds(window["end"])
    assert "maintenance" in gate_of(record)["reason"]

    assert up.run("clusters", "maintenance", "clean", "--remove", window["start"]).code == 0
    up.hub.once(job_id, lambda record: record["metadata"]["planned_start"] == stamp(start), "its first start again")
