"""`lowtide clusters drain` and `lowtide clusters maintenance`."""

import math
import time
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from lowtide.figures import some_names, stamp
from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson, ClusterName, minutes, moment
from lowtide_cli.output import NOTHING, complain, print_json, print_table, say

if TYPE_CHECKING:
    from lowtide.api.clusters import ClusterRecord

POLL_SECONDS = 0.5


def drain(
    name: ClusterName,
    wait: Annotated[bool, typer.Option("--wait", help="Return only once no job is left there.")] = False,
    timeout: Annotated[str | None, typer.Option(help="Wait for at most this long, and then exit with 1.")] = None,
    as_json: AsJson = False,
) -> None:
    """Empty a cluster: no more jobs start there, those that run finish, and those that wait are planned elsewhere.

    It stays cordoned until `lowtide clusters uncordon`. A paused job whose checkpoint is only there cannot resume
    meanwhile, so it makes --wait exit with 1.

    Example: `lowtide clusters drain london --wait`
    """
    give_up_at = time.monotonic() + (math.inf if timeout is None else 60 * minutes(timeout, "--timeout"))
    hub, must_be_empty, said = connect(), wait or timeout is not None, 0
    record = hub.change_cluster(name, cordoned=True)
    while must_be_empty and record.runs and record.cordoned and time.monotonic() < give_up_at:
        if record.runs != said:
            say(f"{name}: waiting for {_jobs(said := record.runs)} to end", stderr=True)
        time.sleep(POLL_SECONDS)
        record = hub.cluster(name)
    report_drain(record, must_be_empty=must_be_empty, timeout=timeout, as_json=as_json)


def report_drain(record: "ClusterRecord", *, must_be_empty: bool, timeout: str | None, as_json: bool) -> None:
    """Say how far a drain has come, and exit with 1 if that is not as far as was asked."""
    name = record.name
    if as_json:
        print_json(record)
    if not record.cordoned:
        complain(f"{name} has been uncordoned meanwhile, so jobs start there again.")
        raise typer.Exit(1)
    if must_be_empty and record.runs:
        complain(f"{name} still has {_jobs(record.runs)} after {timeout}. It stays cordoned.")
    elif not as_json and (record.runs or not record.stranded):
        state = f"is draining, with {_jobs(record.runs)} left to end" if record.runs else "is drained"
        say(f"{name} {state}. No job starts there until `lowtide clusters uncordon {name}`.")
    if record.stranded and (must_be_empty or not as_json):
        (complain if must_be_empty else say)(_why_not_drained(record))
    if must_be_empty and (record.runs or record.stranded):
        raise typer.Exit(1)


def _why_not_drained(record: "ClusterRecord") -> str:
    names = some_names(x.job_id if x.team == "admin" else f"{x.team}/{x.job_id}" for x in record.stranded)
    return (
        f"{record.name} is not free: it has the only checkpoint of {_jobs(len(record.stranded))} ({names}), which "
        f"cannot resume while it is cordoned. To let that work end, run `lowtide clusters uncordon {record.name}`. "
        "To give it up, use `lowtide cancel`."
    )


def _jobs(count: int) -> str:
    return f"{count:,} job{'s' * (count != 1)}"


def maintenance(
    name: ClusterName,
    start: Annotated[str | None, typer.Option(help="Add a window from then: 8h from now, or a time.")] = None,
    end: Annotated[str | None, typer.Option(help="When it ends. With no --start, it begins now.")] = None,
    length: Annotated[str | None, typer.Option("--for", help="How long it lasts, in place of --end.")] = None,
    reason: Annotated[str, typer.Option(help="A note, which every team can read.")] = "",
    remove: Annotated[str | None, typer.Option(metavar="START", help="Remove the window that starts then.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove all of its windows.")] = False,
    as_json: AsJson = False,
) -> None:
    """List, add or remove a cluster's maintenance windows. No job starts that would run into one.

    Example: `lowtide clusters maintenance london --start 2030-01-31T18:00Z --for 4h`
    """
    is_adding = bool(reason) or (start, end, length) != (None, None, None)
    if is_adding + (remove is not None) + clear > 1:
        raise typer.BadParameter("give only one of a new window, --remove and --clear")
    if is_adding:
        record = connect().add_maintenance(name, *_span(start, end, length), reason)
    elif clear or remove is not None:
        record = connect().remove_maintenance(name, None if remove is None else moment(remove, "--remove"))
    else:
        record = connect().cluster(name)
    print_json(record) if as_json else _show(record)


def _span(start: str | None, end: str | None, length: str | None) -> tuple[datetime, datetime]:
    begins = (datetime.now(UTC) if start in (None, "now") else moment(start, "--start")).replace(microsecond=0)
    if end is not None and length is None:
        return begins, moment(end, "--end").replace(microsecond=0)
    if length is None or end is not None:
        raise typer.BadParameter("give exactly one of them", param_hint="--end and --for")
    try:
        return begins, begins + timedelta(minutes=minutes(length, "--for"))
    except OverflowError:
        raise typer.BadParameter("is too long; to close a cluster for good, drain it", param_hint="--for") from None


def _show(record: "ClusterRecord") -> None:
    if windows := [each for each in record.maintenance if each.end > datetime.now(UTC)]:
        print_table(("Start", "End", "Reason"), ((stamp(x.start), stamp(x.end), x.reason or NOTHING) for x in windows))
    else:
        say(f"{record.name} has no maintenance ahead.")
    for warning in record.warnings:
        say(f"{record.name}: {warning}")
