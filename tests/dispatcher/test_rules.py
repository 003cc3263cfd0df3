"""The deciding code, in cases that a real cluster cannot be made to show on demand."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowtide.messages.runs import Order, Run, Workload
from lowtide.pods import PodSpec
from lowtide.resources import Resources
from lowtide_dispatcher.kube.naming import HISTORY, MAX_RUNTIME, label_value
from lowtide_dispatcher.kube.objects import Pod, RunJob
from lowtide_dispatcher.kube.runs.history import RunHistory, history_of
from lowtide_dispatcher.kube.runs.manifest import verbatim
from lowtide_dispatcher.kube.runs.parts import RunObjects
from lowtide_dispatcher.kube.runs.status import Patience, sight
from lowtide_dispatcher.reconcile import Case, Create, Remove, Suspend, next_action
from lowtide_dispatcher.sightings import Sighting

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
RUN = Run(run_id="0123456789abcdef", job_id="job-1", attempt=1)


def sighted(status, now=NOON + 5 * MINUTE, **metadata):
    common = {"name": "job-1", "uid": "1", "creationTimestamp": NOON, "annotations": {MAX_RUNTIME: "60"}}
    pod = Pod.model_validate({"metadata": common | metadata, "spec": {"nodeName": "node"}, "status": status})
    return sight(
        RunObjects(RUN, RunJob.model_validate({"metadata": common}), [pod]), now, Patience(10 * MINUTE, 60 * MINUTE)
    )


def in_state(phase, **state):
    return {"phase": phase, "startTime": NOON, "containerStatuses": [{"name": "job", "state": state}]}


def test_stale_orders_create_nothing():
    order = Order(run=RUN, progress="ordered", workload=Workload(demand=Resources()))
    assert next_action(Case(order), NOON, MINUTE) == Create(order.workload)
    assert next_action(Case(order, order_is_fresh=False), NOON, MINUTE) is None


@pytest.mark.parametrize(
    ("outcome", "recorded_seconds", "keep_minutes", "action"),
    [
        ("succeeded", None, 0, None),
        ("stopped", None, 0, None),
        ("succeeded", 29, 0, None),
        ("succeeded", 30, 0, Remove()),
        ("failed", 300, 10, None),
        ("failed", 300, 5, Remove()),
        ("stopped", 0, 10, Remove()),
        ("no-room", 0, 10, Remove()),
    ],
)
def test_a_run_is_removed_only_when_recorded_and_kept_long_enough(outcome, recorded_seconds, keep_minutes, action):
    case = Case(sighting=Sighting(RUN, "ended", ended_at=NOON, outcome=outcome), recorded_seconds=recorded_seconds)
    assert next_action(case, NOON + 5 * MINUTE, keep_minutes * MINUTE) == action


def test_an_ended_job_is_not_kept_while_its_name_is_wanted():
    case = Case(
        sighting=Sighting(RUN, "ended", ended_at=NOON, outcome="failed"), recorded_seconds=30, is_in_the_way=True
    )
    assert next_action(case, NOON + MINUTE, 10 * MINUTE) == Remove()


def test_pulling_an_image_is_neither_runtime_nor_being_stuck():
    pulling = sighted(in_state("Pending", waiting={"reason": "ContainerCreating"}))
    assert (pulling.progress, pulling.message, pulling.limit.at) == ("created", "", NOON + 60 * MINUTE)
    running = sighted(in_state("Running", running={"startedAt": NOON + 4 * MINUTE}))
    assert running.limit.at == NOON + 5 * MINUTE + timedelta(seconds=1)


def test_a_pod_being_deleted_is_live_until_its_grace_is_over():
    status = in_state("Running", running={"startedAt": NOON})
    assert sighted(status, NOON + MINUTE, deletionTimestamp=NOON + 2 * MINUTE).progress == "running"
    assert sighted(status, NOON + 3 * MINUTE, deletionTimestamp=NOON + 2 * MINUTE).outcome == "lost"


@pytest.mark.parametrize(
    ("status", "outcome", "words"),
    [
        (in_state("Failed", terminated={"exitCode": 137, "reason": "OOMKilled"}), "failed", "out of memory"),
        ({"phase": "Failed", "reason": "Evicted", "message": "low on disk"}, "evicted", "(Evicted): low on disk"),
        ({"phase": "Failed", "reason": "DeadlineExceeded"}, "timed-out", "maximum runtime of 1m"),
        ({"phase": "Failed", "reason": "OutOfcpu"}, "no-room", "OutOfcpu"),
    ],
)
def test_a_kubelets_reason_for_failing_a_pod_is_passed_on(status, outcome, words):
    assert sighted(status).outcome == outcome
    assert words in sighted(status).message


def test_a_container_that_could_not_start_did_not_run_since_1970():
    end = {"exitCode": 128, "reason": "StartError", "startedAt": "1970-01-01T00:00:00Z", "finishedAt": NOON + MINUTE}
    assert sighted(in_state("Failed", terminated=end)).started_at == NOON


def test_a_pod_needs_its_peak_over_starting_and_running():
    def container(cpu, memory, **more):
        return {"resources": {"requests": {"cpu": cpu, "memory": memory}}, **more}

    spec = {
        "initContainers": [container("1", "1Gi", restartPolicy="Always"), container("4", "1Gi")],
        "containers": [container("1", "2Gi"), container("1", "2Gi")],
        "overhead": {"cpu": "250m"},
    }
    assert PodSpec.model_validate(spec).demand() == Resources(cpu=5.25, mem_gb=5)


@given(st.text("$()A ", max_size=12))
def test_text_survives_the_kubelets_expansion(text):
    assert re.sub(r"\$\$|\$\([^)]*\)", lambda m: "$" if m[0] == "$$" else "expanded", verbatim(text)) == text


def test_long_ids_that_begin_alike_get_different_labels():
    labels = {label_value("a" * 252 + last) for last in "xy"}
    assert [len(label) for label in labels] == [63, 63]


@pytest.mark.parametrize(
    ("phase", "is_deleted", "is_paused"),
    [("Running", False, False), ("Succeeded", False, False), ("Running", True, True)],
)
def test_an_old_suspension_does_not_pause_a_job_again_once_its_new_pod_has_run(phase, is_deleted, is_paused):
    suspended_at, resumed_at = NOON + MINUTE, NOON + 2 * MINUTE
    common = {"name": "train", "uid": "1", "creationTimestamp": suspended_at}
    noted = {HISTORY: RunHistory(started_at=NOON, paused_at=suspended_at).model_dump_json()}
    turn = {"type": "Suspended", "status": "True", "lastTransitionTime": suspended_at}
    job = {"metadata": common | {"annotations": noted}, "status": {"conditions": [turn]}}
    pod = {"metadata": common, "status": {"phase": "Running", "startTime": resumed_at}}
    history = history_of(RunObjects(RUN, RunJob.model_validate(job), [Pod.model_validate(pod)]), resumed_at)
    noted[HISTORY], common["deletionTimestamp"] = history.model_dump_json(), resumed_at if is_deleted else None
    pod["status"]["phase"] = phase

    later = history_of(RunObjects(RUN, RunJob.model_validate(job), [Pod.model_validate(pod)]), resumed_at)

    assert (history.paused_at, history.resumed_at, bool(later.paused_at)) == (None, resumed_at, is_paused)


def test_a_job_is_suspended_for_its_pause_and_resumed_on_time_by_an_order_that_is_long_stale():
    order, running = Order(run=RUN, progress="running", paused_until=NOON + MINUTE), Sighting(RUN, "running")
    paused = Case(order, order_is_fresh=False, sighting=Sighting(RUN, "running", paused_until=NOON + MINUTE))

    assert next_action(Case(order, sighting=running), NOON, MINUTE) == Suspend(NOON + MINUTE)
    assert [next_action(paused, now, MINUTE) for now in (NOON, NOON + MINUTE)] == [None, Suspend(None)]
    assert next_action(Case(order, sighting=running), NOON + MINUTE, MINUTE) is None
    unheard = Sighting(RUN, "running", "its Job is suspended", paused_until=NOON + MINUTE)
    assert next_action(Case(order, order_is_fresh=False, sighting=unheard), NOON + MINUTE, MINUTE) == Suspend(None)
