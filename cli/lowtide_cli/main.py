"""The `lowtide` command."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from lowtide import __version__
from lowtide_cli.commands import (
    audit,
    backup,
    cancel,
    catalog,
    clusters,
    dashboard,
    demo,
    doctor,
    ensemble,
    explain,
    forecast,
    held,
    hosts,
    jobs,
    login,
    pin,
    plan,
    release,
    release_jobs,
    replay,
    report,
    run,
    serve,
    submit,
    teams,
    token,
    up,
    wait,
    webhooks,
)
from lowtide_cli.garbage import collect_rarely
from lowtide_cli.lazy_group import Entry, lazy_group

_SECTIONS: dict[str, tuple[Entry, ...]] = {
    "Jobs": (
        submit.submit,
        submit.quote,
        run.run,
        jobs.jobs,
        explain.explain,
        jobs.logs,
        cancel.cancel,
        jobs.retry,
        jobs.start_now,
        jobs.deadline,
        ("ensemble", ensemble.app),
    ),
    "Signing in": (login.login, login.logout),
    "Fleet": (
        dashboard.dashboard,
        ("report", report.app),
        audit.audit,
        hosts.hosts,
        release.release,
        ("clusters", clusters.app),
        ("teams", teams.app),
        ("webhooks", webhooks.app),
        ("groups", catalog.groups),
        ("folders", catalog.folders),
    ),
    "Servers": (up.up, serve.serve, doctor.doctor, demo.demo, token.token, release_jobs.release_jobs),
    "Backups": (backup.backup, backup.restore, ("held", held.app)),
    "With no server": (wait.wait, plan.plan, forecast.forecast, pin.pin, ("replay", replay.app)),
}

app = typer.Typer(
    cls=lazy_group(_SECTIONS, {"run": {"allow_interspersed_args": False}}),
    help="Run each job where and when the grid is cleanest, and still on time.\n\nExample: `lowtide up --demo`",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # loading rich would double the time that help takes
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(context: typer.Context, is_asked: bool) -> None:
    if is_asked and not context.resilient_parsing:
        print(__version__)
        raise typer.Exit


@app.callback(invoke_without_command=True)
def options(
    config: Annotated[Path | None, typer.Option(help="A YAML or JSON file of settings; also LOWTIDE_CONFIG.")] = None,
    _version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    if config:
        os.environ["LOWTIDE_CONFIG"] = str(config)


def main() -> None:
    """Bad input exits with 2, and a refused token or a failing server with 1. Only our bugs show a traceback."""
    collect_rarely()
    try:
        app()
    except Exception as error:
        from lowtide.errors import Conflict, LowtideError, NotFound, Refusal
        from lowtide_cli.installed import ONLY_THE_CLIENT, has_servers
        from lowtide_cli.output import complain

        if isinstance(error, ModuleNotFoundError) and not has_servers():
            complain(ONLY_THE_CLIENT)
            sys.exit(1)
        if not isinstance(error, LowtideError | OSError):
            raise
        complain(str(error))
        sys.exit(2 if isinstance(error, Refusal | NotFound | Conflict) else 1)
