"""The output of `kubectl get jobs` and `kubectl get workloads` as a trace."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml

from lowtide.errors import Refusal
from lowtide.files.tables import TableOptions
from lowtide_cli.replay.trace import read_trace
from tests.cli.replay.test_command import replay

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
EXPORTED = Path(__file__).with_name("jobs-and-workloads.json")
"""From kubectl and Kubernetes 1.34, with Kueue 0.19's CRD. No Kueue ran, so the Workloads' statuses were written."""


def at(minutes):
    return (NOON + timedelta(minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%SZ")


def condition(kind, minutes, status="True", reason=""):
    return {"type": kind, "status": status, "lastTransitionTime": at(minutes), "reason": reason}


def template(annotations=None, **pod):
    container = {"name": "main", "resources": {"requests": {"cpu": "2", "memory": "4Gi"}}}
    return {"metadata": {"annotations": annotations}, "spec": {"containers": [container]} | pod}


def described(name, owner=None, **metadata):
    owners = [{"kind": owner[0], "name": owner[1], "uid": f"uid-{owner[1]}"}] if owner else None
    common = {"name": name, "namespace": "ml", "uid": f"uid-{name}", "creationTimestamp": at(0)}
    return common | {"ownerReferences": owners} | metadata


def job(name="train", *, spec=None, status=None, **metadata):
    done = {"startTime": at(30), "completionTime": at(90), "conditions": [condition("Complete", 90)]}
    spec, status = {"template": template()} | (spec or {}), done if status is None else status
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": described(name, **metadata),
        "spec": spec,
        "status": status,
    }


def workload(name="job-train-1a2b3", *, version="v1beta2", spec=None, status=None, **metadata):
    return {
        "apiVersion": f"kueue.x-k8s.io/{version}",
        "kind": "Workload",
        "metadata": described(name, **metadata),
        "spec": {"podSets": [{"name": "main", "count": 1, "template": template()}]} | (spec or {}),
        "status": {"conditions": [condition("Admitted", 30), condition("Finished", 90)]} | (status or {}),
    }


def listed(*items):
    return {"apiVersion": "v1", "items": list(items), "kind": "List", "metadata": {"resourceVersion": ""}}


@pytest.fixture
def read_text(tmp_path):
    def read(text, encoding="utf-8", slack=60):
        (path := tmp_path / "export.txt").write_bytes(text.encode(encoding))
        return read_trace(path, TableOptions(), slack)

    return read


@pytest.fixture
def read(read_text):
    return lambda *items, **options: read_text(json.dumps(listed(*items), indent=4), **options)


def fields(listing, *names):
    return {each.job_id: tuple(getattr(each, name) for name in names) for each in listing.jobs.values()}


def only(listing):
    [found] = listing.jobs.values()
    return found


@pytest.mark.parametrize("item", [job(), workload(), workload(version="v1beta1")])
def test_a_job_arrives_when_it_is_made_and_its_wait_is_no_runtime(read, item):
    found = only(read(item))
    assert (found.submitted_at, found.runtime_minutes, found.deadline_minutes) == (NOON, 60, 120)
    assert (found.cpu, found.mem_gb, found.team) == (2, 4, "ml")


def test_a_real_export_gives_each_finished_piece_of_work_once():
    listing = read_trace(EXPORTED, TableOptions(), 60)
    assert fields(listing, "cpu", "mem_gb", "gpu", "priority") == {
        "vision/train": (5, 9, 2, 100),
        "speech/train": (1, 1, 0, 0),
        "vision/jobset-tune-5d1c2": (13, 26, 3, 0),
    }
    assert listing.skipped == {
        "Jobs and Workloads that stand for another in the file": 1,
        "jobs that never ran": 1,
        "jobs that had not ended": 1,
    }


def test_a_job_is_as_large_as_its_pods_that_run_at_once(read):
    def asking(cpu, **more):
        return {"resources": {"limits": {"cpu": cpu, "memory": "1Gi"} | more}}

    sidecar = asking("500m") | {"restartPolicy": "Always"}
    gpus = template(containers=[asking("2", **{"amd.com/gpu": "1"})], initContainers=[sidecar, asking("4")])
    listing = read(
        job("waves", spec={"parallelism": 3, "completions": 9, "template": gpus}),
        job("few", spec={"parallelism": 8, "completions": 2}),
        job("bare", spec={"template": template(containers=[{"name": "main"}], resourceClaims=[{"name": "gpu"}])}),
    )
    assert fields(listing, "cpu", "mem_gb", "gpu", "runtime_minutes") == {
        "ml/waves": (13.5, 6, 3, 60),
        "ml/few": (4, 8, 0, 60),
        "ml/bare": (1, 1, 1, 60),
    }
    assert any("asks for no CPU or memory" in note and note.endswith(": 1.") for note in listing.notes)


def test_a_workload_is_as_large_as_the_pods_that_were_admitted(read):
    sets = [{"name": name, "count": count, "template": template()} for name, count in (("head", 1), ("workers", 8))]
    admission = {"podSetAssignments": [{"name": "workers", "count": 3}, {"name": "head"}]}
    assert only(read(workload(spec={"podSets": sets}, status={"admission": admission}))).cpu == 8


@pytest.mark.parametrize(
    ("item", "minutes"),
    [
        (job(status={"startTime": at(5), "failed": 1, "conditions": [condition("Failed", 25)]}), 20),
        (job(status={"startTime": at(5), "completionTime": at(5)}), 0.5 / 60),
        (job(status={"startTime": at(5), "conditions": [condition("Suspended", 9), condition("Failed", 99)]}), 4),
        (workload(status={"accumulatedPastExecutionTimeSeconds": 600}), 70),
        (workload(version="v1beta1", status={"accumulatedPastExexcutionTimeSeconds": 600}), 70),
        (
            workload(
                status={
                    "accumulatedPastExecutionTimeSeconds": 600,
                    "conditions": [condition("Admitted", 40, "False"), condition("Finished", 90)],
                }
            ),
            10,
        ),
    ],
)
def test_the_runtime_is_the_time_really_run(read, item, minutes):
    assert only(read(item)).runtime_minutes == pytest.approx(minutes)


def test_what_never_ran_or_had_not_ended_is_counted(read):
    never = [
        job("queued", status={"conditions": [condition("Suspended", 0)]}),
        job("no-pod", status={"startTime": at(0), "conditions": [condition("Failed", 9, reason="DeadlineExceeded")]}),
        workload("refused", status={"conditions": [condition("Finished", 9)]}),
    ]
    unfinished = [
        job("running", status={"startTime": at(0)}),
        workload("requeued", status={"conditions": None, "accumulatedPastExecutionTimeSeconds": 5}),
    ]
    assert read(job(), *never, *unfinished).skipped == {"jobs that never ran": 3, "jobs that had not ended": 2}
    with pytest.raises(Refusal, match=r"holds no job that ran, only jobs that never ran \(3\)"):
        read(*never)


def test_other_kinds_beside_jobs_are_counted_and_named(read):
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": described("train-x")}
    assert read(pod, job()).skipped == {"objects of other kinds, such as Pod of v1": 1}


def test_a_jobs_own_deadline_wins_over_its_pods_and_both_over_the_slack(read):
    def due(text):
        return {"lowtide.dev/deadline": text, "lowtide.dev/unknown": "x"}

    listing = read(
        job("own", annotations=due("8h"), spec={"template": template(due("2h"))}),
        job("time", annotations=due(at(300))),
        job("overdue", annotations=due("10m")),
        workload("pods", spec={"podSets": [{"template": template(due("3h"))}]}),
        slack=None,
    )
    assert fields(listing, "deadline_minutes") == {
        "ml/own": (480,),
        "ml/time": (300,),
        "ml/overdue": (60,),
        "ml/pods": (180,),
    }
    with pytest.raises(Refusal, match=r"Job ml/train: has no annotation lowtide.dev/deadline.*--slack"):
        read(job(), slack=None)


def test_a_job_and_its_workload_count_once_with_what_each_knows(read):
    assert only(read(workload(owner=("Job", "train")), job())) == only(read(job()))
    status = {"accumulatedPastExecutionTimeSeconds": 600}
    found = only(read(job(), workload(owner=("Job", "train"), spec={"priority": 7}, status=status)))
    assert (found.job_id, found.runtime_minutes, found.priority) == ("ml/train", 70, 7)


def test_a_jobsets_workload_stands_for_its_jobs(read):
    parts = [job(f"set-{number}", owner=("JobSet", "set")) for number in range(2)]
    others = [job("nightly", owner=("CronJob", "set")), job("theirs", owner=("JobSet", "set"), namespace="web")]
    listing = read(*parts, *others, workload("jobset-set", owner=("JobSet", "set")))
    assert set(fields(listing)) == {"ml/jobset-set", "ml/nightly", "web/theirs"}


def test_joined_exports_count_each_object_once_and_tell_names_apart(read_text):
    monday = listed(job(status={"startTime": at(30)}), job(namespace="web", uid="web"))
    tuesday = listed(job(), job(namespace="web", uid="web"), job(uid="again", creationTimestamp=at(1)))
    listing = read_text(json.dumps(monday) + json.dumps(tuesday))
    assert fields(listing, "team") == {"ml/train": ("ml",), "web/train": ("web",), "ml/train#2": ("ml",)}
    assert listing.skipped == {"repeated objects": 2}


KUBECTL = json.dumps(listed(job()), indent=4) + "\n"
BARE = {key: value for key, value in job().items() if key not in ("apiVersion", "kind")}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (KUBECTL.replace("\n", "\r\n"), "utf-16"),
        (KUBECTL, "utf-8-sig"),
        (json.dumps(job()), "utf-8"),
        (json.dumps([job()]), "utf-8"),
        (json.dumps({"kind": "JobList", "apiVersion": "batch/v1", "items": [BARE]}), "utf-8"),
        (yaml.safe_dump(listed(job())), "utf-16"),
        ("# saved by hand\n---\n" + yaml.safe_dump(job()), "utf-8"),
    ],
    ids=["PowerShell", "BOM", "one object", "jq", "the API's list", "YAML", "one object in YAML"],
)
def test_however_it_was_saved_it_gives_the_same_job(read_text, text, encoding):
    assert only(read_text(text, encoding)) == only(read_text(KUBECTL))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (json.dumps(listed()), "is an empty list.*kubectl get jobs"),
        (json.dumps(listed({"apiVersion": "v1", "kind": "Pod"})), r"no Job and no Workload.*only Pod of v1 \(1\)"),
        (json.dumps(job() | {"apiVersion": "batch.volcano.sh/v1alpha1"}), "only Job of batch.volcano.sh"),
        ('{"jobs": []}', "no Kubernetes object"),
        (yaml.safe_dump(listed(job())).partition("kind: List")[0], "is cut off"),
    ],
)
def test_a_file_of_no_use_says_why(read_text, text, said):
    with pytest.raises(Refusal, match=said):
        read_text(text)


def test_a_file_that_is_cut_off_anywhere_says_so(read_text):
    for length in range(1, len(KUBECTL) - 1, 7):
        with pytest.raises(Refusal, match="is cut off"):
            read_text(KUBECTL[:length])


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (job("odd", creationTimestamp="noon"), "metadata.creationTimestamp"),
        (job("odd", annotations={"lowtide.dev/deadline": "soon"}), "lowtide.dev/deadline"),
        (job("odd", spec={"template": template(containers=[{"resources": {"limits": {"cpu": "x"}}}])}), "'x' for cpu"),
        (job("odd", status={"startTime": at(9), "completionTime": at(5)}), "minutes run: -4 is not above 0"),
    ],
)
def test_a_bad_object_is_skipped_and_named(read, bad, said):
    listing = read(job(), bad)
    assert (only(listing).job_id, listing.skipped) == ("ml/train", {"bad rows": 1})
    assert any("Job ml/odd" in note and said in note for note in listing.notes)


def test_the_command_replays_an_export_by_namespace(tmp_path):
    cluster = {"name": "gb", "carbon_intensity": 100, "watt_cpu": 50, "pue": 1}
    (clusters := tmp_path / "clusters.json").write_text(
        json.dumps([cluster | {"resources": {"cpu_total": 4, "mem_total_gb": 64}}])
    )
    (export := tmp_path / "jobs.json").write_text(json.dumps(listed(job(), workload(namespace="web"))))
    summary = json.loads(replay(export, "--clusters", clusters, "--slack", "1h", "--json"))
    assert {name: team["co2_g"] for name, team in summary["teams"].items()} == pytest.approx({"ml": 10, "web": 10})
    export.write_text(json.dumps(job(spec={"parallelism": 3})))
    with pytest.raises(Refusal, match="Job ml/train, CPUs: 6 fits no cluster"):
        replay(export, "--clusters", clusters, "--slack", "1h")
