"""`lowtide report close` and `lowtide report months`."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from lowtide.figures import plain, stamp
from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson
from lowtide_cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from lowtide.api.months import ClosedMonth

CLOSE_SECONDS = 3600


def month_span(month: str, hint: str) -> tuple[str, str]:
    """Its first day, and that of the next."""
    if not re.fullmatch("[0-9]{4}-(0[1-9]|1[0-2])", month):
        raise typer.BadParameter(f"{month!r} is not a month; write it as in 2030-01", param_hint=hint)
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]), 12)
    return f"{month}-01", f"{year:04}-{index + 1:02}-01"


def close(
    month: Annotated[str, typer.Argument(help="A month that has ended, in UTC.", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """Freeze a month for good, with a SHA-256 of its export. Only the admin may.

    Example: `lowtide report close 2030-01`
    """
    from lowtide.client import Client

    month_span(month, "MONTH")
    closed = Client(timeout=CLOSE_SECONDS).close_month(month)
    if as_json:
        return print_json(closed)
    when = f"at {stamp(closed.closed_at)} by Lowtide {closed.version}"
    if closed.already_closed:
        say(f"{month} was already closed, {when}. Nothing has changed.")
    else:
        say(f"Closed {month} {when}.")
    say(f"SHA-256 of its export: {closed.sha256}")
    say(_on_forecasts(closed))
    say(f"Corrections appear as adjustments in {closed.adjusted_in}.")
    if closed.open_before:
        say(f"Earlier months are still open, and may change until you close them: {', '.join(closed.open_before)}.")
    return say(f"Save its export with `lowtide report --month {month} --runs --out runs-{month}.csv`.")


def months(as_json: AsJson = False) -> None:
    """List the months that are closed, and those that are open.

    Example: `lowtide report months`
    """
    found = connect().months()
    rows = [(each.month, stamp(each.closed_at), each.version, each.sha256) for each in found.closed]
    rows += [(month, "open", "", "") for month in found.open]
    if as_json:
        print_json(found)
    elif rows:
        print_table(("Month", "Closed", "Version", "SHA-256"), sorted(rows))
    else:
        say("No month is closed, and none has a receipt.")


def _on_forecasts(closed: "ClosedMonth") -> str:
    if not closed.receipts:
        return "It has no receipts, so nothing rests on forecasts."
    said = f"Receipts that still rested on forecasts: {closed.forecast_receipts:,} of {closed.receipts:,}."
    if (share := closed.actual_share) is not None and share != 1:
        said += f" The carbon of {plain(100 * (1 - share))}% of the energy was not yet settled."
    if closed.awaiting_meters:
        said += f" Receipts whose meters were still to be read: {closed.awaiting_meters:,}."
    return said
