"""A checker that cannot fail proves nothing, so each is given a history that breaks its promise, and no other."""

from collections import Counter
from dataclasses import replace

import pytest

from tests.faults.history import Accepted, Account, Answer, History, Mark, Outage, Served, Streamed
from tests.faults.promises import PROMISES, broken_promises

DONE = Account("Completed", late=False, receipt_runs=1, events=Counter({"ended": 1}), ends_announced=1)


def run(job_id, start, end):
    return [Mark("start", job_id, "wind", start), Mark("end", job_id, "wind", end)]


A, B = run("a", 1, 2), run("b", 2, 3)
SOUND = History(
    cpus={"wind": 3},
    quick_seconds=5,
    accepted={"a": Accepted(0, 2, None), "b": Accepted(0, 2, deadline=10)},
    marks=A + B,
    accounts={"a": DONE, "b": DONE},
    answers=[Answer("/readyz", 503, (503,), 0.1)],
    served=[Served("/1", "consumer-1", 1, at=1), Served("/2", "consumer-1", 1, at=5)],
    ledger_requests=2,
    ledger_mean_precision=1,
)


def account(**changes):
    return {"accounts": {"a": DONE, "b": replace(DONE, **changes)}}


def five_seconds_late(victim, start, end, marked=True):
    return {"marks": A + run("b", 14, 15), "outages": [Outage("kill", victim, start, end)], **account(late=marked)}


def cancelled(marks=A, **changes):
    return {"marks": marks, "cancelled": {"b"}, **account(**{"phase": "Cancelled", "receipt_runs": 0} | changes)}


BREACHES = {
    "ran_exactly_once": [
        {"marks": A},
        {"marks": A + B + run("a", 4, 5)},
        {"marks": A + B[:1]},
        {"marks": A + B + run("c", 4, 5)},
        {"accounts": {"a": DONE}},
        account(phase="Failed"),
        cancelled(marks=A + B),
        cancelled(phase="Pending"),
    ],
    "steps_ran_in_order": [{"accepted": SOUND.accepted | {"a": Accepted(0, 2, None, after=("b",))}}],
    "within_capacity": [{"marks": A + run("b", 1.9, 3)}],
    "one_receipt_and_one_end": [
        account(receipt_runs=0),
        account(receipt_runs=2),
        cancelled(receipt_runs=1),
        account(events=Counter({"ended": 2})),
        account(events=Counter({"ended": 1, "receipt-settled": 2})),
        account(ends_announced=0),
        account(ends_announced=2),
    ],
    "late_only_if_forced": [
        five_seconds_late("postgres", 3, 7),
        five_seconds_late("postgres", 20, 60),
        five_seconds_late("engine-1", 3, 13),
        five_seconds_late("api-server", 3, 13),
        five_seconds_late("postgres", 3, 13, marked=False),
    ],
    "nothing_left_running": [{"left_running": ["a supervisor"]}],
    "ledger_matches_target": [
        {"ledger_requests": 1},
        {"ledger_requests": 3},
        {"ledger_mean_precision": 0.75},
        {"ledger_requests": 1, "consumers_killed": [("consumer-1", 6.5)]},
        {"ledger_requests": 1, "consumers_killed": [("consumer-2", 5.5)]},
        {"served": SOUND.served[:1] * 2},
    ],
    "streams_are_whole_or_seen_to_break": [
        {"streams": [Streamed("/1", b"data: /1 0\n\n", is_whole=True)]},
        {"streams": [Streamed("/1", b"data: /1 1\n\n", is_whole=False)]},
    ],
    "answers_are_true_and_quick": [
        {"answers": [Answer("/readyz", 200, (503,))]},
        {"answers": [Answer("/readyz", None, (503,))]},
        {"answers": [Answer("/readyz", 503, (503,), seconds=6)]},
    ],
    "no_fault_was_a_surprise": [{"tracebacks": ["KeyError"]}],
}


@pytest.mark.parametrize("promise", [promise.__name__ for promise in PROMISES])
def test_each_checker_finds_every_breach_of_its_promise(promise):
    for changes in BREACHES[promise]:
        assert list(broken_promises(replace(SOUND, **changes))) == [promise], changes


@pytest.mark.parametrize(
    "changes",
    [
        {},
        cancelled(),
        five_seconds_late("postgres", 3, 13),
        {"ledger_requests": 1, "consumers_killed": [("consumer-1", 5.5)]},
    ],
)
def test_what_the_promises_allow_is_no_breach(changes):
    assert broken_promises(replace(SOUND, **changes)) == {}
