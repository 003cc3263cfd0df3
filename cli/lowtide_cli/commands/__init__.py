"""One module for each command, or family of them. Heavy imports wait until a command runs."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lowtide.client import Client


def connect(team: str | None = None) -> "Client":
    """A client of the hub that the settings name. With `team`, its requests are about that team's work."""
    from lowtide.client import Client

    return Client(team=team)
