"""Quotes for a file of steps, which the hub does not know since a quote stores nothing."""

from lowtide.api.quotes import Quote
from lowtide.client import Client
from lowtide.errors import Refusal
from lowtide.graphs import in_order
from lowtide.parsing import MOST_FAULTS
from lowtide_cli.batches import causes_among, send_in_batches
from lowtide_cli.job_files import JobFile

NOTE = "It is quoted by itself, from the quoted end of the steps before it. Submitted, they all share their slack"


def quote_steps(hub: Client, jobs: JobFile) -> list[Quote]:
    """Each step in turn, by the deadline that a dry run says that it inherits."""
    checked = {each.index: each for each in send_in_batches(hub, jobs, dry_run=True)}
    if faults := [fault for each in causes_among(checked.values()) for fault in jobs.placed(each.index, each.faults)]:
        raise Refusal(*faults[:MOST_FAULTS], source=jobs.source)
    records = {index: each.record for index, each in checked.items() if each.record}
    quotes: dict[int, Quote] = {}
    for index in in_order(jobs.links):
        spec, earlier = records[index].spec, jobs.links[index]
        in_file = {records[each].job_id for each in earlier}
        starts = filter(None, (spec.not_before, *(quotes[each].end for each in earlier)))
        deadlines = filter(None, (spec.deadline, records[index].metadata.needed_by))
        window = {
            "after": [name for name in spec.after if name not in in_file],
            "not_before": max(starts, default=None),
            "deadline": min(deadlines, default=None),
            "deadline_minutes": None,
        }
        try:
            quoted = hub.quote(**jobs.bodies[index] | window)
        except Refusal as refusal:
            raise Refusal(*jobs.placed(index, refusal.faults), source=jobs.source) from None
        quotes[index] = quoted.model_copy(update={"notes": (*quoted.notes, NOTE)}) if earlier else quoted
    return [quotes[index] for index in sorted(quotes)]
