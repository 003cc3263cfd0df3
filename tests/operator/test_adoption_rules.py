"""What is decided about an annotated Job, with no cluster and no hub."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from lowtide.annotations import LET_GO
from lowtide.api.quotes import Quote
from lowtide.kube.api import Rejected
from lowtide.pods import KUEUE_QUEUE
from lowtide_operator.adoption import rules
from lowtide_operator.adoption.job_cache import JobCache
from lowtide_operator.adoption.job_writer import JobWriter
from lowtide_operator.adoption.jobs import AnnotatedJob, CronJob, JobReport
from lowtide_operator.adoption.records import HubRecord, Receipt, submission
from lowtide_operator.adoption.states import State
from tests.operator.batch import job

CREATED = datetime(2030, 1, 1, tzinfo=UTC)
MARGIN = timedelta(minutes=10)
LAPSE = CREATED + timedelta(hours=7, minutes=5)
COMPLETE = {"startTime": CREATED, "conditions": [{"type": "Complete", "status": "True", "lastTransitionTime": LAPSE}]}


def body(state=None, version=1, status=None, **changes):
    ours = {"state": state, "job-id": "shop.report.12345678"} if state else {}
    found = job("report", **{"deadline": "8h", "runtime": "30m"} | ours | changes)
    stored = {"namespace": "shop", "uid": "12345678-9", "creationTimestamp": CREATED, "resourceVersion": str(version)}
    return found | {"metadata": found["metadata"] | stored, "status": status or {}}


def seen(*arguments, **changes):
    return AnnotatedJob.model_validate(body(*arguments, **changes))


def decided(found, now=CREATED, observe_only=False):
    return rules.without_the_hub(found, now, MARGIN, observe_only=observe_only)


def record(**changes):
    usual = {"gate": "closed", "reason": "Cleaner.", "planned_start": LAPSE, "phase": "Scheduled", "attempts": ()}
    return HubRecord.model_construct(**usual | dict.fromkeys(("started_at", "ended_at", "receipt")) | changes)


def test_a_hold_lapses_half_as_much_again_as_its_runtime_and_a_margin_before_the_deadline():
    assert decided(seen()).state is State.HELD
    assert decided(seen("held"), LAPSE - timedelta(seconds=1)) is None
    for found in (seen(), seen("held")):
        assert rules.patch_for(found, decided(found, LAPSE))["spec"] == {"suspend": False}


def lapses_at(found, moment):
    return decided(found, moment - timedelta(seconds=1)) is None and decided(found, moment).reason == "HoldLapsed"


def test_a_hold_with_no_runtime_lapses_after_half_of_its_slack_but_gives_the_hub_a_moment():
    assert lapses_at(seen("held", runtime=None), CREATED + timedelta(hours=3.5) - MARGIN)
    assert lapses_at(seen("held", runtime=None, deadline="30m"), CREATED + timedelta(seconds=30))


@pytest.mark.parametrize(("runtime", "allowed"), [(None, 5), ("30m", 120)])
def test_a_hold_lapses_by_the_runtime_that_the_hub_has_learned(runtime, allowed):
    found = seen("held", runtime=runtime)
    written = rules.patch_for(found, rules.by_the_record(found, record(allowed_minutes=allowed)))
    planned = seen("held", runtime=runtime, plan=written["metadata"]["annotations"]["lowtide.dev/plan"])
    assert lapses_at(planned, CREATED + timedelta(hours=8, minutes=-allowed) - MARGIN)


def test_a_job_is_not_called_planned_for_its_learned_runtime_alone():
    unplanned = record(allowed_minutes=120, planned_start=None, reason="Waiting for a plan.")
    assert rules.by_the_record(seen("held"), unplanned) is None


def test_a_jobs_series_is_the_one_it_names_or_its_cron_job_or_its_program():
    owned = body()
    owned["metadata"]["ownerReferences"] = [{"apiVersion": "batch/v1", "kind": "CronJob", "name": "daily", "uid": "1"}]
    found = (seen(series="mine"), AnnotatedJob.model_validate(owned), seen())
    named, of_cron_job, of_program = (submission(each, "gb")["series"] for each in found)
    assert (named, of_cron_job, of_program[:8]) == ("mine", "cronjob/shop/daily", "program/")


@pytest.mark.parametrize("state", [None, "held"])
@pytest.mark.parametrize(
    "marks",
    [
        {"deadline": None},
        {"deadline": "soon"},
        {"deadline": "9999999d"},
        {"deadline": "0001-01-01T00:00:00Z"},
        {"runtime": "long"},
        {"mode": "watch"},
        {"dedline": "8h"},
    ],
)
def test_a_bad_annotation_lets_the_job_go_with_a_warning_that_names_it(state, marks):
    note = decided(seen(state, **marks))
    assert (note.suspend, note.is_warning) == (False, True)
    assert f"lowtide.dev/{next(iter(marks))}" in note.message


@pytest.mark.parametrize("state", list(State))
@pytest.mark.parametrize("suspend", [True, False])
def test_no_note_switches_a_job_that_is_kueues(state, suspend):
    found = seen(state, labels={KUEUE_QUEUE: "main"}, spec={"suspend": not suspend})
    assert "spec" not in (rules.patch_for(found, rules.Note(State.ENDED, "Any", "", suspend=suspend)) or {})


async def test_a_policy_that_forbids_sparing_pods_leaves_no_job_suspended():
    cluster = AsyncMock()
    cluster.patch.side_effect = [Rejected(403, "Denied by a policy."), body("resumed")]
    assert await JobWriter(cluster, JobCache(lambda: LAPSE), lambda: LAPSE).write(seen(), decided(seen(), LAPSE))
    refused, taken = (call.args[2]["spec"] for call in cluster.patch.call_args_list)
    assert "template" in refused
    assert taken == {"suspend": False}


def test_a_job_that_someone_suspended_again_is_not_resumed():
    assert decided(seen("resumed"), LAPSE) is None
    assert "spec" not in rules.patch_for(seen("resumed"), rules.refused("No."))


def test_a_job_that_ended_before_it_was_seen_is_left_alone():
    assert decided(seen(status=COMPLETE, spec={"suspend": False})) is None


def test_a_copy_of_an_adopted_job_starts_afresh():
    copy = seen("ended", receipt="{}", **{"job-id": "shop.original.87654321"})
    marks = rules.patch_for(copy, decided(copy))["metadata"]["annotations"]
    assert marks == {"lowtide.dev/job-id": copy.id, "lowtide.dev/state": "held", "lowtide.dev/receipt": None}


def test_observing_releases_new_and_held_jobs():
    notes = decided(seen(mode="observe")), decided(seen(), observe_only=True), decided(seen("held"), observe_only=True)
    assert [(each.state, each.suspend) for each in notes] == [("watched", False)] * 2 + [("resumed", False)]
    assert rules.by_the_quote(Quote.model_construct(reason="No room.")).message == "Nothing: No room."


def test_a_plan_is_written_only_when_its_start_moves():
    planned = seen("held", plan='{"start": "2030-01-01T07:05:00Z"}')
    assert rules.patch_for(planned, rules.by_the_record(planned, record(reason="Other words."))) is None
    assert rules.patch_for(planned, rules.by_the_record(planned, record(planned_start=CREATED)))


def test_a_job_that_ended_by_itself_is_not_suspended_by_a_late_cancellation():
    found = seen("resumed", status=COMPLETE, spec={"suspend": False})
    assert "spec" not in rules.patch_for(found, rules.by_the_record(found, record(phase="Cancelled", ended_at=LAPSE)))


@pytest.mark.parametrize(("message", "is_kept_suspended"), [("Cancelled while waiting.", True), (LET_GO, False)])
def test_only_a_users_cancellation_keeps_a_job_suspended(message, is_kept_suspended):
    note = rules.by_the_record(seen("held"), record(phase="Cancelled", message=message, ended_at=LAPSE))
    assert (note is not None and note.state is State.CANCELLED) is is_kept_suspended


def test_the_hub_is_told_only_news():
    resumed, ended = JobReport(resumed_at=CREATED), seen(status=COMPLETE).sighting
    assert [record().lacks(each) for each in (JobReport(), resumed, ended)] == [False, True, True]
    running = record(attempts=[SimpleNamespace(ran=((CREATED, CREATED + MARGIN),))])
    assert not running.lacks(resumed.having_run(((CREATED, CREATED + MARGIN),)))
    assert running.lacks(resumed.having_run(((CREATED, LAPSE),)))
    assert not record(ended_at=LAPSE).lacks(ended)


def test_a_job_whose_pods_went_unseen_is_not_taken_to_have_run_since_it_was_let_go():
    assert seen(status=COMPLETE).sighting.having_run(()).started_at == LAPSE


def test_a_saving_that_cannot_be_known_is_written_as_null():
    receipt = Receipt(energy_kwh=1, co2_g=5, baseline_co2_g=None, saved_g=None, basis="actual", synthetic=False)
    ended = rules.by_the_record(seen("resumed"), record(ended_at=LAPSE, receipt=receipt))
    assert ended.message == "5 g of CO2 with no known saving, on actual values."
    assert ended.figures["lowtide.dev/receipt"]["saved_g"] is None
    quoted = rules.by_the_quote(Quote.model_construct(reason="Cleaner.", start=LAPSE, estimated_co2_g=5))
    assert "an unknown amount" in quoted.message
    assert quoted.figures["lowtide.dev/would-have-saved"]["saved_g"] is None


def test_a_job_on_an_unknown_cluster_is_let_go_but_still_followed():
    note = rules.on_an_unknown_cluster(State.HELD)
    assert (note.state, note.suspend, note.is_warning) == (State.RESUMED, False, True)
    assert rules.on_an_unknown_cluster(State.RESUMED) is None


def test_commands_and_variables_stay_on_the_cluster():
    found = seen()
    [container] = submission(found, "gb")["manifest"]["spec"]["template"]["spec"]["containers"]
    assert container.keys() == {"name", "image", "resources"}


def test_late_news_of_a_job_does_not_undo_newer():
    jobs = JobCache(lambda: LAPSE)
    jobs.see(body("held", version=10))
    jobs.see(body(version=9))
    jobs.see_all([], known_before=[])
    assert [each.state for each in jobs.present] == ["held"]

    jobs.see(body("resumed", version=12, status=COMPLETE), is_deleted=True)
    jobs.see_all([body("resumed", version=11)], known_before=[])
    assert not jobs.present
    assert [each.sighting.outcome for each in jobs.gone] == ["succeeded"]


def test_a_deletion_that_the_watch_missed_is_found_by_the_next_list():
    jobs = JobCache(lambda: LAPSE)
    jobs.see(body("held"))
    jobs.see_all([], jobs.present)
    assert [(each.sighting.outcome, each.sighting.ended_at) for each in jobs.gone] == [("lost", LAPSE)]


@pytest.mark.parametrize(("policy", "minutes"), [("Replace", 5), ("Forbid", 5), ("Allow", 425)])
def test_a_hold_lapses_in_time_for_a_cronjobs_next_run_unless_runs_may_overlap(policy, minutes):
    owner = CronJob(schedule="@hourly", concurrency_policy=policy)
    found, lapse = seen("held").model_copy(update={"cron_job": owner}), CREATED + timedelta(minutes=minutes)
    assert decided(found, lapse - timedelta(seconds=1)) is None
    assert decided(found, lapse).reason == "HoldLapsed"


@pytest.mark.parametrize(
    ("plan", "has_lapsed"),
    [
        ('{"deadline": "2030-01-02T00:00:00Z", "instead_of": "2030-01-01T08:00:00Z"}', False),
        ('{"deadline": "2030-01-02T00:00:00Z", "instead_of": "2030-01-01T09:00:00Z"}', True),
        ("garbled", True),
    ],
)
def test_a_moved_deadline_stands_only_until_the_annotation_is_edited(plan, has_lapsed):
    assert bool(decided(seen("held", plan=plan), LAPSE)) is has_lapsed


def test_the_hub_hears_which_type_of_gpu_a_job_selects():
    found, t4 = body(), {"nvidia.com/gpu.product": "Tesla-T4"}
    found["spec"]["template"]["spec"] |= {"nodeSelector": t4 | {"disk": "ssd"}, "runtimeClassName": "kata"}
    pod = submission(AnnotatedJob.model_validate(found), "gb")["manifest"]["spec"]["template"]["spec"]
    assert (pod["nodeSelector"], pod["runtimeClassName"]) == (t4, "kata")


def test_a_pause_suspends_a_running_job_once_and_ends_on_time_without_the_hub():
    pausing = record(gate="open", paused_until=LAPSE, message="It is paused.")
    patch = rules.patch_for(running := seen("resumed", spec={"suspend": False}), rules.by_the_record(running, pausing))
    plan = patch["metadata"]["annotations"]["lowtide.dev/plan"]
    paused = seen("paused", plan=plan)

    assert (patch["spec"], patch["metadata"]["annotations"]["lowtide.dev/state"]) == ({"suspend": True}, "paused")
    assert (decided(paused, LAPSE - timedelta(seconds=1)), rules.by_the_record(paused, pausing)) == (None, None)
    for note in (decided(paused, LAPSE), rules.by_the_record(paused, record(gate="open")), rules.on_removal(paused)):
        assert (note.state, rules.patch_for(paused, note)["spec"]) == (State.RESUMED, {"suspend": False})
    assert rules.by_the_record(seen("resumed", plan=plan, spec={"suspend": False}), pausing) is None


def test_a_job_that_its_owner_has_suspended_is_not_taken_over_by_a_pause():
    assert rules.by_the_record(seen("resumed"), record(gate="open", paused_until=LAPSE)) is None


def test_the_hub_is_told_that_a_job_may_pause_and_how_long_it_takes_to_stop():
    found = body(pausable="true")
    found["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 90

    sent = submission(AnnotatedJob.model_validate(found), "site")

    assert (sent["pausable"], sent["manifest"]["spec"]["template"]["spec"]["terminationGracePeriodSeconds"]) == (
        True,
        90,
    )
