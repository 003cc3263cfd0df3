"""`lowtide serve`."""

from typing import Annotated

import typer

from lowtide_cli.options import Host


def serve(
    name: Annotated[
        str, typer.Argument(help="hub, decision-engine, dispatcher, router or consumer.", show_default=False)
    ],
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8080, 8081, 8082, 8000 and 8002.")
    ] = None,
    host: Host = "127.0.0.1",
    allow_local: Annotated[
        bool, typer.Option("--allow-local", help="Let the dispatcher run jobs as processes on this host.")
    ] = False,
    service: Annotated[str | None, typer.Option(help="The routed service of a router or consumer, as NS/NAME.")] = None,
    target: Annotated[
        list[str] | None, typer.Option(help="Where a consumer forwards to: one URL, or PRECISION=URL for each flavour.")
    ] = None,
    metrics_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="A router's port for health and metrics. By default 8001.")
    ] = None,
) -> None:
    """Run one service. It finds the others through RabbitMQ.

    Example: `LOWTIDE_AMQP_URL=amqp://user:password@localhost lowtide serve hub --port 8080`
    """
    from lowtide_cli.processes import serve_one

    flags = {"allow_local": allow_local or None, "service": service, "targets": target or None}
    serve_one(name, host, port, {flag: value for flag, value in flags.items() if value is not None}, metrics_port)
