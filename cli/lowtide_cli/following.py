"""Staying with a job until it ends: its output on standard output, its progress on standard error."""

import re
import shlex
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from itertools import groupby
from typing import NoReturn

from lowtide.api.ensembles import EnsembleStatus
from lowtide.api.jobs import JobRecord, RecordStatus
from lowtide.client import Client
from lowtide.client.reading import read
from lowtide.errors import Conflict, Unavailable
from lowtide.messages.runs import LOG_TAIL_BYTES
from lowtide_cli.output import at, say

POLL_SECONDS = 0.5
_PREFIX = re.compile(r"^\[[^\]]+\] ")
_ANCHOR = 4096
_HALF_WRITTEN = "\N{REPLACEMENT CHARACTER}"
_FULL = 0.99
"""A log that was cut is a little under its limit, since the cut takes a whole character or line."""


class CutOff(BaseException):
    """SIGTERM or SIGHUP, which are meant for this command and not for its job."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.exit_code = 128 + signal_number


@contextmanager
def cut_off_by_signals() -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays so."""

    def cut_off(number: int, _: object) -> NoReturn:
        raise CutOff(number)

    heeded = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) != signal.SIG_IGN]
    before = {each: signal.signal(each, cut_off) for each in heeded}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def submit_or_attach(
    hub: Client, job_id: str | None, command: list[str], body: Mapping[str, object]
) -> tuple[str, bool]:
    """The job's id, and whether this call made the job. From then on, `hub` asks about that job's team."""
    if job_id and not command:
        hub.team = hub.job(job_id).metadata.team
        say(f"{job_id}: attached", stderr=True)
        return job_id, False
    try:
        response = hub.request("POST", "appwrappers", body=body)
    except Conflict:
        if not job_id:
            raise
        record = hub.job(job_id)
        if (first := record.spec.command) != tuple(command):
            raise Conflict(
                f"Job {job_id!r} exists with another command: {shlex.join(first) or 'none'}. "
                f"Choose a new --id, or attach to it with `{attach_command(job_id, hub.team)}`."
            ) from None
        outcome = ended_before(record.status, "--id") or "attached"
        say(f"{job_id}: already submitted with other options, which still hold; {outcome}", stderr=True)
        return job_id, False
    record, is_new = read(JobRecord, response.json()), response.status_code == HTTPStatus.CREATED
    hub.team = record.metadata.team
    if not is_new:
        say(f"{job_id}: already submitted; {ended_before(record.status, '--id') or 'attached'}", stderr=True)
    return record.job_id, is_new


def ended_before(status: RecordStatus | EnsembleStatus, name: str) -> str:
    """What to add to "already submitted" if that work is over. `name` is what must change to run it anew."""
    if not (end := status.completion_time):
        return ""
    retry = ", or use `lowtide retry`" if name.endswith("id") and status.phase != "Completed" else ""
    return f"it ended at {at(end)} as {status.phase}, and is not run again. For a new run, give another {name}{retry}"


def attach_command(job_id: str, team: str | None) -> str:
    return shlex.join(["lowtide", "run", "--id", job_id, *(["--team", team] if team else [])])


def follow_job(hub: Client, job_id: str, *, show_output: bool) -> JobRecord:
    """Return the job's last record. An outage of the hub is waited out, since the job goes on regardless."""
    shown: dict[int, str] = {}
    finished: set[int] = set()
    last_news, has_gap = "", False
    while True:
        try:
            record = read(JobRecord, hub.get("appwrappers", job_id, wait=POLL_SECONDS))
            hub.team = record.metadata.team  # a namesake that comes later must not take its place
            attempts = record.status.attempts
            for number, attempt in enumerate(attempts if show_output else (), 1):
                if number not in finished and (attempt.started_at or attempt.ended_at):
                    before = shown.get(number, "")
                    text = hub.logs(job_id, number)
                    text = (text if attempt.ended_at else _whole_characters(text)) or before
                    print(unseen(before, text), end="", flush=True)
                    if not has_gap and (has_gap := _may_have_gap(before, text, record.spec.cluster_size)):
                        say(f"{job_id}: some output may be missing, since only the last 1 MiB is kept", stderr=True)
                    shown[number] = text
                    finished |= {number} if attempt.ended_at else set()
            if record.status.is_over:
                return record
            key, news = _news(record)
        except Unavailable as error:
            key, news = "outage", f"{error} Trying again."
            time.sleep(2 * POLL_SECONDS)
        if news and key != last_news:
            last_news = key
            say(f"{job_id}: {news}", stderr=True)


def unseen(before: str, now: str) -> str:
    """What `now` adds to `before`. The output of several parts comes part by part, and each of them grows."""
    if now.startswith(before) or not (parts := _parts_of(now)):
        return _added(before, now)
    had = _parts_of(before)
    # A part's last line is ended for it, and may yet go on.
    added = {
        name: _added(had.get(name, "").removesuffix("\n"), text).removeprefix("\n") for name, text in parts.items()
    }
    return "".join(name + text.removeprefix(name) for name, text in added.items() if text)


def _whole_characters(text: str) -> str:
    """Hold back a last character that may be only half written, since the next look would not begin with it."""
    if parts := _parts_of(text):
        return "".join(re.sub(rf"{_HALF_WRITTEN}(\n?)\Z", r"\1", each) for each in parts.values())
    return text.removesuffix(_HALF_WRITTEN)


def _may_have_gap(before: str, now: str, size: int) -> bool:
    """Whether a part has filled its share of the log, and has no one place at which what was shown ends."""
    parts = _parts_of(now) or {"": now}
    had = {"": before} if "" in parts else _parts_of(before)
    full_bytes = _FULL * LOG_TAIL_BYTES / max(size, len(parts))
    for name, text in parts.items():
        anchor = had.get(name, "").removesuffix("\n")[-_ANCHOR:]
        if len(text.encode()) >= full_bytes and not 0 <= text.find(anchor) == text.rfind(anchor):
            return True
    return False


def _parts_of(text: str) -> dict[str, str]:
    """By the prefix of their lines. Empty if it is not laid out so."""
    lines = re.findall(r".*\n?", text)[:-1]
    parts = [(name, "".join(its)) for name, its in groupby(lines, lambda line: "".join(_PREFIX.findall(line)))]
    return dict(parts) if all(name for name, _ in parts) and len(dict(parts)) == len(parts) else {}


def _added(before: str, now: str) -> str:
    """Both are tails of one output, so its start may have been cut off since."""
    if now.startswith(before):
        return now[len(before) :]
    anchor = before[-_ANCHOR:]
    found = now.rfind(anchor)
    return now if found < 0 else now[found + len(anchor) :]


def _news(record: JobRecord) -> tuple[str, str]:
    """What to tell, and a key that changes only when it is worth telling again."""
    status, gate = record.status, record.spec.dispatching_gates[0]
    cluster, start = record.spec.target_cluster, record.metadata.planned_start
    if status.message:
        return status.message, status.message
    if status.phase == "Running":
        return "running", f"running on {cluster}"
    if gate.status == "closed" and cluster:
        return f"{cluster} {start}", f"planned for {cluster} at {at(start)}. {gate.reason}"
    return gate.reason, gate.reason if gate.status == "closed" else ""
