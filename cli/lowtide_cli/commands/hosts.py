"""`lowtide hosts`."""

from typing import TYPE_CHECKING, Annotated

import typer

from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson
from lowtide_cli.output import print_json, print_table, say, when

if TYPE_CHECKING:
    from lowtide.api.hosts import HostRecord


def hosts(
    name: Annotated[str | None, typer.Argument(help="Show this host's pCPUs and moves.", show_default=False)] = None,
    as_json: AsJson = False,
) -> None:
    """List the hosts whose vCPUs a cpu-scheduler pins.

    Example: `lowtide hosts rack1-07`
    """
    if name:
        (print_json if as_json else _show)(connect().host(name))
    elif as_json:
        print_json({"hosts": connect().hosts()})
    elif found := connect().hosts():
        print_table(("HOST", "POLICY", "vCPUs ON pCPUs", "HOTTEST", "IDLE CORES", "MOVES", "HEARD"), map(_row, found))
    else:
        say("No host has reported. Run `lowtide serve cpu-scheduler` on one, with LOWTIDE_AMQP_URL set.")


def _row(host: "HostRecord") -> tuple[str, ...]:
    return (
        host.name + " (simulated)" * host.simulated,
        host.policy + " (dry run)" * host.dry_run,
        f"{len(host.vcpus)} on {len(host.pcpus)}",
        f"{max(pcpu.load for pcpu in host.pcpus):.0%}",
        str(host.idle_cores),
        str(host.moves),
        when(host.at) + " (stale)" * host.stale,
    )


def _show(found: "HostRecord") -> None:
    pcpus = (
        (
            str(pcpu.index) + " (reserved)" * pcpu.reserved,
            f"{pcpu.load:.0%}",
            ", ".join(f"{each.vm}/{each.index}" for each in found.vcpus if each.pcpu == pcpu.index),
        )
        for pcpu in found.pcpus
    )
    print_table(("pCPU", "LOAD", "vCPUs"), pcpus)
    if unpinned := [f"{each.vm}/{each.index}" for each in found.vcpus if each.pcpu is None]:
        say(f"Not pinned: {', '.join(unpinned)}.")
    if found.simulated:
        say("This host, its VMs and their loads are simulated.")
    for move in found.recent_moves[-10:]:
        say(f"{when(move.at)}: {move.vm}/{move.index} was pinned to pCPU {move.pcpu}.")
    for move in found.proposed:
        say(f"It would pin {move.vm}/{move.index} to pCPU {move.pcpu}.")
    for warning in found.warnings:
        say(f"Warning: {warning}.")
