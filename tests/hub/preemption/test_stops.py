"""A preempted job's life, and that of the job which awaits its room."""

from datetime import timedelta

import pytest

from lowtide.annotations import LET_GO
from lowtide.api.attempts import KILLED, Preemption
from lowtide.api.jobs import Phase
from lowtide.errors import Refusal
from lowtide_hub.api.records import job_record
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.in_place import Sighted, catch_up
from lowtide_hub.jobs.model import State
from lowtide_hub.receipts.bills import bill_for
from lowtide_hub.restores.holds import hold
from lowtide_hub.runs.kept_room import follow_kept_room
from lowtide_hub.runs.orders import order_for
from tests.hub.makers import NOON, after, cluster, ended, fleet_of, job, released, running
from tests.hub.preemption.makers import adopted, manifest_job

GB = fleet_of(cluster("gb"))


def asked_to_stop(live, at=NOON):
    return lifecycle.preempt(live, Preemption(at=at, ground="priority"), "blue/urgent", "for a test").job


def awaiting(waiting, *stopping):
    runs = tuple(each.attempts[-1].run.run_id for each in stopping)
    live = lifecycle.open_gate(
        waiting, (sample := released(waiting)).plan, GB["gb"].site, sample.baseline, "f" * 16, NOON
    )
    return live.amend(awaits=runs).job


def victim(**fields):
    return running(job("victim", preemptible=True, **fields))


def test_a_preemptible_job_is_given_its_checkpoint_seconds_and_is_then_ordered_to_stop():
    live = released(job(preemptible=True, checkpoint_seconds=45))
    assert order_for(live, live.attempts[-1]).workload.checkpoint_seconds == 45
    stopping = asked_to_stop(victim(checkpoint_seconds=45))
    assert order_for(stopping, stopping.attempts[-1]).stop
    assert (stopping.phase, stopping.stops_by) == (Phase.RUNNING, after(0.75))


@pytest.mark.parametrize(("stated", "seconds"), [(None, 30), (120, 120), (0, 0)])
def test_a_manifest_is_made_preemptible_by_its_annotation_and_keeps_its_own_grace(stated, seconds):
    spec = manifest_job(grace=stated).spec
    assert (spec.preemptible, spec.grace) == (True, timedelta(seconds=seconds))


def test_an_annotation_that_is_neither_true_nor_false_is_refused():
    with pytest.raises(Refusal, match="preemptible"):
        manifest_job(preemptible="maybe")


@pytest.mark.parametrize("outcome", ["stopped", "evicted", "lost"])
def test_a_preempted_job_starts_over_and_keeps_its_retries(outcome):
    again = ended(asked_to_stop(victim(retries=1), after(20)), after(20), outcome)
    assert (again.state, again.runtime, again.data_on) == (State.WAITING, timedelta(hours=1), None)
    assert "from the start" in again.message
    once_more = ended(running(again, at=after(30)), after(31), "failed")
    assert once_more.state is State.WAITING
    assert ended(running(once_more, at=after(40)), after(41), "failed").phase is Phase.FAILED


@pytest.mark.parametrize(("exit_code", "minutes_left"), [(0, 40), (KILLED, 60)])
def test_a_migratable_job_resumes_from_its_checkpoint_unless_it_had_to_be_killed(exit_code, minutes_left):
    again = ended(asked_to_stop(victim(migratable=True), after(20)), after(20), "stopped", exit_code=exit_code)
    assert again.runtime == timedelta(minutes=minutes_left)
    assert ("checkpoint" in again.message) is (exit_code == 0)


@pytest.mark.parametrize(("outcome", "phase"), [("succeeded", Phase.COMPLETED), ("failed", Phase.FAILED)])
def test_a_job_that_ends_by_itself_before_the_stop_reaches_it_does_not_run_again(outcome, phase):
    assert ended(asked_to_stop(victim()), after(1), outcome).phase is phase


def test_a_job_that_is_cancelled_or_written_off_while_it_stops_does_not_run_again():
    stopping = asked_to_stop(victim())
    assert ended(lifecycle.cancel(stopping, after(1)).job, after(1), "stopped").state is State.ENDED
    assert lifecycle.write_off(stopping, after(1)).job.phase is Phase.FAILED


@pytest.mark.parametrize(("migratable", "rerun", "baseline"), [(False, 60, 60), (True, 40, 60)])
def test_a_bill_has_every_part_and_its_baseline_has_the_work_only_once(migratable, rerun, baseline):
    again = ended(asked_to_stop(victim(migratable=migratable), after(20)), after(20), "stopped", exit_code=0)
    bill = bill_for(ended(running(again, at=after(30)), after(30 + rerun)), after(200))
    assert [each.seconds / 60 for each in bill.runs] == [20, rerun]
    assert {each.seconds / 60 for each in bill.homes} == {baseline}


def test_a_record_does_not_name_the_job_that_it_was_stopped_for():
    assert "urgent" not in job_record(asked_to_stop(victim()), NOON).model_dump_json()


def test_kept_room_is_handed_over_only_when_the_stopped_run_is_gone():
    stopping = asked_to_stop(victim())
    urgent = awaiting(job("urgent"), stopping)
    assert job_record(urgent, NOON).spec.dispatching_gates[0].status == "closed"
    assert follow_kept_room([stopping, urgent], GB, after(1)) == []
    [change] = follow_kept_room([urgent], GB, after(1))
    assert (change.job.state, change.job.awaits_room) == (State.RELEASED, False)


def test_kept_room_is_not_used_before_not_before():
    urgent = awaiting(job("urgent", not_before=after(2).isoformat()), asked_to_stop(victim()))
    assert [len(follow_kept_room([urgent], GB, after(minutes))) for minutes in (1, 2)] == [0, 1]


@pytest.mark.parametrize(("clusters", "minutes"), [(GB, 3), (fleet_of(cluster("gb", cordoned=True)), 0), ({}, 0)])
def test_a_job_is_planned_again_if_its_victim_is_stuck_or_its_cluster_closes(clusters, minutes):
    stopping = asked_to_stop(victim())
    [change] = follow_kept_room([stopping, awaiting(job("urgent"), stopping)], clusters, after(minutes))
    assert (change.job.name, change.job.state, change.job.attempts) == ("urgent", State.WAITING, ())


def test_after_a_restore_a_job_that_awaited_room_is_looked_for_since_it_may_have_started():
    assert not hold(awaiting(job("urgent"), asked_to_stop(victim())), after(1)).job.awaits_room


def test_an_adopted_job_that_awaits_room_stays_held_until_its_owner_starts_or_deletes_it():
    urgent = awaiting(adopted("urgent"), asked_to_stop(victim()))

    def after_sighting(**seen):
        return catch_up(urgent, Sighted(**seen), GB, "e" * 16, after(1)).job

    assert after_sighting() == urgent
    assert after_sighting(resumed_at=NOON, started_at=NOON).state is State.RUNNING
    assert not after_sighting(resumed_at=NOON).awaits_room
    deleted = after_sighting(outcome="lost")
    assert (deleted.state, deleted.message) == (State.ENDED, LET_GO)
