"""`lowtide up`."""

from typing import Annotated

import typer

from lowtide_cli.options import Host


def up(
    demo: Annotated[bool, typer.Option("--demo", help="Add sample clusters and jobs on a synthetic grid.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The hub's port; 0 picks a free one.")] = 8080,
    engine_port: Annotated[int, typer.Option(min=0, max=65535, help="The decision engine's port, or 0.")] = 8081,
    host: Host = "127.0.0.1",
) -> None:
    """Run the hub, the decision engine and the dispatcher in one process, with no other server.

    Example: `lowtide up --demo`
    """
    from lowtide_cli.serving.processes import serve_all

    serve_all(host, port, engine_port, demo=demo)
