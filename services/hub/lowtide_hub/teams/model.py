"""What the hub keeps of a team beside its spec: the hashes of its tokens, and its recent use."""

import hashlib
from collections.abc import Collection

from lowtide.errors import Refusal, suggest_one_of
from lowtide.resources import Resources
from lowtide.values import Instant, Value


def hash_token(secret: str) -> str:
    """A token is 256 random bits, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class UseRecord(Value):
    """A team's recent use, as it was last stored."""

    name: str
    hours: Resources
    at: Instant


def unknown_team(name: str, known: Collection[str] = ()) -> Refusal:
    suggestion = suggest_one_of(name, known) if known else "Ask an admin to add it"
    return Refusal.of("known-team", "team", "is not a team", suggestion, value=name)
