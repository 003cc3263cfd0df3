"""`lowtide explain`."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import zip_longest
from typing import TYPE_CHECKING

from lowtide.durations import format_duration
from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson, JobId, Team
from lowtide_cli.output import (
    NOTHING,
    at,
    coloured,
    grams,
    money,
    part_line,
    place,
    print_json,
    print_table,
    receipt_line,
    say,
    size,
    when,
)

if TYPE_CHECKING:
    from lowtide.api.attempts import Attempt
    from lowtide.api.jobs import JobRecord, RecordMetadata, RecordSpec, RecordStatus
    from lowtide.api.receipts import Receipt


def explain(job_id: JobId, team: Team = None, as_json: AsJson = False) -> None:
    """Say why a job waits or ran where it did, what else was weighed, and what has happened to it.

    Example: `lowtide explain ml-training-1`
    """
    record = connect(team).explain(job_id)
    if as_json:
        print_json(record)
        return
    say(job_id, "is", coloured(record.status.phase), *(["and late"] if record.status.late else []))
    for label, fact in _facts(record):
        say(f"  {label:<10}{fact}")
    if (alternatives := record.metadata.alternatives) and not _ended_unstarted(record.status):
        say()
        rows = [(each.cluster, when(each.start), grams(each.co2_g), each.reason) for each in alternatives]
        print_table(("Not chosen", "Start", "CO2", "Why"), rows)
    say()
    rows_of_events = [(at(each.at).partition(" UTC")[0], each.type, each.message) for each in record.events]
    print_table(("Time (UTC)", "Event", "Detail"), rows_of_events)


def _facts(record: "JobRecord") -> Iterator[tuple[str, str]]:
    spec, status, metadata = record.spec, record.status, record.metadata
    gate = spec.dispatching_gates[0]
    runtime = format_duration(timedelta(minutes=metadata.usual_runtime_minutes))
    yield "Needs", f"{size(spec)}, for about {runtime}"
    yield "Runtime", metadata.runtime_basis + f" Its series is {spec.series}." * bool(spec.series)
    if (parts := spec.cluster_size) > 1 or size(spec.total) != size(spec):
        shape = f"{parts} containers, {spec.cluster_mode}" if parts > 1 else "1 container"
        shape = f"{parts} Pod{'s' * (parts > 1)}" if spec.manifest else shape
        yield "Total", f"{size(spec.total)} in {shape}, with any overhead of its group"
    if gpu_types := spec.gpu_type:
        yield "GPU type", " or ".join(gpu_types)
    if manifest := spec.manifest:
        yield "Job", "/".join(filter(None, (spec.namespace, manifest.name)))
        yield from (("Note", note) for note in manifest.notes)
    yield "Group", f"{spec.scaling_group}, for the team {metadata.team}"
    yield from _deadlines(spec, metadata)
    if (cluster := spec.target_cluster) and not _ended_unstarted(status):
        where = place(cluster, metadata.planned_gpu_type)
        yield "Plan", f"{where} at {at(metadata.planned_start)}, about {grams(metadata.estimated_co2_g)}"
    yield from (("Part", part_line(each)) for each in metadata.planned_parts)
    reason = status.message if _ended_unstarted(status) else gate.reason
    yield "Gate", f"{gate.status}. {reason}"
    if share := metadata.share:
        yield "Share", share.summary
    yield from _stops(status.attempts)
    if status.start_time:
        yield "Started", f"{at(status.start_time)} on {place(status.cluster or NOTHING, status.gpu_type)}"
    if status.completion_time:
        code = "" if status.exit_code is None else f" with exit code {status.exit_code}"
        yield "Ended", at(status.completion_time) + code
    if status.message not in ("", reason):
        yield "Note", status.message
    if record.receipt:
        yield from _receipt_facts(record.receipt)


def _ended_unstarted(status: "RecordStatus") -> bool:
    """Its last plan and reason are of a start that will never come."""
    return bool(status.completion_time and not status.attempts)


def _deadlines(spec: "RecordSpec", metadata: "RecordMetadata") -> Iterator[tuple[str, str]]:
    if spec.after:
        yield "After", ", ".join(spec.after)
    if spec.deadline or not metadata.needed_by:
        yield "Deadline", at(spec.deadline) if spec.deadline else "none, so it starts as soon as it can"
    if metadata.needed_by:
        yield "Needed by", f"{at(metadata.needed_by)}, for the steps after it to be on time"


def _stops(attempts: tuple["Attempt", ...]) -> Iterator[tuple[str, str]]:
    for attempt, following in zip_longest(attempts, attempts[1:]):
        for pause in attempt.sat_out:
            yield "Paused", f"on {attempt.site.cluster} at {at(pause.start)}"
        if cause := attempt.preemption:
            why = "for a job of higher priority" if cause.ground == "priority" else "as its team was over its share"
            yield "Preempted", f"on {attempt.site.cluster} at {at(cause.at)}, {why}"
        elif attempt.moved and not attempt.sat_out:
            target = f" to {following.site.cluster}" if following else ""
            yield "Moved", f"from {attempt.site.cluster}{target} at {at(attempt.ended_at)}"


def _receipt_facts(receipt: "Receipt") -> Iterator[tuple[str, str]]:
    yield "Receipt", f"{receipt_line(receipt)}."
    for move in receipt.moves:
        price = "not priced yet" if move.co2_g is None else grams(move.co2_g)
        price += "" if move.cost is None else f", and {money(move.cost)} for egress"
        yield "Move", f"{move.data_gb:g} GB from {move.origin} to {move.target}: {price}"
