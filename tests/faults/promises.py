"""Each promise reads a history, and yields a line for every way in which it was broken."""

from collections import Counter
from collections.abc import Iterator

from tests.faults.history import History, Mark, Outage, events_of
from tests.faults.script import PAUSABLE

UNREPORTED_SECONDS = 1
PRECISION_ROUNDING = 1e-4


def ran_exactly_once(history: History) -> Iterator[str]:
    """A job starts again for each eviction, and for nothing else. One that was cancelled as it waited never starts."""
    marks = Counter((mark.job_id, mark.kind) for mark in history.marks)
    for job_id in history.accepted:
        runs, last_phase = (0, "Cancelled") if job_id in history.cancelled else (1, "Completed")
        if (counts := (marks[job_id, "start"], marks[job_id, "end"])) != (runs + marks[job_id, "evicted"], runs):
            yield f"{job_id} started {counts[0]} times and ended {counts[1]} times"
        if (phase := job_id in history.accounts and history.accounts[job_id].phase) != last_phase:
            yield f"{job_id} is {phase or 'unknown'} to the hub"
    for job_id in {mark.job_id for mark in history.marks} - history.accepted.keys():
        yield f"{job_id} ran, and was never accepted"


def steps_ran_in_order(history: History) -> Iterator[str]:
    ends = {mark.job_id: mark.at for mark in history.marks if mark.kind == "end"}
    for mark in history.marks:
        if mark.kind == "start" and (job := history.accepted.get(mark.job_id)):
            early = (each for each in job.after if each not in ends or ends[each] > mark.at)
            yield from (f"{mark.job_id} started before {each} had completed" for each in early)


def peak_cpus(history: History) -> Counter[str]:
    in_use, peaks = Counter(), Counter()
    for mark in sorted(history.marks, key=lambda mark: (mark.at, mark.kind == "start")):
        if job := history.accepted.get(mark.job_id):
            in_use[mark.cluster] += job.cpu if mark.kind == "start" else -job.cpu
            peaks[mark.cluster] = max(peaks[mark.cluster], in_use[mark.cluster])
    return peaks


def within_capacity(history: History) -> Iterator[str]:
    for cluster, peak in peak_cpus(history).items():
        if peak > history.cpus[cluster]:
            yield f"{cluster} ran {peak:g} CPUs at once, and has {history.cpus[cluster]:g}"


def one_receipt_and_one_end(history: History) -> Iterator[str]:
    """An end that a restore took from the database is announced once more."""
    evictions = Counter(mark.job_id for mark in history.marks if mark.kind == "evicted")
    for job_id, account in history.accounts.items():
        runs = (job_id not in history.cancelled) + evictions[job_id]
        if account.receipt_runs != runs and not job_id.startswith(PAUSABLE):
            yield f"{job_id} has a receipt for {account.receipt_runs} runs"
        if (settled := account.events["receipt-settled"]) > 1:
            yield f"{job_id} was settled {settled} times"
        ends = account.events["ended"], account.ends_announced
        if ends != (1, 1) and not (ends == (1, 2) and job_id in history.restored):
            yield f"{job_id} has {ends[0]} ends in its history, and {ends[1]} on the bus"


def late_ends(history: History) -> Iterator[tuple[Mark, float]]:
    """With the seconds by which each was late."""
    for mark in history.marks:
        job = history.accepted.get(mark.job_id)
        if mark.kind == "end" and job and job.deadline and mark.at > job.deadline:
            yield mark, mark.at - job.deadline


def late_only_if_forced(history: History) -> Iterator[str]:
    """A job may be late by no more than the time for which work was halted during its life, and must be marked."""
    for end, late_seconds in late_ends(history):
        since = history.accepted[end.job_id].at
        halts = (outage for outage in history.outages if _halts(outage, end.cluster))
        halted_seconds = sum(max(0, min(outage.end, end.at) - max(outage.start, since)) for outage in halts)
        if late_seconds > halted_seconds:
            yield f"{end.job_id} was {late_seconds:.1f} s late, and outages halted it for {halted_seconds:.1f} s"
        can_be_seen = end.cluster != "kube" or late_seconds >= 1  # Kubernetes keeps whole seconds
        if can_be_seen and end.job_id in history.accounts and not history.accounts[end.job_id].late:
            yield f"{end.job_id} was {late_seconds:.1f} s late, and is not marked so"


def _halts(outage: Outage, cluster: str) -> bool:
    """Jobs must start without an engine, the cache or the carbon source, and whatever happens to messages."""
    if outage.victim == "api-server":
        return cluster == "kube"
    return outage.victim.startswith(("postgres", "rabbitmq", "leader", "hub", "dispatcher", "backup"))


def nothing_left_running(history: History) -> Iterator[str]:
    return (f"{each} is left" for each in history.left_running)


def ledger_matches_target(history: History) -> Iterator[str]:
    may_be_lost = [
        each
        for each in history.served
        for consumer, killed_at in history.consumers_killed
        if each.consumer == consumer and abs(each.at - killed_at) <= UNREPORTED_SECONDS
    ]
    served, charged = len(history.served), history.ledger_requests
    if not 0 <= served - charged <= len(may_be_lost):
        yield f"the ledger has {charged} requests of {served}, and may lack {len(may_be_lost)}"
    lacking = sum(each.precision for each in history.served) - charged * history.ledger_mean_precision
    rounding = PRECISION_ROUNDING * served
    if not -rounding <= lacking <= sum(each.precision for each in may_be_lost) + rounding:
        yield f"the ledger's precision differs from the target's by {lacking:.2f} requests' worth"
    for request_id, count in Counter(each.request_id for each in history.served).items():
        if count > 1:
            yield f"the POST {request_id} was served {count} times"


def streams_are_whole_or_seen_to_break(history: History) -> Iterator[str]:
    for stream in history.streams:
        sent = b"".join(events_of(stream.request_id))
        if stream.body != (sent if stream.is_whole else sent[: len(stream.body)]):
            yield f"the stream {stream.request_id} brought {stream.body!r}"


def answers_are_true_and_quick(history: History) -> Iterator[str]:
    for answer in history.answers:
        if answer.status not in answer.allowed:
            yield f"{answer.question} got {answer.status or 'no answer'}, and not one of {answer.allowed}"
        elif answer.status == 503 and answer.seconds > history.quick_seconds:
            yield f"{answer.question} waited {answer.seconds:.1f} s for its 503"


def no_fault_was_a_surprise(history: History) -> Iterator[str]:
    return (f"a traceback was logged: {each}" for each in history.tracebacks)


PROMISES = (
    ran_exactly_once,
    steps_ran_in_order,
    within_capacity,
    one_receipt_and_one_end,
    late_only_if_forced,
    nothing_left_running,
    ledger_matches_target,
    streams_are_whole_or_seen_to_break,
    answers_are_true_and_quick,
    no_fault_was_a_surprise,
)


def broken_promises(history: History) -> dict[str, list[str]]:
    return {promise.__name__: lines for promise in PROMISES if (lines := list(promise(history)))}
