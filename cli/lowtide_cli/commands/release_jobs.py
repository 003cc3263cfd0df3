"""`lowtide release-jobs`."""

from typing import Annotated

import typer

from lowtide_cli.output import say


def release_jobs(
    context: Annotated[str | None, typer.Option(help="The kubeconfig context. By default, the operator's.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be changed.")] = False,
    delete_check: Annotated[
        bool, typer.Option("--delete-check", help="Then delete the AdmissionCheck that the chart made.")
    ] = False,
) -> None:
    """Release every Job and Workload that is held, when the operator is down or removed. It needs no hub.

    It also takes Lowtide's check out of Kueue's ClusterQueues, and `suspend` out of annotated CronJobs.

    Example: `lowtide release-jobs --context london --dry-run`
    """
    import asyncio

    from lowtide_cli.serving.logs import configure_logging
    from lowtide_operator import uninstall
    from lowtide_operator.settings import OperatorSettings

    settings = OperatorSettings.load()
    configure_logging(settings.model_copy(update={"log_level": "warning"}), "release-jobs")
    settings = settings.model_copy(update={"context": context or settings.context})
    asyncio.run(uninstall.release_jobs(settings, say, dry_run=dry_run, delete_check=delete_check))
    say("Nothing was changed." if dry_run else "No Job is held.")
