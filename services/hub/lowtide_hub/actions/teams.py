"""Teams, their tokens and their webhooks."""

import secrets
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta

from lowtide.api.teams import TeamSpec, Token, Usage
from lowtide.api.webhooks import WebhookRecord
from lowtide.errors import Conflict, NotFound, Refusal, suggest_one_of
from lowtide.store.database import Connection
from lowtide_hub.actions.batching import Batching
from lowtide_hub.audit.model import Difference, Fields
from lowtide_hub.context import Context
from lowtide_hub.names import named
from lowtide_hub.store import catalog, clusters, ensembles, teams, webhooks
from lowtide_hub.teams.model import hash_token
from lowtide_hub.webhooks.editing import edited
from lowtide_hub.webhooks.model import WebhookSpec

Wanted = Sequence[WebhookSpec] | None
"""A team's webhooks as the admin sent them. None leaves them as they are."""


async def _check_home(connection: Connection, spec: TeamSpec) -> None:
    if (home := spec.home_cluster) and home not in (known := await clusters.load_all(connection)):
        message, suggestion = f"no cluster is named {home!r}", suggest_one_of(home, known) if known else "Add it first"
        raise Refusal.of("known-cluster", "home_cluster", message, suggestion, value=home)


async def _set_webhooks(connection: Connection, team: str, wanted: Wanted) -> dict[str, str]:
    """Returns the secrets that were made, by webhook id."""
    if wanted is None:
        return {}
    kept, made_secrets = edited(team, await webhooks.of_teams(connection, [team]), wanted)
    await webhooks.replace_all(connection, team, kept)
    return made_secrets


class TeamActions:
    def __init__(self, hub: Context, wake_sender: Callable[[], None]) -> None:
        self._hub, self._wake_sender = hub, wake_sender
        self._lookups = Batching(self._look_up)

    async def holder_of(self, secret: str) -> TeamSpec | None:
        """Looked up after each request has come, so a revoked token stops working at once on every replica."""
        return await self._lookups.submit(None, hash_token(secret))

    async def _look_up(self, requests: Sequence[object], token_hash: str) -> list[TeamSpec | None]:
        async with self._hub.database.read() as connection:
            return [await teams.holder_of(connection, token_hash, self._hub.clock())] * len(requests)

    async def add(self, spec: TeamSpec, wanted: Wanted, actor: str) -> tuple[str, dict[str, str]]:
        """Returns its first token and the secrets made for its webhooks, which are never shown again."""
        async with self._changing(spec.name, actor, "team.added") as connection:
            if spec.name in await catalog.TEAMS.load_all(connection):
                raise Conflict(
                    f"Team {spec.name!r} exists. Change it with `lowtide teams set` or PATCH, or rotate its token."
                )
            if await teams.has_jobs(connection, spec.name) or (await ensembles.page(connection, spec.name, None, 1))[0]:
                raise Conflict(f"A removed team named {spec.name!r} left work, which this one would see. Rename it.")
            await _check_home(connection, spec)
            await catalog.TEAMS.put(connection, spec)
            shown_once = await self._issue(connection, spec.name), await _set_webhooks(connection, spec.name, wanted)
        self._wake_sender()
        return shown_once

    async def change(
        self, name: str, edit: Callable[[TeamSpec], tuple[TeamSpec, Wanted]], actor: str
    ) -> tuple[TeamSpec, dict[str, str]]:
        """Read and written under one lock, so that a change to its quota cannot bring back a right just taken."""
        async with self._changing(name, actor, "team.changed") as connection:
            spec, wanted = edit(stored := await self._find(connection, name))
            if spec.home_cluster != stored.home_cluster:
                await _check_home(connection, spec)
            await catalog.TEAMS.put(connection, spec)
            made_secrets = await _set_webhooks(connection, name, wanted)
            if (before_g := stored.carbon_budget_g) is None or (spec.carbon_budget_g or 0) > before_g:
                await webhooks.forget_budget_warnings(connection, name)
            await webhooks.announce(connection, [name], (), self._hub.clock())
        self._hub.wake_cycle()
        self._wake_sender()
        return spec, made_secrets

    async def remove(self, name: str, actor: str) -> None:
        """Its tokens and webhooks go with it. Its jobs' records stay, for the admin."""
        async with self._changing(name, actor, "team.removed") as connection:
            await self._find(connection, name)
            if count := (await teams.usage(connection, name, self._hub.clock())).jobs:
                raise Conflict(f"Team {name!r} has {count} unfinished jobs. Cancel them, or only revoke its tokens.")
            if names := await ensembles.unfinished_of(connection, name):
                raise Conflict(f"Team {name!r} has unfinished ensembles, such as {names[0]!r}. Cancel them first.")
            await catalog.TEAMS.remove(connection, name)
            await catalog.RECENT_USE.remove(connection, name)

    async def rotate(self, name: str, overlap: timedelta, actor: str) -> str:
        """A new token. The older ones go on working for `overlap`."""
        async with self._changing(name, actor, "token.rotated") as connection:
            await self._find(connection, name)
            await teams.expire_tokens(connection, name, self._hub.clock() + overlap)
            return await self._issue(connection, name)

    async def revoke(self, name: str, token_id: str | None, actor: str) -> None:
        """One token, or all of the team's."""
        async with self._changing(name, actor, "token.revoked") as connection:
            await self._find(connection, name)
            if not await teams.remove_tokens(connection, name, token_id) and token_id is not None:
                raise NotFound(f"Team {name!r} has no token with the id {token_id!r}.")

    async def standing(self) -> tuple[Mapping[str, Usage], list[Token]]:
        """Every team's usage, and all tokens."""
        now = self._hub.clock()
        async with self._hub.database.read() as connection:
            return await teams.usages(connection, now), await teams.valid_tokens(connection, now)

    async def webhooks_of(self, names: Collection[str]) -> Mapping[str, Sequence[WebhookRecord]]:
        async with self._hub.database.read() as connection:
            return await webhooks.records(connection, names)

    @asynccontextmanager
    async def _changing(self, name: str, actor: str, action: str) -> AsyncIterator[Connection]:
        """A transaction under the team's lock. What it changes of the team is audited."""
        async with self._hub.transaction(alone_in=teams.lock_for(name)) as connection:
            before = await self._fields(connection, name)
            yield connection
            after = await self._fields(connection, name)
            await self._hub.record(connection, actor, Difference(action, name, before, after, name))

    async def _fields(self, connection: Connection, name: str) -> Fields:
        if not (spec := (await catalog.TEAMS.load_all(connection)).get(name)):
            return {}
        tokens = [each for each in await teams.valid_tokens(connection, self._hub.clock()) if each.team == name]
        hooks = await webhooks.of_teams(connection, [name])
        return spec.model_dump(mode="json") | {
            "tokens": [each.model_dump(mode="json", exclude={"team"}) for each in tokens],
            "webhooks": [each.model_dump(mode="json", exclude={"team"}) for each in hooks],
        }

    async def _find(self, connection: Connection, name: str) -> TeamSpec:
        return named("team", name, await catalog.TEAMS.load_all(connection))

    async def _issue(self, connection: Connection, team: str) -> str:
        token = Token(token_id=secrets.token_hex(6), team=team, created_at=self._hub.clock())
        secret = f"lt_{token.token_id}_{secrets.token_hex(32)}"
        await teams.add_token(connection, token, hash_token(secret))
        return secret
