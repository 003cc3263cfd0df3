"""Options that several commands take."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from lowtide.durations import parse_duration
from lowtide_cli.completion import job_ids

INTERRUPTED = 130
"""The exit code after Ctrl-C."""

After = Annotated[
    list[str] | None, typer.Option("--after", help="The id of a job that must have completed first. Repeatable.")
]
GpuTypes = Annotated[
    list[str] | None, typer.Option("--gpu-type", help="A type of GPU that it may have, such as a100. Repeatable.")
]
Pausable = Annotated[
    bool, typer.Option("--pausable", help="It checkpoints on SIGTERM, so may sit out dirty hours or be preempted.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON, for scripts.")]
JobId = Annotated[str, typer.Argument(help="The job's id.", show_default=False, autocompletion=job_ids)]
ClusterName = Annotated[str, typer.Argument(help="The cluster's name.", show_default=False)]
Team = Annotated[str | None, typer.Option(help="For the admin: whose, where teams share an id or a name.")]
ForTeam = Annotated[str | None, typer.Option("--team", help="For the admin: act for this team, within its limits.")]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Runtime = Annotated[str | None, typer.Option(help="How long it is expected to run, such as 30m.")]
Series = Annotated[
    str | None, typer.Option(help="Names the runs that are alike, to learn their runtime. By default, its command.")
]
Deadline = Annotated[str | None, typer.Option(help="When it must have ended: 8h from now, or a time.")]


def minutes(text: str, flag: str) -> float:
    try:
        return parse_duration(text) / timedelta(minutes=1)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=flag) from None


def timing(runtime: str | None, deadline: str | None) -> dict[str, object]:
    """The fields of a job that `--runtime` and `--deadline` stand for."""
    fields: dict[str, object] = {"runtime_minutes": minutes(runtime, "--runtime")} if runtime else {}
    if not deadline:
        return fields
    if _is_duration(deadline):
        return fields | {"deadline_minutes": minutes(deadline, "--deadline"), "deadline": None}
    return fields | {"deadline": moment(deadline, "--deadline").isoformat(), "deadline_minutes": None}


def moment(text: str, flag: str) -> datetime:
    """A duration counts from now, and a time with no offset is this machine's."""
    try:
        if _is_duration(text):
            return datetime.now(UTC) + timedelta(minutes=minutes(text, flag))
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        suggestion = "write a duration such as 8h, or a time such as 2030-01-31T18:00Z"
        raise typer.BadParameter(f"{text!r} is not a time; {suggestion}", param_hint=flag) from None


def past(text: str | None, flag: str) -> str | None:
    """A date or time with no offset is in UTC, as a report's periods are."""
    if text is None:
        return None
    try:
        if "-" not in text:
            return (datetime.now(UTC) - timedelta(minutes=minutes(text, flag))).isoformat()
        moment = datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"{text!r} is not a time; write it as in 2030-01-31 or 30d", param_hint=flag) from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat()


def _is_duration(text: str) -> bool:
    return "-" not in text[1:]
