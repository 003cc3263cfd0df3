"""Sending a long list of jobs in batches, and telling what became of each."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lowtide.api.jobs import LARGEST_BATCH, BatchResults, JobRecord, RecordSpec
from lowtide.api.quotes import QuotedResources
from lowtide.client import Client
from lowtide.client.reading import read
from lowtide.client.service import Json
from lowtide.errors import Fault, Refusal
from lowtide.graphs import WHOLE_PIPELINE, WITH_ITS_PIPELINE
from lowtide.settings import MIB
from lowtide_cli.following import ended_before
from lowtide_cli.job_files import Body, JobFile
from lowtide_cli.manifest_files import id_in, name_in
from lowtide_cli.output import complain, print_json, say, size

BATCH_JOBS, BATCH_BYTES = LARGEST_BATCH, MIB
MOST_LINES = 20
"""A longer list gets only a summary, and no more refusals than this are spelt out."""


@dataclass(frozen=True)
class Submitted:
    index: int
    record: JobRecord | None = None
    is_new: bool = False
    faults: tuple[Fault, ...] = ()
    found_queue_full: bool = False


def send_in_batches(hub: Client, jobs: JobFile, *, dry_run: bool) -> Iterator[Submitted]:
    """In the file's order, except that a pipeline's steps are sent together."""

    def send(batch: Sequence[list[int]]) -> Iterator[Submitted]:
        indexes = sorted(index for pipeline in batch for index in pipeline)
        body = {"appwrappers": [jobs.bodies[index] for index in indexes]}
        try:
            answers = read(BatchResults, hub.post("batches", body=body, dry_run=dry_run)).results
        except Refusal as refusal:  # too large or too deep as a whole; nothing was stored, so halving finds the cause
            if len(batch) == 1:
                yield from (Submitted(index, faults=refusal.faults) for index in indexes)
            else:
                yield from send(batch[: len(batch) // 2])
                yield from send(batch[len(batch) // 2 :])
            return
        for index, answer in zip(indexes, answers, strict=True):
            yield Submitted(index, answer.record, answer.status == 201, answer.errors, answer.status == 429)

    for batch in batches_of(jobs):
        yield from send(batch)


def batches_of(jobs: JobFile) -> Iterator[list[list[int]]]:
    """Each is a list of `jobs.pipelines`. One that is larger than a batch goes alone."""
    batch, count, batch_bytes = list[list[int]](), 0, 0
    for pipeline in jobs.pipelines:
        its_bytes = sum(len(json.dumps(jobs.bodies[index], default=str)) for index in pipeline)
        if batch and (count + len(pipeline) > BATCH_JOBS or batch_bytes + its_bytes > BATCH_BYTES):
            yield batch
            batch, count, batch_bytes = [], 0, 0
        batch.append(pipeline)
        count, batch_bytes = count + len(pipeline), batch_bytes + its_bytes
    yield batch


def causes_among(results: Iterable[Submitted]) -> list[Submitted]:
    """The refused jobs, less those that were refused only with another step, and the repeats of a pipeline's fault."""
    causes, said = [], set[str]()
    for each in (each for each in results if each.faults and each.faults[0].rule != WITH_ITS_PIPELINE):
        is_shared = each.faults[0].rule == WHOLE_PIPELINE
        if not (is_shared and each.faults[0].message in said):
            causes.append(each)
            said.add(each.faults[0].message)
    return causes


def _complain_of_refusals(jobs: JobFile, results: Sequence[Submitted]) -> None:
    refused = [each for each in results if each.faults and not each.found_queue_full]
    for result in refused[:MOST_LINES]:
        for fault in jobs.placed(result.index, result.faults):
            complain(f"{jobs.source}: {fault}")
    if len(refused) > MOST_LINES:
        complain(f"{len(refused) - MOST_LINES:,} more were refused. --json lists them all.")
    if left_out := [each for each in results if each.found_queue_full]:
        complain(f"{len(left_out):,} were not taken, the first at [{left_out[0].index}]. {left_out[0].faults[0]}")


def report(jobs: JobFile, results: Sequence[Submitted], *, dry_run: bool, as_json: bool) -> None:
    results = sorted(results, key=lambda each: each.index)
    _complain_of_refusals(jobs, results)
    if as_json:
        entries = [each.record or _refusal_entry(jobs.bodies[each.index], each) for each in results]
        print_json(entries if jobs.is_list else entries[0])
        return
    accepted = [(each, each.record) for each in results if each.record]
    done = "would be submitted" if dry_run else "submitted"
    for each, record in accepted if len(jobs.bodies) <= MOST_LINES else ():
        name = record.job_id if not dry_run else name_in(jobs.bodies[each.index]) or f"[{each.index}]"
        over = ended_before(record.status, "id")
        say(name, done if each.is_new else "was already submitted" + (f"; {over}." if over else ""))
        if manifest := (spec := record.spec).manifest:
            say_how_read(spec, manifest.notes)
    if jobs.is_list:
        new = sum(each.is_new for each, _ in accepted)
        say(f"{new:,} {done}, {len(accepted) - new:,} already there, {len(results) - len(accepted):,} refused.")
        if ended := sum(bool(record.status.completion_time) for _, record in accepted):
            say(f"Of those already there, {ended:,} had ended. An id never runs twice, so give new ones for new runs.")
    if accepted and not dry_run:
        whose = f" --team {team}" if (team := jobs.bodies[0].get("team")) else ""
        command = "jobs" if jobs.is_list else f"explain {accepted[0][1].job_id}{whose}"
        say(f"See where and when with `lowtide {command}`.")


def say_how_read(resources: RecordSpec | QuotedResources, notes: Sequence[str]) -> None:
    """What a manifest is counted as, so that no default goes unseen."""
    each, total = size(resources.per_container), size(resources.total)
    say(f"  Counted as {total}" + ("." if each == total else f", in Pods of {each}."))
    for note in notes:
        say(f"  {note}.")


def how_far(jobs: JobFile, answered: int) -> str:
    """What may have been stored before an interruption, and whether it is safe to submit the file again."""
    if not jobs.is_list:
        if id_in(jobs.bodies[0]):
            return "The job may have been stored. It is safe to run this again."
        until = " once that run has ended" if name_in(jobs.bodies[0]) else ""
        return f"The job may have been stored; see `lowtide jobs`. With no --id, this would run it again{until}."
    said = f"Stopped after {answered:,} of {len(jobs.bodies):,} jobs; up to {BATCH_JOBS} more may have been stored."
    if nameless := sum(not id_in(body) for body in jobs.bodies[: answered + BATCH_JOBS]):
        return f"{said} Running this again could submit {nameless:,} twice, as they have no job_id. See `lowtide jobs`."
    return f"{said} It is safe to run this again."


def _refusal_entry(body: Body, result: Submitted) -> Json:
    job_id = name_in(body)
    errors = [fault.model_dump(mode="json") for fault in result.faults]
    return {"job_id": None if job_id is None else str(job_id), "errors": errors}
