"""What time in Kueue's queue does to a run's limits, at moments that a real cluster cannot be held in."""

from datetime import UTC, datetime, timedelta

import pytest

from lowtide.messages.runs import Run
from lowtide.pods import KUEUE_QUEUE
from lowtide_dispatcher.kube.naming import HISTORY, MAX_RUNTIME, MODE, USER_JOB
from lowtide_dispatcher.kube.objects import Pod, RunJob
from lowtide_dispatcher.kube.runs.command_status import sight_command
from lowtide_dispatcher.kube.runs.history import RunHistory
from lowtide_dispatcher.kube.runs.parts import SECOND, RunObjects
from lowtide_dispatcher.kube.runs.status import Patience
from lowtide_dispatcher.kube.runs.user_status import sight_user_job

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
ADMITTED = NOON + 600 * MINUTE
NOW = ADMITTED + MINUTE
RUN = Run(run_id="0123456789abcdef", job_id="job-1", attempt=1)
HOUR_LONG = {MAX_RUNTIME: "3600"}
either_kind = pytest.mark.parametrize("mode", ["single-node", USER_JOB])


def pod(made_at, phase, state, **metadata):
    metadata |= {"name": str(made_at), "uid": "2", "creationTimestamp": made_at, "annotations": HOUR_LONG}
    status = {"phase": phase, "containerStatuses": [{"name": "job", "state": state}]}
    return Pod.model_validate({"metadata": metadata, "spec": {"nodeName": "node"}, "status": status})


def sighted(mode, *pods, suspended="False", **history):
    """A Job that was made at noon, and that Kueue has just let go."""
    annotations = HOUR_LONG | {MODE: mode, HISTORY: RunHistory(**history).model_dump_json()}
    metadata = {"name": "j", "uid": "1", "creationTimestamp": NOON, "labels": {KUEUE_QUEUE: "default"}}
    turn = {"type": "Suspended", "status": suspended, "lastTransitionTime": NOON if suspended == "True" else ADMITTED}
    job = RunJob.model_validate({"metadata": metadata | {"annotations": annotations}, "status": {"conditions": [turn]}})
    sight = sight_user_job if mode == USER_JOB else sight_command
    return sight(RunObjects(RUN, job, pods), NOW, Patience(10 * MINUTE, 60 * MINUTE))


@either_kind
@pytest.mark.parametrize(("suspended", "since"), [("False", ADMITTED), ("True", NOW)])
def test_patience_begins_when_the_job_controller_lets_the_job_go(mode, suspended, since):
    assert sighted(mode, suspended=suspended).limit.at == since + 10 * MINUTE + SECOND


@either_kind
def test_a_pause_that_no_dispatcher_saw_does_not_use_up_the_maximum_runtime(mode):
    again = pod(ADMITTED - SECOND, "Running", {"running": {"startedAt": ADMITTED + SECOND}})
    seen = sighted(mode, again, started_at=NOON)
    assert (seen.progress, seen.started_at, seen.paused_at, seen.resumed_at) == (
        "running",
        NOON,
        None,
        ADMITTED + SECOND,
    )
    assert seen.limit.at == ADMITTED + 60 * MINUTE + 2 * SECOND


@pytest.mark.parametrize(("deleted_at", "outcome"), [(ADMITTED - SECOND, None), (ADMITTED + 9 * SECOND, "lost")])
def test_only_a_pod_that_was_deleted_before_the_resumption_is_put_down_to_the_suspension(deleted_at, outcome):
    deletion = {"deletionTimestamp": deleted_at + 30 * SECOND, "deletionGracePeriodSeconds": 30}
    gone = pod(NOON, "Succeeded", {"terminated": {"exitCode": 0, "startedAt": NOON, "finishedAt": NOW}}, **deletion)
    assert sighted("single-node", gone, started_at=NOON, paused_at=ADMITTED - SECOND).outcome == outcome
