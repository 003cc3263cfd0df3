from contextlib import suppress
from functools import partial

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lowtide.api.attempts import Attempt
from lowtide.api.jobs import Phase
from lowtide.errors import Conflict
from lowtide.messages.jobs import JobEnded
from lowtide_hub.ensembles.model import Ensemble, EnsembleEdit, MemberEdit, MemberState
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.edits import AttemptEdit, JobEdit
from lowtide_hub.jobs.model import Job, State
from tests.hub.makers import NOON, after, ended, job, released, report, running


def topics(change):
    return [event.topic.removeprefix("job.") for event in change.events]


def test_a_run_first_seen_at_its_end_still_has_a_whole_history():
    live = released(job())
    seen = report(live, "ended", started_at=after(1), ended_at=after(2), outcome="succeeded", exit_code=0)
    change = lifecycle.observe(live, seen, after(3))
    assert topics(change) == ["dispatched", "started", "ended"]
    assert (change.job.phase, change.job.ended_at) == (Phase.COMPLETED, after(2))


def test_a_report_that_arrives_late_changes_nothing():
    live = running(job())
    assert lifecycle.observe(live, report(live, "created", message="pulling"), after(1)).job == live


def test_an_earlier_attempt_s_report_cannot_end_the_next():
    first = running(job(retries=1))
    second = running(ended(first, after(1), "failed", exit_code=3), at=after(2))
    assert lifecycle.observe(second, report(first, "ended", outcome="failed"), after(3)).job == second


def test_a_failing_job_is_tried_once_more_than_its_retries():
    current = job(retries=2)
    while current.state is State.WAITING:
        current = ended(running(current), after(1), "failed", exit_code=3)
    assert (current.phase, len(current.attempts)) == (Phase.FAILED, 3)
    assert "exit code 3" in current.message


def test_attempts_that_failed_count_towards_a_job_s_estimate():
    fresh = job(retries=5)
    assert ended(running(fresh), after(30), "failed").estimate_g == 1.5 * fresh.estimate_g > 0


def test_finding_no_room_costs_no_retry_but_does_not_go_on_for_ever():
    current = job()
    while current.state is State.WAITING:
        current = ended(released(current), after(1), "no-room")
    assert len(current.attempts) == lifecycle.FREE_REPLANS + 1


def test_a_stalled_run_shows_why_until_it_starts():
    live = released(job())
    stalled = lifecycle.observe(live, report(live, "created", message="ImagePullBackOff"), NOON)
    assert (topics(stalled), stalled.job.message) == (["dispatched", "stalled"], "ImagePullBackOff")
    assert lifecycle.observe(stalled.job, report(live, "running", started_at=NOON), NOON).job.message == ""


def test_a_cancelled_job_keeps_its_room_until_its_run_is_gone_and_is_never_retried():
    stopping = lifecycle.cancel(running(job(retries=5)), after(1)).job
    assert (stopping.phase, bool(stopping.live_attempt)) == (Phase.CANCELLED, True)
    stopped = ended(stopping, after(2), "stopped")
    assert (stopped.phase, stopped.live_attempt, stopped.ended_at) == (Phase.CANCELLED, None, after(2))


@pytest.mark.parametrize("step", [lifecycle.cancel, lifecycle.hurry])
def test_a_completed_job_stays_completed(step):
    with pytest.raises(Conflict, match="already Completed"):
        step(ended(running(job()), after(1)), after(2))


def test_an_overrun_is_flagged_once():
    live = running(job(runtime_minutes=10))
    assert topics(lifecycle.notice_overrun(live, after(10))) == []
    flagged = lifecycle.notice_overrun(live, after(11))
    assert (topics(flagged), flagged.job.phase) == (["overran"], Phase.RUNNING)
    assert topics(lifecycle.notice_overrun(flagged.job, after(12))) == []


def test_a_job_is_late_once_it_can_no_longer_be_on_time_unless_it_then_is():
    waiting = job(runtime_minutes=60, deadline_minutes=90)
    assert [waiting.is_late(after(minutes)) for minutes in (30, 31)] == [False, True]
    live = running(waiting, at=after(40))
    assert live.is_late(after(41))
    assert not ended(live, after(80)).is_late(after(500))


STEPS = st.sampled_from(["gate", "cancel", "hurry", "overrun", "created", "running", "succeeded", "failed", "no-room"])


@settings(deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
@given(st.lists(st.tuples(STEPS, st.integers(0, 3)), max_size=25))
def test_in_any_order_of_events_a_job_has_one_live_run_and_ends_once(steps):
    current, endings = job(retries=2), 0
    for minute, (step, which) in enumerate(steps):
        before = current
        with suppress(Conflict):
            change = take(step, current, which, after(minute * 30))
            current, endings = change.job, endings + sum(isinstance(event, JobEnded) for event in change.events)
        assert sum(not attempt.ended_at for attempt in current.attempts) == bool(current.live_attempt)
        assert endings == (current.state is State.ENDED)
        assert before.result in (None, current.result)


def take(step, current, which, now):
    if step == "gate":
        return lifecycle.Change(released(current, at=now))
    if pure := {"cancel": lifecycle.cancel, "hurry": lifecycle.hurry, "overrun": lifecycle.notice_overrun}.get(step):
        return pure(current, now)
    if not current.attempts:
        return lifecycle.Change(current)
    is_end = step not in ("created", "running")
    fields = {"started_at": None if step in ("created", "no-room") else now, "outcome": step if is_end else None}
    seen = report(current, "ended" if is_end else step, **fields)
    run = current.attempts[which % len(current.attempts)].run
    return lifecycle.observe(current, seen.model_copy(update={"run": run}), now)


@pytest.mark.parametrize("fields", [{"blokced": "no room"}, {"state": "nonsense"}, {"state": State.ENDED}])
def test_a_step_cannot_set_a_state_or_an_unknown_field(fields):
    change, [name] = lifecycle.Change(running(job())), fields
    for step in (change.amend, change.amend_attempt, partial(change.move, JobEnded, NOON, "Ended.")):
        with pytest.raises(TypeError, match=name):
            step(**fields)


def test_a_copy_cannot_go_round_the_table_of_moves():
    with pytest.raises(TypeError, match="table of moves"):
        job().model_copy(update={"state": State.ENDED})


@pytest.mark.parametrize(
    ("edit", "model"), [(JobEdit, Job), (AttemptEdit, Attempt), (EnsembleEdit, Ensemble), (MemberEdit, MemberState)]
)
def test_an_edit_lists_only_fields_that_exist(edit, model):
    assert set(edit.__annotations__) <= set(model.model_fields)
