"""A webhook as the admin writes it, and as it is kept."""

from datetime import datetime, timedelta
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from lowtide.api.webhooks import HIDDEN, Topic
from lowtide.values import Input, Text, Value
from lowtide_hub.webhooks.signing import key_of

MOST_WEBHOOKS = 10
MOST_PENDING = 10_000
"""For one webhook. Past it, the oldest are given up."""
MOST_ATTEMPTS, LONGEST_WAIT = 36, timedelta(hours=1)
"""With waits that double from 2 seconds, the last attempt comes 25 hours after the first."""


def _known_topic(name: object) -> object:
    if name not in list(Topic):
        raise ValueError(f"is not an event; use one of: {', '.join(Topic)}")
    return name


def _http_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.port != 0 and (parts.hostname or "").encode("idna")
    except ValueError:
        is_sound = False
    if not is_sound or not url.isprintable() or " " in url:
        raise ValueError("must be an http or https URL; write it as https://example.com/path, with no spaces")
    return url


def _standard_secret(secret: str) -> str:
    key_of(secret)
    return secret


class WebhookSpec(Input):
    """To keep a webhook that the team has, give its `id` or its `url`."""

    id: Text | None = Field(None, max_length=100)
    url: Annotated[Text, Field(max_length=2000), AfterValidator(_http_url)] | None = Field(None, repr=False)
    events: tuple[Annotated[Topic, BeforeValidator(_known_topic)], ...] | None = Field(
        None, description="Left out, it means all"
    )
    secret: Annotated[str, AfterValidator(_standard_secret)] | None = Field(
        None, repr=False, description="`whsec_` and 24 to 64 bytes in base64. Left out, it is kept, or else made"
    )


class Webhook(Value):
    id: str
    team: str
    url: str = Field(repr=False)
    events: tuple[Topic, ...] | None
    """None means all, those of later releases included."""
    secret: str = Field(repr=False)

    @property
    def shown_url(self) -> str:
        """Only its scheme, host and port. Receivers put tokens in every other part, the path included."""
        parts = urlsplit(self.url)
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        return self.url if self.url in (origin, f"{origin}/") else f"{origin}/{HIDDEN}"

    def wants(self, topic: Topic) -> bool:
        return self.events is None or topic in self.events


class Delivery(Value):
    """One event on its way to one webhook."""

    number: int
    message_id: str
    topic: Topic
    body: str
    attempts: int
    """Those that have failed."""

    def retry_at(self, failed_at: datetime) -> datetime | None:
        """When to try again after one more failure. None if it is given up."""
        failures = self.attempts + 1
        return failed_at + min(timedelta(seconds=2**failures), LONGEST_WAIT) if failures < MOST_ATTEMPTS else None
