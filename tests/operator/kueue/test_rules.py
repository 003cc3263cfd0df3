"""What the operator decides about Workloads and their queues, with no server."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from lowtide.figures import stamp
from lowtide_operator.adoption.states import State
from lowtide_operator.kinds import MANAGER
from lowtide_operator.kueue import rules
from lowtide_operator.kueue.admissions import admissions_of
from lowtide_operator.kueue.cache import WorkloadCache
from lowtide_operator.kueue.dispatch import Dispatcher, nominees
from lowtide_operator.kueue.holds import WorkloadHolds
from lowtide_operator.kueue.lapses import Held, Running, staggered
from lowtide_operator.kueue.loads import Loads
from lowtide_operator.kueue.memory import Terms
from lowtide_operator.kueue.names import COPIED_FROM, MULTIKUEUE_CONTROLLER
from lowtide_operator.kueue.queues import Queues
from lowtide_operator.kueue.records import to_report
from lowtide_operator.kueue.terms import Source, terms_from
from lowtide_operator.kueue.workloads import Workload
from lowtide_operator.settings import OperatorSettings
from tests.operator.kueue.queues import cluster_queue, kueues, pod_set, workload

CREATED = datetime(2030, 1, 1, tzinfo=UTC)
MARGIN = timedelta(minutes=10)
TERMS = Terms(deadline=CREATED + timedelta(hours=8), fields={"runtime_minutes": 30})


def at(minutes):
    return CREATED + timedelta(minutes=minutes)


def stored(manifest, uid="12345678-9", namespace="shop"):
    known = {"namespace": namespace, "uid": uid, "creationTimestamp": stamp(CREATED), "resourceVersion": "1"}
    return manifest | {"metadata": manifest["metadata"] | known}


def new(uid="12345678-9", cpu=1):
    return stored(workload("report", pod_set("main", cpu=cpu)), uid)


def alone(_workload, deadline, runtime):
    return deadline - runtime - MARGIN


def written(body, note, now=CREATED):
    """The body as the API server leaves it after the note's patch."""
    patch = rules.patch_for(Workload.of(body), note, now)
    marks = {
        key: text for key, text in (body["metadata"]["annotations"] | patch["metadata"]["annotations"]).items() if text
    }
    body = body | {"metadata": body["metadata"] | {"annotations": marks}, "spec": body["spec"] | patch.get("spec", {})}
    return switched_by(body, MANAGER) if "spec" in patch else body


def switched_by(body, *managers):
    fields = [{"manager": each, "fieldsV1": {"f:spec": {"f:active": {}}}} for each in managers]
    return body | {"metadata": body["metadata"] | {"managedFields": fields}}


def taken_on(body, terms=TERMS, now=CREATED, **flags):
    flags = {"has_passed": False, "observe_only": False} | flags
    return written(body, rules.take_on(Workload.of(body), terms, alone, now, **flags), now)


def showing(body, status=None, **conditions):
    """Each condition is its minute and its reason. One whose minute is negative is false."""
    found = [
        {"type": kind, "status": str(minute >= 0), "reason": reason, "lastTransitionTime": stamp(at(abs(minute)))}
        for kind, (minute, reason) in conditions.items()
    ]
    return body | {"status": {"conditions": found} | (status or {})}


def after_its_lapse(body):
    return Workload.of(written(body, rules.while_held(Workload.of(body), at(425), at(425), observe_only=False)))


def test_a_hold_is_marked_in_the_write_that_makes_it_and_lapses_in_time():
    held = Workload.of(body := taken_on(new()))
    assert (held.state, held.is_active, held.plan.lapses_at) == (State.HELD, False, at(425))
    assert rules.while_held(held, at(425), at(424), observe_only=False) is None
    released = after_its_lapse(body)
    assert (released.state, released.is_active, released.deadline) == (State.RESUMED, True, TERMS.deadline)


def test_with_no_runtime_a_hold_takes_at_most_half_of_its_slack():
    assert Workload.of(taken_on(new(), Terms(deadline=at(480)))).plan.lapses_at == at(200)


@pytest.mark.parametrize(
    "overruled",
    [
        lambda body: switched_by(body, "kubectl-patch"),
        lambda body: switched_by(body, MANAGER, "argocd"),
        lambda body: showing(body, Evicted=(1, "DeactivatedDueToRequeuingLimitExceeded")),
        lambda body: showing(body, DeactivationTarget=(1, "AdmissionCheck")),
        lambda body: showing(body, {"admissionChecks": [{"name": "other", "state": "Rejected"}]}),
    ],
)
def test_what_anyone_else_has_deactivated_too_is_never_reactivated(overruled):
    body = overruled(taken_on(new()))
    assert not after_its_lapse(body).is_active
    assert not Workload.of(written(body, rules.released("Resumed", "Its gate is open."))).is_active


