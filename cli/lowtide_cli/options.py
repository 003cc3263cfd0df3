"""Options that several commands take."""

from datetime import datetime, timedelta
from typing import Annotated

import typer

from lowtide.durations import parse_duration

AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON, for scripts.")]
JobId = Annotated[str, typer.Argument(help="The job's id.", show_default=False)]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Runtime = Annotated[str | None, typer.Option(help="How long it is expected to run, such as 30m.")]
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
    if "-" not in deadline[1:]:
        return fields | {"deadline_minutes": minutes(deadline, "--deadline"), "deadline": None}
    try:
        moment = datetime.fromisoformat(deadline).astimezone()  # with no offset, it is this machine's time
    except (ValueError, OverflowError):
        mend = "write a duration such as 8h, or a time such as 2030-01-31T18:00Z"
        raise typer.BadParameter(f"{deadline!r} is not a time; {mend}", param_hint="--deadline") from None
    return fields | {"deadline": moment.isoformat(), "deadline_minutes": None}
