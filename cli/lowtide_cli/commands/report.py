"""`lowtide report`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lowtide.figures import kwh
from lowtide_cli.commands.audit import print_changes
from lowtide_cli.commands.report_months import close, month_span, months
from lowtide_cli.commands.report_verify import verify
from lowtide_cli.options import AsJson, past
from lowtide_cli.output import grams, money, print_export, print_json, print_table, say, say_lines

if TYPE_CHECKING:
    from lowtide.api.reports import Figures, ReportRecord

REPORT_SECONDS = 600
_FILES: dict[str, Literal["json", "csv", "html"]] = {"json": "json", "csv": "csv", "html": "html"}
_CARBON = {
    "co2_g": "Emitted",
    "baseline_co2_g": "Baseline",
    "stated_saved_g": "Avoided (stated)",
    "assumed_saved_g": "Avoided (assumed)",
}
_MONEY = {"cost": "Cost", "baseline_cost": "Baseline cost", "saved_cost": "Money saved"}


app = typer.Typer()
for command in (close, months, verify):
    app.command()(command)


@app.callback(invoke_without_command=True)
def report(
    context: typer.Context,
    by: Annotated[
        str, typer.Option(help="Any of period, team, cluster, zone, project and user.")
    ] = "period,team,cluster,zone",
    period: Annotated[str, typer.Option(help="day, week, month or year, in UTC.")] = "month",
    since: Annotated[str | None, typer.Option("--from", help="A date or time, or as in 30d for so long ago.")] = None,
    until: Annotated[
        str | None, typer.Option("--to", help="Likewise. Jobs that ended then or later are left out.")
    ] = None,
    month: Annotated[str | None, typer.Option(help="One month, as in 2030-01, in place of those two.")] = None,
    team: Annotated[str | None, typer.Option(help="For the admin: only this team's jobs.")] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_html: Annotated[bool, typer.Option("--html", help="Print one HTML page.")] = False,
    runs: Annotated[
        bool, typer.Option("--runs", help="Print each run's interval, watts and intensity, as CSV.")
    ] = False,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Write to this .json, .csv or .html file.")] = None,
) -> None:
    """Sum the receipts: energy, carbon emitted, the baseline, carbon avoided, and money.

    Example: `lowtide report --by team --from 30d --out report.html`
    """
    if context.invoked_subcommand:
        if any(
            context.params[each.name] != each.default for each in context.command.params if each.name in context.params
        ):
            raise typer.BadParameter(f"put options after `{context.invoked_subcommand}`, which has its own")
        return
    if month is not None:
        if since or until:
            raise typer.BadParameter("give it in place of --from and --to", param_hint="--month")
        since, until = month_span(month, "--month")

    from lowtide.client import Client

    forms = {name for name, is_set in (("json", as_json), ("csv", as_csv or runs), ("html", as_html)) if is_set}
    forms = forms or ({out.suffix.lower().lstrip(".")} if out else {"table"})
    if len(forms) > 1 or (out and not forms <= _FILES.keys()):
        raise typer.BadParameter(
            "give one of --json, --csv, --html and --runs, or a file that ends in one of the first three"
        )
    form, scope = forms.pop(), {"since": past(since, "--from"), "until": past(until, "--to"), "team": team}
    hub = Client(timeout=REPORT_SECONDS)
    if form == "table":
        _show(found := hub.report(by=by, period=period, **scope))
        _show_changes(found)
        return
    content = hub.export_runs(**scope) if runs else hub.export_report(_FILES[form], by=by, period=period, **scope)
    if out:
        out.write_bytes(content)
    elif form == "json":
        print_json(json.loads(content))
    else:
        print_export(content)


def _show_changes(found: "ReportRecord") -> None:
    if found.changes:
        say("\nChanges in this period:")
        print_changes(found.changes)
    if found.changes_left_out:
        say(f"{found.changes_left_out:,} more are in `lowtide audit`.")


def _label(value: str | bool) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _show(found: "ReportRecord") -> None:
    if not found.rows:
        closed = found.statements.get("Closed")
        return say("No job has a receipt in that period." + (f" {closed}" if closed else ""))
    labelled: list[tuple[list[str], Figures]] = [
        ([_label(getattr(row, name)) for name in found.by], row) for row in found.rows
    ]
    labelled.append((["Total", *[""] * (len(found.by) - 1)], found.total))
    labels, total = [name.replace("_", " ").title() for name in found.by], found.total

    def carbon(row: "Figures", kind: str = "") -> dict[str, str]:
        return {title: grams(getattr(row, kind + name)) for name, title in _CARBON.items()}

    def costs(row: "Figures") -> dict[str, str]:
        without = {"No cost": f"{row.jobs_without_cost:,}"} if total.jobs_without_cost else {}
        return {title: money(getattr(row, name)) for name, title in _MONEY.items()} | without

    def cells(row: "Figures") -> dict[str, str]:
        return {
            "Jobs": f"{row.jobs:,}",
            **({"No saving": f"{row.jobs_without_saving:,}"} if total.jobs_without_saving else {}),
            "kWh": kwh(row.energy_kwh),
            **carbon(row),
            **({"Moves": grams(row.move_g)} if total.move_g else {}),
            **(costs(row) if found.method.prices else {}),
        }

    print_table((*labels, *cells(total)), ((*names, *cells(row).values()) for names, row in labelled))
    if marginal := [(names, row) for names, row in labelled if row.marginal_co2_g or row.marginal_baseline_co2_g]:
        say("\nThe carbon above is on average intensities. On marginal ones:")
        rows = ((*names, *carbon(row, "marginal_").values()) for names, row in marginal)
        print_table((*labels, *_CARBON.values()), rows)
    say()
    return say_lines(f"{title}: {text}" for title, text in found.statements.items())
