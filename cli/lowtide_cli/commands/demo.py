"""`lowtide demo`."""

from lowtide_cli.output import say


def demo() -> None:
    """Add the demo's clusters and sample jobs to a running hub, whose dispatcher allows local jobs.

    With LOWTIDE_ENGINE_URL set, it also gives the decision engine the config of the routed service demo/average.

    Example: `LOWTIDE_URL=http://127.0.0.1:8080 lowtide demo`
    """
    from lowtide.client import Client
    from lowtide.service.token import find_token
    from lowtide.settings import Settings
    from lowtide_cli.demo.fleet import seed, wait_for_hub
    from lowtide_cli.demo.routed_service import SERVICE, seed_service

    hub = wait_for_hub(Client)
    seed(hub)
    say(f"The demo's clusters and jobs are on {hub.url}. Their grid is synthetic. Watch with `lowtide jobs`.")
    settings = Settings.load()
    if settings.engine_url:
        seed_service(settings.engine_url, find_token(settings))
        say(f"The decision engine has the config of the routed service {SERVICE}.")
