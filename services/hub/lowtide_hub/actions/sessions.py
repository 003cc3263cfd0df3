"""Sessions, which a browser keeps in place of a token. Each is a person's, or ends with the token that opened it."""

import hmac
import secrets
from datetime import datetime, timedelta

from lowtide.service.passes import LIFETIME as LINK_LIFETIME
from lowtide.service.passes import pass_expiry
from lowtide_hub.context import Context
from lowtide_hub.restores.model import Restore
from lowtide_hub.sign_on.people import Person
from lowtide_hub.store import restores, sessions
from lowtide_hub.store.sessions import LiveSession
from lowtide_hub.teams.model import hash_token

PREFIX = "session."
PERSONS_PREFIX = "login."
"""An older hub beside this one would take a person's row for the admin's. It looks up no secret that begins so."""
PREFIXES = (PREFIX, PERSONS_PREFIX)
LIFETIME = timedelta(hours=12)


class Sessions:
    def __init__(self, hub: Context, admin_token: str) -> None:
        self._hub, self._admin_token = hub, admin_token

    def is_admin_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self._admin_token.encode())

    async def open(self, given: str) -> str | None:
        """A new session for an unused link's pass, the admin token or a team's. None for anything else."""
        now, secret = self._hub.clock(), PREFIX + secrets.token_hex(32)
        link_expiry = pass_expiry(given, self._admin_token)
        is_admin = now < link_expiry if link_expiry else self.is_admin_token(given)
        if not (is_admin or await self._is_teams(given)):
            return None  # before any transaction, so that a stranger holds up no writer
        async with self._hub.database.write() as connection:
            token_id = None if is_admin else await sessions.hold_token(connection, hash_token(given), now)
            if not (is_admin or token_id):
                return None
            if link_expiry and _may_have_been_used(link_expiry, await restores.last(connection)):
                return None
            if link_expiry and not await sessions.use_link(connection, self._hash(given), link_expiry, now):
                return None
            await sessions.add(connection, self._hash(secret), token_id, now + LIFETIME, now)
        return secret

    async def open_for(self, person: Person) -> tuple[str, datetime]:
        """A new session, and its end."""
        now, secret = self._hub.clock(), PERSONS_PREFIX + secrets.token_hex(32)
        async with self._hub.database.write() as connection:
            await sessions.add(connection, self._hash(secret), person, now + LIFETIME, now)
        return secret, now + LIFETIME

    async def find(self, secret: str) -> LiveSession | None:
        """Read for each request, so that it ends at once on every replica."""
        async with self._hub.database.read() as connection:
            return await sessions.find(connection, self._hash(secret), self._hub.clock())

    async def end(self, secret: str) -> bool:
        if not await self.find(secret):
            return False
        async with self._hub.database.write() as connection:
            return await sessions.remove(connection, self._hash(secret))

    async def _is_teams(self, given: str) -> bool:
        async with self._hub.database.read() as connection:
            return await sessions.hold_token(connection, hash_token(given), self._hub.clock()) is not None

    def _hash(self, secret: str) -> str:
        """Keyed by the admin token, so that a new one ends every session."""
        return hmac.new(self._admin_token.encode(), secret.encode(), "sha256").hexdigest()


def _may_have_been_used(link_expiry: datetime, restore: Restore | None) -> bool:
    """A restored database has forgotten the links used since its backup. A link's time is in whole seconds."""
    return restore is not None and link_expiry - LINK_LIFETIME + timedelta(seconds=1) <= restore.cut
