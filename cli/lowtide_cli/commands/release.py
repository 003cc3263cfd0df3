"""`lowtide release`."""

from typing import Annotated

import typer

from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson, minutes
from lowtide_cli.output import at, print_json, say


def release(
    duration: Annotated[str | None, typer.Option("--for", help="How long until it expires. By default, 1h.")] = None,
    reason: Annotated[str, typer.Option(help="Why, for whoever looks next.")] = "",
    off: Annotated[bool, typer.Option("--off", help="End it now.")] = False,
    status: Annotated[bool, typer.Option("--status", help="Only say whether it is on.")] = False,
    as_json: AsJson = False,
) -> None:
    """In an emergency, release every hold: jobs start as soon as room and budgets allow, until this expires.

    Example: `lowtide release --for 1h --reason "incident 4711"`
    """
    if off + status + bool(duration or reason) > 1:
        raise typer.BadParameter("give --off or --status alone")
    hub = connect()
    if off or status:
        record = hub.end_release() if off else hub.release()
    else:
        record = hub.start_release(minutes(duration or "1h", "--for"), reason)
    if as_json:
        print_json(record)
    elif record.active:
        say(f"Every hold is released until {at(record.until)}. {record.reason}".rstrip())
    else:
        say("The release is off, so jobs follow their plans.")
