"""`lowtide dashboard`."""

from lowtide_cli.commands import connect


def dashboard() -> None:
    """Print a link that signs in to the dashboard. It works once, within 15 minutes.

    Example: `xdg-open "$(lowtide dashboard)"`
    """
    from lowtide.clock import utc_now
    from lowtide.service.passes import sign_in_link
    from lowtide.service.token import find_token
    from lowtide.settings import Settings

    hub, token = connect(), find_token(Settings.load())
    # A team has no pass, and signs in with its own token. A person signs in with the provider.
    is_admin = hub.whoami().is_admin and not hub.login
    print(sign_in_link(hub.url, token.strip(), utc_now()) if is_admin and token else f"{hub.url}/")
