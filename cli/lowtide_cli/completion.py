"""What the shell offers for an argument."""

import os
from contextlib import suppress

import typer

ANSWER_SECONDS = 1.0
MOST_OFFERS = 200


def job_ids(context: typer.Context, incomplete: str) -> list[str]:
    """The newest that match. Any error would land in the middle of the user's command line, so none is shown."""
    from lowtide.client import Client

    if config := context.find_root().params.get("config"):
        os.environ["LOWTIDE_CONFIG"] = str(config)
    with suppress(Exception), Client(timeout=ANSWER_SECONDS, team=context.params.get("team")) as hub:
        ids = dict.fromkeys(each.job_id for each in hub.jobs(search=incomplete or None, limit=MOST_OFFERS))
        return [each for each in ids if each.startswith(incomplete)]
    return []
