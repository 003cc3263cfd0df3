"""An entry of the audit log, and how one is made from two states of a thing."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from lowtide.api.audit import AuditEntry
from lowtide_hub.audit.hiding import without_secrets

HUB = "(hub)"
"""The actor of what the hub notices by itself. No team can have this name."""

Fields = Mapping[str, Any]
"""A thing's fields as JSON, named as the API names them."""


@dataclass(frozen=True)
class Difference:
    """A thing's fields on either side of a request, with any secrets still in them."""

    action: str
    subject: str
    before: Fields
    after: Fields
    team: str | None = None
    """The one team that it concerns, and that may read it."""

    def as_entry(self, actor: str, at: datetime) -> AuditEntry | None:
        """None if nothing changed. Secrets are compared before they are hidden, so that a change of one counts."""
        before, after = _unlike(self.before, self.after), _unlike(self.after, self.before)
        if not before and not after:
            return None
        return AuditEntry(
            at=at,
            actor=actor,
            action=self.action,
            subject=self.subject,
            before=without_secrets(before, {}),
            after=without_secrets(after, before),
        )


def _unlike(fields: Fields, others: Fields) -> dict[str, Any]:
    """The fields that the others lack or have otherwise. An object on both sides is narrowed in the same way."""
    return {
        name: _unlike(value, others[name]) if isinstance(value, dict) and isinstance(others.get(name), dict) else value
        for name, value in fields.items()
        if name not in others or value != others[name]
    }