@pytest.mark.parametrize(
    "arguments",
    [
        {"terms": Terms()},
        {"terms": Terms(refusal="it cannot be read")},
        {"terms": TERMS.model_copy(update={"is_dispatched": True})},
        {"now": at(425)},
        {"has_passed": True},
        {"observe_only": True},
    ],
)
def test_one_that_is_not_to_be_held_passes_its_check(arguments):
    ours, other = ({"name": name, "state": "Pending", "message": ""} for name in ("carbon", "other"))
    passing = Workload.of(showing(taken_on(new(), **arguments), {"admissionChecks": [ours, other]}))
    assert [each["state"] for each in rules.checks_for(passing, [ours], CREATED)] == ["Ready", "Pending"]


def test_a_workers_copy_is_neither_held_nor_counted_again():
    original = after_its_lapse(taken_on(new())).metadata
    copy = new("87654321-0")
    copy["metadata"] |= {"annotations": original.annotations, "labels": {COPIED_FROM: "multikueue"}}
    found = Workload.of(taken_on(copy))
    assert (found.state, found.is_active) == (State.IGNORED, True)


def test_a_hold_whose_memory_was_garbled_ends_at_once():
    body = taken_on(new())
    body["metadata"]["annotations"]["lowtide.dev/memory"] = "{"
    assert rules.while_held(Workload.of(body), at(425), CREATED, observe_only=False).suspend is False


def test_each_annotation_comes_from_the_first_source_that_has_it():
    def source(**marks):
        return Source("it", {f"lowtide.dev/{key}": text for key, text in marks.items()})

    terms = terms_from([source(deadline="2h"), source(runtime="5m"), source(deadline="soon", runtime="9m")], CREATED)
    assert (terms.deadline, terms.fields, terms.refusal) == (at(120), {"runtime_minutes": 5}, "")
    for bad in (
        {"deadline": "soon"},
        {"deadline": "0001-01-01T00:00:00Z"},
        {"mode": "watch"},
        {"dedline": "8h"},
        {"after": "a"},
    ):
        assert f"lowtide.dev/{next(iter(bad))}" in terms_from([source(**bad)], CREATED).refusal


def test_admissions_are_remembered_past_the_conditions_that_showed_them():
    body = taken_on(new(), Terms())
    for conditions in (
        {"Admitted": (1, "")},
        {"Admitted": (1, ""), "Evicted": (5, "Preempted")},
        {"Admitted": (9, "")},
    ):
        body = showing(body, **conditions)
        body = written(body, rules.with_admissions(Workload.of(body), at(10)))
    found = [(each.at, each.evicted_at, each.reason) for each in Workload.of(body).memory.admissions]
    assert found == [(at(1), at(5), "Preempted"), (at(9), None, "")]


def test_an_admission_that_began_and_ended_unseen_is_known_from_kueues_sum():
    status = {"accumulatedPastExecutionTimeSeconds": 120}
    body = showing(taken_on(new(), Terms()), status, Admitted=(-5, ""), Evicted=(5, "PodsReadyTimeout"))
    [found] = admissions_of(Workload.of(body), at(10))
    assert (found.at, found.evicted_at, found.reason) == (at(3), at(5), "PodsReadyTimeout")


def test_kueues_own_deactivation_ends_its_job_and_a_reactivation_begins_another():
    body = showing(taken_on(new(), Terms()), Admitted=(1, ""), Evicted=(5, "DeactivatedDueToMaximumExecutionTime"))
    ended = Workload.of(body | {"spec": body["spec"] | {"active": False}})
    assert to_report(ended, at(6)).outcome == "failed"
    again = Workload.of(written(body, rules.revived(Workload.of(body), at(7))))
    assert (again.id, again.state, to_report(again, at(8)).admissions) == (f"{ended.id}.2", State.RESUMED, ())


def test_an_older_state_never_replaces_a_newer_and_one_missing_from_a_list_is_gone():
    cache, held = WorkloadCache(lambda: CREATED), taken_on(new())
    held["metadata"]["resourceVersion"] = "10"
    cache.see(held)
    assert cache.see(new()).state is State.HELD
    cache.keep_only([])
    assert [to_report(each, CREATED).outcome for each in cache.gone.values()] == ["lost"]


@pytest.mark.parametrize("seed", range(20))
def test_holds_lapse_in_time_and_never_past_the_quota_together(seed):
    dice = random.Random(seed)
    ends = [dice.choice((500, 510, 900)) for _ in range(40)]
    held = [
        Held(str(uid), (dice.randint(0, 4), dice.randint(0, 8)), dice.randint(1, 30), end, dice.uniform(0, end))
        for uid, end in enumerate(ends)
    ]
    starts = staggered(held, (6, 8))
    for each in held:
        assert starts[each.uid] + each.runtime <= each.latest_end
        beside = [other.takes for other in held if 0 <= starts[each.uid] - starts[other.uid] < other.runtime]
        assert all(sum(used) <= most for used, most in zip(zip(*beside, strict=True), (6, 8), strict=True))


