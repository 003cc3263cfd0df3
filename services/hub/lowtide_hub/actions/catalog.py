"""Adding, changing and removing scaling groups and folders."""

from collections.abc import Callable

from lowtide.api.catalog import Folder, ScalingGroup
from lowtide.api.names import DEFAULT_GROUP
from lowtide.errors import Conflict, Fault, Refusal, suggest_one_of
from lowtide.messages.jobs import GroupChanged
from lowtide.store.database import Connection
from lowtide_hub.audit.subjects import of_setting
from lowtide_hub.catalog.model import with_default
from lowtide_hub.context import Context
from lowtide_hub.names import named
from lowtide_hub.store import catalog, jobs
from lowtide_hub.store.clusters import FLEET_LOCK
from lowtide_hub.store.outbox import announce


class CatalogActions:
    """Each `add` says whether the entry is new. Each `change` reads and writes under one lock, so none is lost."""

    def __init__(self, hub: Context) -> None:
        self._hub = hub

    async def add_group(self, group: ScalingGroup, actor: str) -> bool:
        async with self._hub.transaction(alone_in=FLEET_LOCK) as connection:
            stored = (await catalog.GROUPS.load_all(connection)).get(group.name)
            if group.name != DEFAULT_GROUP:
                _check_same("Scaling group", stored, group)
            await self._put_group(connection, group, stored or with_default({}).get(group.name), actor)
        return stored is None

    async def change_group(self, name: str, edit: Callable[[ScalingGroup], ScalingGroup], actor: str) -> ScalingGroup:
        async with self._hub.transaction(alone_in=FLEET_LOCK) as connection:
            stored = named("scaling group", name, (await catalog.load(connection)).groups)
            await self._put_group(connection, group := edit(stored), stored, actor)
        return group

    async def remove_group(self, name: str, actor: str) -> None:
        """`default` goes back to holding every cluster."""
        async with self._hub.transaction(alone_in=FLEET_LOCK) as connection:
            stored = named("scaling group", name, (await catalog.load(connection)).groups)
            users = [job for job in await jobs.unfinished(connection) if job.spec.scaling_group == name]
            if users and name != DEFAULT_GROUP:
                suggestion = "Make it inactive until they have ended"
                raise Conflict(
                    f"Scaling group {name!r} has {len(users)} unfinished jobs, such as {users[0].label}. {suggestion}."
                )
            await catalog.GROUPS.remove(connection, name)
            await self._hub.record(connection, actor, of_setting("group", name, stored, with_default({}).get(name)))
            await announce(connection, [GroupChanged(group=name, at=self._hub.clock())])

    async def add_folder(self, folder: Folder, actor: str) -> bool:
        async with self._hub.transaction(alone_in=FLEET_LOCK) as connection:
            stored = (await catalog.FOLDERS.load_all(connection)).get(folder.name)
            _check_same("Folder", stored, folder)
            await catalog.FOLDERS.put(connection, folder)
            await self._hub.record(connection, actor, of_setting("folder", folder.name, stored, folder))
        return stored is None

    async def change_folder(self, name: str, edit: Callable[[Folder], Folder], actor: str) -> Folder:
        async with self._hub.transaction(alone_in=FLEET_LOCK) as connection:
            folder = edit(stored := named("folder", name, await catalog.FOLDERS.load_all(connection)))
            await catalog.FOLDERS.put(connection, folder)
            await self._hub.record(connection, actor, of_setting("folder", name, stored, folder))
        return folder

    async def remove_folder(self, name: str, actor: str) -> None:
        """Jobs that were admitted with it keep their mounts."""
        async with self._hub.transaction(alone_in=FLEET_LOCK) as connection:
            stored = named("folder", name, await catalog.FOLDERS.load_all(connection))
            await catalog.FOLDERS.remove(connection, name)
            await self._hub.record(connection, actor, of_setting("folder", name, stored, None))

    async def _put_group(
        self, connection: Connection, group: ScalingGroup, stored: ScalingGroup | None, actor: str
    ) -> None:
        """Only clusters that are new to it must exist: one that was removed since must not block other changes."""
        known, held = list(await catalog.CLUSTERS.load_all(connection)), (stored and stored.clusters) or ()
        if unknown := [name for name in group.clusters or () if name not in (*known, *held)]:
            raise Refusal(*(_unknown_cluster(name, known) for name in unknown[:10]))
        await catalog.GROUPS.put(connection, group)
        await self._hub.record(connection, actor, of_setting("group", group.name, stored, group))
        await announce(connection, [GroupChanged(group=group.name, at=self._hub.clock())])


def _check_same(noun: str, stored: object, new: ScalingGroup | Folder) -> None:
    if stored not in (None, new):
        raise Conflict(f"{noun} {new.name!r} exists with other values. Change it with PUT or PATCH.")


def _unknown_cluster(name: str, known: list[str]) -> Fault:
    suggestion = suggest_one_of(name, known) if known else "Add the cluster first"
    return Fault.of("known-cluster", "clusters", f"no cluster is named {name!r}", suggestion, value=name)
