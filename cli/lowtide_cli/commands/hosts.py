"""`lowtide hosts`."""

from typing import Annotated

import typer

from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson
from lowtide_cli.output import print_json, print_table, say, when


def hosts(
    name: Annotated[str | None, typer.Argument(help="Show this host's pCPUs and moves.", show_default=False)] = None,
    as_json: AsJson = False,
) -> None:
    """List the hosts whose vCPUs a cpu-scheduler pins.

    Example: `lowtide hosts rack1-07`
    """
    found = connect().get("hosts", *filter(None, [name]))
    if as_json:
        return print_json(found)
    if not name:
        if not found["hosts"]:
            return say("No host has reported. Run `lowtide serve cpu-scheduler` on one, with LOWTIDE_AMQP_URL set.")
        rows = (
            (
                each["name"] + " (simulated)" * each["simulated"],
                each["policy"] + " (dry run)" * each["dry_run"],
                f"{len(each['vcpus'])} on {len(each['pcpus'])}",
                f"{max(pcpu['load'] for pcpu in each['pcpus']):.0%}",
                str(each["idle_cores"]),
                str(each["moves"]),
                when(each["at"]) + " (stale)" * each["stale"],
            )
            for each in found["hosts"]
        )
        return print_table(("HOST", "POLICY", "vCPUs ON pCPUs", "HOTTEST", "IDLE CORES", "MOVES", "HEARD"), rows)
    pcpus = (
        (
            str(pcpu["index"]) + " (reserved)" * pcpu["reserved"],
            f"{pcpu['load']:.0%}",
            ", ".join(f"{each['vm']}/{each['index']}" for each in found["vcpus"] if each["pcpu"] == pcpu["index"]),
        )
        for pcpu in found["pcpus"]
    )
    print_table(("pCPU", "LOAD", "vCPUs"), pcpus)
    if unpinned := [f"{each['vm']}/{each['index']}" for each in found["vcpus"] if each["pcpu"] is None]:
        say(f"Not pinned: {', '.join(unpinned)}.")
    if found["simulated"]:
        say("This host, its VMs and their loads are simulated.")
    for move in found["recent_moves"][-10:]:
        say(f"{when(move['at'])}: {move['vm']}/{move['index']} was pinned to pCPU {move['pcpu']}.")
    for move in found["proposed"]:
        say(f"It would pin {move['vm']}/{move['index']} to pCPU {move['pcpu']}.")
    for warning in found["warnings"]:
        say(f"Warning: {warning}.")
    return None
