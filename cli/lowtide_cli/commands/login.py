"""`lowtide login` and `lowtide logout`."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from lowtide_cli.options import AsJson
from lowtide_cli.output import print_json, say

if TYPE_CHECKING:
    from lowtide.client import Client

SLOW_DOWN_SECONDS = 5


def login(
    team: Annotated[
        str | None, typer.Option(help="The team to act for, if you are in several. It switches a live login.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Sign in with the hub's provider, in any browser. Other commands then use that login, for 12 hours.

    Example: `lowtide login --team vision`
    """
    from lowtide.addresses import is_protected
    from lowtide.client import Client
    from lowtide.client.logins import Login, find_login, keep_login
    from lowtide.errors import Forbidden, Refusal
    from lowtide.parsing import parse
    from lowtide.settings import Settings

    settings = Settings.load()
    hub = Client(token="")
    if not is_protected(hub.url):
        raise Refusal.of("url", "LOWTIDE_URL", "is plain http, where others could read the login", "Use https")
    wanted, caller = parse(Login, {"url": hub.url, "token": "none", "team": team}), None
    if team and (kept := find_login(settings.data_dir, hub.url)):
        wanted = wanted.model_copy(update={"token": kept.token})
        with suppress(PermissionError, Forbidden):  # it has ended, or its groups are from before they joined
            caller = Client(token="").signed_in(wanted).whoami()
    if not caller:
        wanted = wanted.model_copy(update={"token": _confirmed_token(hub)})
    keep_login(settings.data_dir, wanted)  # even with no team chosen yet, so that choosing one needs no browser
    caller = caller or hub.signed_in(wanted).whoami()
    if settings.token:
        say("LOWTIDE_TOKEN is set, and other commands use it in place of this login.", stderr=True)
    print_json(caller) if as_json else say(f"Signed in to {hub.url} as {caller.user} ({caller.team}).")


def logout(as_json: AsJson = False) -> None:
    """End the login at this hub, and forget it.

    Example: `lowtide logout`
    """
    from lowtide.client import Client
    from lowtide.client.logins import find_login, forget_login
    from lowtide.errors import Unavailable
    from lowtide.settings import Settings

    settings = Settings.load()
    hub = Client(token="")
    if kept := find_login(settings.data_dir, hub.url):
        forget_login(settings.data_dir, hub.url)
        try:
            with suppress(PermissionError):  # it has ended already
                hub.signed_in(kept).request("DELETE", "sessions")
        except Unavailable as error:
            raise Unavailable(f"{error} The login is forgotten here, but its session lasts until it expires.") from None
    said = f"Signed out of {hub.url}." if kept else f"There is no login at {hub.url}."
    print_json({"signed_out": bool(kept)}) if as_json else say(said)


def _confirmed_token(hub: "Client") -> str:
    """Run the device flow. A poll that gets no answer is tried again, as the person may still be typing."""
    from lowtide.api.sign_on import DeviceStart, Login, Pending
    from lowtide.client.reading import read
    from lowtide.errors import Unavailable

    begun = read(DeviceStart, hub.post("sign-on", "device"))
    page = begun.verification_uri_complete or begun.verification_uri
    say(f"Open {page} and confirm the code {begun.user_code}", stderr=True)
    pause, ends = max(1, begun.interval), time.monotonic() + begun.expires_in
    trouble = ""
    while time.monotonic() + pause < ends:
        time.sleep(pause)
        try:
            answer = hub.post("sign-on", "device", "finish", body={"device_code": begun.device_code})
        except Unavailable as error:
            if str(error) != trouble:
                say(f"{error} Trying again.", stderr=True)
            trouble = str(error)
            continue
        if "token" in answer:
            return read(Login, answer).token
        pause += SLOW_DOWN_SECONDS * read(Pending, answer).slow_down
    raise PermissionError("The code was not confirmed in time. Run `lowtide login` again.")
