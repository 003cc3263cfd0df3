"""Turns the list that the admin sends into a team's webhooks. What is never shown need not be sent again."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from lowtide.api.webhooks import HIDDEN
from lowtide.errors import Refusal
from lowtide_hub.webhooks.model import Webhook, WebhookSpec
from lowtide_hub.webhooks.signing import new_secret


class Edited(NamedTuple):
    webhooks: list[Webhook]
    made_secrets: dict[str, str]
    """By webhook id, for the new ones that were given none."""


def edited(team: str, stored: Sequence[Webhook], wanted: Sequence[WebhookSpec]) -> Edited:
    result = Edited([], {})
    for number, spec in enumerate(wanted):
        place = f"webhooks[{number}]"
        old = _meant(spec, stored, place)
        url = old.url if old and spec.url in (None, old.shown_url) else spec.url
        if not url or HIDDEN in url:
            raise Refusal.of("required", f"{place}.url", "is required", "Give the whole URL, or a webhook's id")
        if spec.events == ():
            raise Refusal.of("valid-value", f"{place}.events", "names no event", "Leave it out to mean all")
        webhook = Webhook(
            id=old.id if old else secrets.token_hex(6),
            team=team,
            url=url,
            events=spec.events and tuple(dict.fromkeys(spec.events)),
            secret=spec.secret or (old.secret if old else new_secret()),
        )
        if any(each.id == webhook.id or each.url == url for each in result.webhooks):
            raise Refusal.of("unique-webhook", place, "repeats an earlier webhook", "Give it once, with all its events")
        if not old and not spec.secret:
            result.made_secrets[webhook.id] = webhook.secret
        result.webhooks.append(webhook)
    return result


def _meant(spec: WebhookSpec, stored: Sequence[Webhook], place: str) -> Webhook | None:
    """The stored webhook that it names: by its id, its whole URL, or the URL that only it is shown with."""
    if spec.id is not None:
        if found := next((each for each in stored if each.id == spec.id), None):
            return found
        raise Refusal.of("known-webhook", f"{place}.id", "is not one of the team's webhooks", "Leave it out to add one")
    alike = [each for each in stored if spec.url in (each.url, each.shown_url)]
    return alike[0] if len(alike) == 1 else None
