"""An ensemble's record, for people."""

from collections.abc import Iterable, Iterator, Sequence

from rich.table import Table
from rich.text import Text

from lowtide.api.ensembles import (
    Counts,
    EnsembleReceipt,
    EnsembleRecord,
    EnsembleStatus,
    Entry,
    GroupStatus,
)
from lowtide.figures import plain
from lowtide_cli.output import (
    NOTHING,
    at,
    coloured,
    console,
    emitted,
    grams,
    place,
    print_table,
    saving,
    say,
    say_lines,
    table_of,
    when,
)

RECENT = 10


def print_list(records: Sequence[EnsembleRecord]) -> None:
    has_teams = len({record.team for record in records}) > 1

    def row(record: EnsembleRecord) -> list[str | Text]:
        status = record.status
        return [
            record.name,
            *[record.team or NOTHING] * has_teams,
            _phase(status),
            record.algorithm.name,
            counts_line(status.counts),
            str(sum(member.size for member in status.members)),
            when(status.deadline),
            emitted(record.receipt.co2_g, record.receipt.marginal_co2_g),
        ]

    headings = ("Ensemble", *["Team"] * has_teams, "Phase", "Algorithm", "Tasks", "Nodes", "Deadline", "CO2")
    print_table(headings, map(row, records))


def print_status(record: EnsembleRecord, events: Iterable[Entry] | None = None) -> None:
    """`events` take the place of the latest changes of size."""
    status = record.status
    say(headline(record))
    say("Algorithm:", record.algorithm.name)
    say("Submitted:", at(status.submitted_at))
    for label, moment in (("Deadline: ", status.deadline), ("Ended:    ", status.completion_time)):
        if moment:
            say(label, at(moment))
    say("Tasks:    ", counts_line(status.counts), "\n")
    console().print(members_table(record))
    say()
    print_table(("Group", "Tasks", "Learned runtime"), map(_group_row, status.groups))
    if entries := status.history[-RECENT:] if events is None else list(events):
        say("\nLatest changes of size (--events shows every decision):" if events is None else "\nEvery decision:")
        say_lines(f"  {entry_line(entry)}" for entry in entries)
    say()
    print_receipt(record)


def print_receipt(record: EnsembleRecord) -> None:
    receipt = record.receipt
    cost = f", costing {_figure(receipt.cost)}" if receipt.cost else ""
    lines = (
        "Receipt:" if record.status.completion_time else "Receipt so far:",
        *_carbon_lines(receipt),
        f"  Nodes: {_figure(receipt.node_hours)} node-hours{cost}, with {_figure(receipt.idle_node_hours)} idle",
        f"  The energy, {_figure(receipt.energy_kwh)} kWh, is modelled or metered, and leaves out idle nodes.",
    )
    say_lines(lines)


def _carbon_lines(receipt: EnsembleReceipt) -> Iterator[str]:
    without = receipt.jobs_without_saving
    for kind, label in (("", "Tasks"), ("marginal_", "Tasks on marginal values")):
        co2_g, baseline_g, saved_g = (getattr(receipt, kind + name) for name in ("co2_g", "baseline_co2_g", "saved_g"))
        if co2_g or baseline_g or saved_g or not (kind or receipt.marginal_co2_g):
            link = ". Those with a saving are" if without else ""
            against = f"{link} against a baseline of {grams(baseline_g)}: saved {saving(saved_g, baseline_g)}"
            yield f"  {label}: {grams(co2_g)} of CO2{against if baseline_g else ''}"
    if without:
        yield f"  No saving is known for {without:,} of its tasks, which are in no baseline. Each receipt says why."


def headline(record: EnsembleRecord) -> Text:
    status = record.status
    return Text.assemble((record.name, "bold"), ": ", _phase(status), f". {status.message}".rstrip())


def counts_line(counts: Counts) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts if count)


def members_table(record: EnsembleRecord) -> Table:
    clusters = {member.name: member.cluster for member in record.members}
    rows = (
        (
            each.name,
            place(clusters[each.name], each.gpu_type),
            str(each.size),
            str(each.busy),
            NOTHING if each.pace == "free" else each.pace,
            each.message,
        )
        for each in record.status.members
    )
    return table_of(("Member", "Cluster", "Size", "Busy", "Pace", "Message"), rows)


def entry_line(entry: Entry) -> str:
    what: list[str] = [entry.action]
    if entry.group:
        what.append(f"{entry.count:,} of {entry.group}")
    if entry.member:
        what.append(f"on {entry.member}" if entry.group else entry.member)
    if entry.action.startswith("scale"):
        what.append(f"to {entry.size}")
    return f"{entry.at:%Y-%m-%d %H:%M:%S} UTC  {' '.join(what)}: {entry.reason}"


def _phase(status: EnsembleStatus) -> Text:
    return coloured(status.phase).append(" (late)" if status.late else "", "red")


def _group_row(group: GroupStatus) -> tuple[str, str, str]:
    runtimes = (f"{_figure(seconds)} s on {member}" for member, seconds in group.runtime_seconds_on.items())
    return group.name, counts_line(group.counts), ", ".join(runtimes) or NOTHING


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{plain(value)}"