def test_no_hold_lapses_before_a_plan_that_fits_and_what_runs_on_leaves_less_room():
    held = [Held(name, (1,), 10, latest, planned) for name, latest, planned in (("a", 100, 100), ("b", 101, 90))]
    assert staggered(held, (1,)) == {"a": 90, "b": 80}
    assert staggered(held, (2,)) == {"a": 90, "b": 90}
    assert staggered(held, (2,), [Running(200, (1,))]) == {"a": 90, "b": 80}


def surveyed(*bodies, now):
    queues = Queues(None)
    queues.quotas.see(stored(cluster_queue("all", cpu=2), namespace=""))
    queues.local_queues.see(stored(kueues("LocalQueue", "main", clusterQueue="all")))
    loads = Loads(queues, MARGIN)
    loads.survey(map(Workload.of, bodies), now)
    return loads


def admitted(body, minute):
    return showing(body, {"admission": {"clusterQueue": "all"}}, QuotaReserved=(minute, ""), Admitted=(minute, ""))


def test_a_backlog_brings_a_lapse_forward_but_those_that_lowtide_released_are_none():
    held, half_an_hour = taken_on(new()), Terms(fields={"runtime_minutes": 30})
    waiting = [taken_on(new(str(uid), cpu=2), half_an_hour) for uid in range(3)]
    released = written(body := taken_on(new("r")), rules.released("Resumed", ""))
    assert Workload.of(body).state is State.HELD
    assert surveyed(held, released, now=at(1)).lapse_of(Workload.of(held)) == at(425)
    assert surveyed(held, *waiting, now=at(1)).lapse_of(Workload.of(held)) == at(335)


def test_recent_waits_bring_a_lapse_forward_and_others_use_is_taken_off_the_quota():
    held, waited = taken_on(new()), admitted(taken_on(new("w"), Terms()), 45)
    loads = surveyed(held, waited, admitted(new("foreign"), 0), now=at(50))
    assert loads.lapse_of(Workload.of(held)) == at(380)
    assert loads.states["all"].quota["cpu"] == 1
    assert surveyed(held, waited, now=at(45 + 24 * 60)).states["all"].wait_seconds == 0


def test_workers_are_added_in_turn_and_all_before_the_latest_start():
    def nominated(reserved_minute, now, best=("b", "c")):
        body = taken_on(new())
        body["metadata"]["annotations"]["lowtide.dev/plan"] = f'{{"workers": {list(best)}}}'.replace("'", '"')
        found = Workload.of(showing(body, QuotaReserved=(reserved_minute, "")))
        return nominees(found, "abc", timedelta(minutes=1), now)

    assert nominated(60, at(60)) == (["b"], at(61))
    assert nominated(60, at(61)) == (["b", "c"], at(62))
    assert nominated(449, at(449.7)) == (["b", "c", "a"], None)
    assert nominated(60, at(60), best=()) == (["a", "b", "c"], None)


@pytest.mark.parametrize(("other", "is_asked"), [("Pending", False), ("Ready", True)])
def test_no_worker_is_nominated_while_multikueue_itself_waits_for_another_check(other, is_asked):
    queues = Queues(None)
    queues.checks.see(stored(kueues("AdmissionCheck", "multi", controllerName=MULTIKUEUE_CONTROLLER), namespace=""))
    checks = [{"name": "multi", "state": "Pending"}, {"name": "provisioning", "state": other}]
    found = Workload.of(showing(new(), {"admissionChecks": checks}, QuotaReserved=(1, "")))
    assert Dispatcher(None, queues, None, MARGIN).is_asked_about(found) is is_asked


def test_a_held_workload_whose_job_or_queue_changes_is_read_again_without_waiting_its_turn():
    cache, held = WorkloadCache(lambda: CREATED), taken_on(new())
    held["metadata"]["ownerReferences"] = [{"apiVersion": "batch/v1", "kind": "Job", "name": "report", "uid": "job"}]
    holds = WorkloadHolds(None, cache, None, None, None, None, OperatorSettings(), lambda: CREATED, lambda: True)
    uid = cache.see(held).uid
    assert not holds.see_owner({"metadata": {"uid": "another"}})
    assert not cache.to_read_again
    assert holds.see_owner({"metadata": {"uid": "job"}})
    assert cache.to_read_again.pop() == uid
    held["metadata"]["resourceVersion"], held["spec"]["queueName"] = "2", "urgent"
    cache.see(held)
    assert cache.to_read_again == {uid}
