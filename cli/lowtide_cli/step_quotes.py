"""Quotes for a file of steps, which the hub does not know since a quote stores nothing."""

from datetime import datetime

from lowtide.errors import Refusal
from lowtide.graphs import in_order
from lowtide.parsing import MOST_FAULTS
from lowtide_cli.batches import causes_among, send_in_batches
from lowtide_cli.client import HubClient, Json
from lowtide_cli.job_files import JobFile

NOTE = "It is quoted by itself, from the quoted end of the steps before it. Submitted, they all share their slack"


def quote_steps(hub: HubClient, jobs: JobFile) -> list[Json]:
    """Each step in turn, by the deadline that a dry run says that it inherits."""
    checked = {each.index: each for each in send_in_batches(hub, jobs, dry_run=True)}
    if faults := [fault for each in causes_among(checked.values()) for fault in jobs.placed(each.index, each.faults)]:
        raise Refusal(*faults[:MOST_FAULTS], source=jobs.source)
    quotes: dict[int, Json] = {}
    for index in in_order(jobs.links):
        spec, earlier = checked[index].record["spec"], jobs.links[index]
        in_file = {checked[each].record["job_id"] for each in earlier}
        starts = filter(None, (spec["not_before"], *(quotes[each]["end"] for each in earlier)))
        deadlines = filter(None, (spec["deadline"], checked[index].record["metadata"]["needed_by"]))
        window = {
            "after": [name for name in spec["after"] if name not in in_file],
            "not_before": max(starts, key=datetime.fromisoformat, default=None),
            "deadline": min(deadlines, key=datetime.fromisoformat, default=None),
            "deadline_minutes": None,
        }
        try:
            quotes[index] = hub.post("quote", body=jobs.bodies[index] | window)
        except Refusal as refusal:
            raise Refusal(*jobs.placed(index, refusal.faults), source=jobs.source) from None
        quotes[index]["notes"] += [NOTE] * bool(earlier)
    return [quotes[index] for index in sorted(quotes)]
