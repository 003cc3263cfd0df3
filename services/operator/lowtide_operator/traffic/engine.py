"""What the operator tells and asks the decision engine, which other clusters' operators may share."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from lowtide.client.drivers import Awaiting
from lowtide.errors import Conflict, NotFound, Refusal, Unavailable
from lowtide.kube.kinds import Manifest
from lowtide_operator.drift import DIGEST, digest_of
from lowtide_operator.traffic.discovery import Routed
from lowtide_operator.traffic.status import Answer, EngineSchedule


@dataclass(frozen=True)
class Owned:
    """This cluster's configs in the engine, as a pass begins."""

    cluster_uid: str
    keys: Collection[str] = ()
    outage: str = ""

    @property
    def owner(self) -> str:
        return f"operator/{self.cluster_uid}"


class EngineClient:
    def __init__(self, engine: Awaiting, cluster_name: str | None) -> None:
        self._engine = engine
        self._former_owners = {f"operator/{name}" for name in ("local", cluster_name) if name}
        """What earlier releases marked their configs with."""

    async def owned(self, cluster_uid: str) -> Owned:
        try:
            return Owned(cluster_uid, await self._keys_of(Owned(cluster_uid).owner))
        except (Unavailable, NotFound, PermissionError) as error:
            return Owned(cluster_uid, outage=str(error))

    async def follow(self, routed: Routed, owned: Owned) -> tuple[Routed, Answer]:
        """The service under the name that it has in the engine. A refused config leaves the last good one in force."""
        if not routed.flavours:
            return routed, Answer()
        if owned.outage:
            return routed, Answer(outage=owned.outage)
        apart = routed.set_apart(owned.cluster_uid)
        routed = apart if apart.key in owned.keys else routed
        try:
            try:
                refusal = await self._configure(routed, owned)
            except Conflict:
                routed = apart
                refusal = await self._configure(routed, owned)
            is_ours = not refusal or routed.key in owned.keys
            schedule = await self._find("schedule", *routed.key.split("/")) if is_ours else {}
        except (Unavailable, PermissionError) as error:
            return routed, Answer(outage=str(error))
        return routed, Answer(
            EngineSchedule.of_schedule(schedule) if "validUntil" in schedule else None, refusal=refusal
        )

    async def retire(self, keys: Collection[str]) -> None:
        """Delete these configs from the engine, which keeps their ledgers."""
        with suppress(Unavailable, NotFound, PermissionError):  # each schedule's status says so, if there is any
            for key in keys:
                await self._engine.request("DELETE", "config", *key.split("/"))

    async def _configure(self, routed: Routed, owned: Owned) -> str:
        """Store the config, and return any refusal. The engine respells it, so ours is known by a digest."""
        path, config = ("config", *routed.key.split("/")), routed.config
        seal = {DIGEST: digest_of([owned.owner, config])}
        stored = (await self._find(*path)).get("flavours", ())
        if [each["annotations"] for each in stored] != [seal] * len(routed.flavours):
            config["flavours"] = [each | {"annotations": seal} for each in config["flavours"]]
            is_inherited = any([routed.key in await self._keys_of(each) for each in self._former_owners])
            exclusive = "false" if is_inherited else "true"
            try:
                await self._engine.request("PUT", *path, body=config, owner=owned.owner, exclusive=exclusive)
            except Refusal as refusal:
                return " ".join(map(str, refusal.faults))
        return ""

    async def _keys_of(self, owner: str) -> set[str]:
        return set((await self._engine.get("services", owner=owner))["services"])

    async def _find(self, *path: str) -> Manifest:
        with suppress(NotFound, Refusal):
            found: Manifest = await self._engine.get(*path)
            return found
        return {}
