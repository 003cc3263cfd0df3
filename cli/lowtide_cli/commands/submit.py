"""`lowtide submit` and `lowtide quote`."""

from pathlib import Path
from typing import Annotated

import typer

from lowtide_cli.options import AsJson, Deadline, Runtime, timing

JobFile = Annotated[Path, typer.Argument(help="A job or a list of jobs, in JSON or YAML; `-` is standard input.")]


def submit(file: JobFile, runtime: Runtime = None, deadline: Deadline = None, as_json: AsJson = False) -> None:
    """Submit jobs. If any is refused, none is stored.

    Example: `lowtide submit job.yaml --runtime 30m --deadline 8h`
    """
    from lowtide_cli.client import HubClient
    from lowtide_cli.job_files import read_jobs
    from lowtide_cli.output import print_json, say

    jobs, hub = read_jobs(file, timing(runtime, deadline)), HubClient.from_settings()
    if len(jobs.bodies) > 1:
        jobs.send(lambda body: hub.post("appwrappers", body=body, dry_run="true"))
    responses = jobs.send(lambda body: hub.request("POST", "appwrappers", body=body))
    records = [response.json() for response in responses]
    if as_json:
        return print_json(records if jobs.is_list else records[0])
    for response, record in zip(responses, records, strict=True):
        say(record["job_id"], "submitted" if response.status_code == 201 else "was already submitted")
    say(f"See where and when with `lowtide {'jobs' if jobs.is_list else 'explain ' + records[0]['job_id']}`.")
    return None


def quote(file: JobFile, runtime: Runtime = None, deadline: Deadline = None, as_json: AsJson = False) -> None:
    """Show where and when jobs would run, and at what carbon. Nothing is stored.

    Example: `lowtide quote job.yaml --deadline 24h`
    """
    from lowtide_cli.client import HubClient
    from lowtide_cli.job_files import read_jobs
    from lowtide_cli.output import NOTHING, at, grams, print_json, print_table, saving, say

    jobs, hub = read_jobs(file, timing(runtime, deadline)), HubClient.from_settings()
    quotes = jobs.send(lambda body: hub.post("quote", body=body))
    if as_json:
        return print_json(quotes if jobs.is_list else quotes[0])
    names = [str(body.get("job_id") or number) for number, body in enumerate(jobs.bodies, 1)]
    rows = [
        (
            name,
            each["cluster"] or NOTHING,
            at(each["start"]),
            grams(each["estimated_co2_g"]),
            grams(each["baseline_co2_g"]),
            saving(each["estimated_co2_g"], each["baseline_co2_g"]),
        )
        for name, each in zip(names, quotes, strict=True)
    ]
    print_table(("Job", "Cluster", "Start", "CO2", "Baseline", "Saving"), rows)
    for name, each in zip(names, quotes, strict=True):
        say(f"{name}: {each['reason']}" if jobs.is_list else f"\n{each['reason']}")
    return None
