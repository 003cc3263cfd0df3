"""`lowtide serve`."""

from typing import Annotated

import typer

from lowtide_cli.options import Host


def serve(
    service: Annotated[str, typer.Argument(help="hub, decision-engine or dispatcher.", show_default=False)],
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="By default 8080, 8081 and 8082.")] = None,
    host: Host = "127.0.0.1",
    allow_local: Annotated[
        bool, typer.Option("--allow-local", help="Let the dispatcher run jobs as processes on this host.")
    ] = False,
) -> None:
    """Run one service. It finds the others through RabbitMQ.

    Example: `LOWTIDE_AMQP_URL=amqp://user:password@localhost lowtide serve hub --port 8080`
    """
    from lowtide_cli.processes import serve_one

    serve_one(service, host, port, {"allow_local": True} if allow_local else {})
