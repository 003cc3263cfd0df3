"""`lowtide wait`."""

import os
import signal
import sys
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from lowtide.durations import parse_duration
from lowtide_cli.options import AsJson, minutes, moment
from lowtide_cli.output import print_json
from lowtide_cli.terminal import printable
from lowtide_cli.waiting.clock import ForwardClock

SPARE_PATIENCE_SECONDS = 5
"""Beyond one request's time limit, so that a second source can answer after a silent first one."""


def wait(
    zone: Annotated[str, typer.Option(help="The grid that the work runs on, such as GB.")],
    runtime: Annotated[str, typer.Option(help="How long the work is expected to run, such as 30m.")],
    deadline: Annotated[str, typer.Option(help="When the work must have ended: 8h from now, or a time.")],
    then: Annotated[
        str | None, typer.Option(help="How long the later steps need, such as 2h. The deadline then bounds their end.")
    ] = None,
    carbon: Annotated[list[Path] | None, typer.Option(help="A carbon file; also LOWTIDE_CARBON. Repeatable.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say when it would go on.")] = False,
    as_json: AsJson = False,
) -> None:
    """Block until the cleanest start that meets the deadline. With no forecast or no time, go on at once.

    Example: `lowtide wait --zone GB --runtime 30m --deadline 8h && ./nightly-report.sh`
    """
    clock = ForwardClock()
    began = clock()
    length, end = _window(runtime, deadline, began)
    later = timedelta(minutes=minutes(then, "--then") if then else 0)
    if not zone.strip():
        raise typer.BadParameter("it is empty; name a zone, such as GB", param_hint="--zone")
    for stop in (signal.SIGINT, signal.SIGTERM):  # a container's first process has no default handlers
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, lambda number, _: os._exit(128 + number))

    from lowtide_cli.serving.logs import configure_logging
    from lowtide_cli.waiting.choice import Choice, WaitTerms, without_time
    from lowtide_cli.waiting.holding import Waiter
    from lowtide_cli.waiting.report import document, sentence
    from lowtide_cli.waiting.watcher import CarbonWatcher
    from lowtide_decision_engine.settings import EngineSettings

    settings = EngineSettings.load()
    if carbon:
        settings = settings.model_copy(update={"carbon": tuple(carbon)})
    configure_logging(settings, "wait")
    terms = WaitTerms(
        zone=zone.strip(),
        runtime=length,
        deadline=end,
        later_steps=later,
        slot=timedelta(seconds=settings.slot_seconds),
        margin=settings.margin,
        horizon=timedelta(days=settings.horizon_days),
        wait_percent_per_hour=settings.wait_percent_per_hour,
        carbon_price=settings.carbon_price,
    )

    def go_on(choice: Choice) -> NoReturn:
        _tell(sentence(choice, terms.zone, clock()) + (" This is a dry run." if dry_run else ""))
        if as_json:
            print_json(document(choice, terms, began))
        _leave()

    if at_once := without_time(terms, began):
        go_on(at_once)
    watcher = CarbonWatcher(settings, terms)
    patience = timedelta(seconds=settings.carbon_timeout_seconds + SPARE_PATIENCE_SECONDS)
    stale_after = timedelta(seconds=settings.carbon_stale_seconds + watcher.period_seconds)
    waiter = Waiter(terms, clock, watcher.next_reading, patience, stale_after, watcher.prices)

    choice = waiter.first_choice(is_urgent=not dry_run)
    if not dry_run and choice.start > clock():
        _tell(sentence(choice, terms.zone, clock()))
        choice = waiter.until_due(
            choice,
            on_move=lambda moved: _tell(f"{sentence(moved, terms.zone, clock())} The forecast has changed."),
            on_trouble=lambda trouble: _tell(f"{terms.zone}: keeping to the last forecast: {trouble}"),
        )
    go_on(choice)


def _window(runtime: str, deadline: str, now: datetime) -> tuple[timedelta, datetime]:
    length = timedelta(minutes=minutes(runtime, "--runtime"))
    if not length:
        raise typer.BadParameter("it must be more than zero, such as 30m", param_hint="--runtime")
    try:
        end = now + parse_duration(deadline)
    except ValueError:
        end = moment(deadline, "--deadline")
    return length, end


def _tell(line: str) -> None:
    with suppress(OSError):  # hours on, the terminal may be gone
        print(printable(line), file=sys.stderr, flush=True)


def _leave() -> NoReturn:
    """A normal exit joins the threads of a source, which may hang on a name server or a file system."""
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(0)
