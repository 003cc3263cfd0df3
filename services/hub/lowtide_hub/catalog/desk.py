"""Adding, changing and removing scaling groups and folders."""

from lowtide.errors import Conflict, Fault, Refusal, suggest_one_of
from lowtide.messages.jobs import GroupChanged
from lowtide_hub.catalog.model import Folder, ScalingGroup
from lowtide_hub.context import Context
from lowtide_hub.names import DEFAULT_GROUP, named
from lowtide_hub.store import catalog, jobs
from lowtide_hub.store.clusters import FLEET_LOCK
from lowtide_hub.store.outbox import announce


class CatalogDesk:
    """Each `put` says whether the entry is new. Without `replace`, it refuses to change one that is there."""

    def __init__(self, hub: Context) -> None:
        self._hub = hub

    async def put_group(self, group: ScalingGroup, *, replace: bool) -> bool:
        async with self._hub.transaction(alone_in=FLEET_LOCK) as connection:
            known = await catalog.CLUSTERS.load_all(connection)
            if faults := [_unknown_cluster(name, list(known)) for name in group.clusters or () if name not in known]:
                raise Refusal(*faults[:10])
            stored = (await catalog.GROUPS.load_all(connection)).get(group.name)
            _check_replaceable("Scaling group", stored, group, replace or group.name == DEFAULT_GROUP)
            await catalog.GROUPS.put(connection, group)
            await announce(connection, [GroupChanged(group=group.name, at=self._hub.clock())])
        return stored is None

    async def remove_group(self, name: str) -> None:
        """`default` goes back to holding every cluster."""
        async with self._hub.transaction(alone_in=FLEET_LOCK) as connection:
            named("scaling group", name, (await catalog.load(connection)).groups)
            users = [job.id for job in await jobs.unfinished(connection) if job.spec.scaling_group == name]
            if users and name != DEFAULT_GROUP:
                mend = "Make it inactive until they have ended"
                raise Conflict(
                    f"Scaling group {name!r} has {len(users)} unfinished jobs, such as {users[0]!r}. {mend}."
                )
            await catalog.GROUPS.remove(connection, name)
            await announce(connection, [GroupChanged(group=name, at=self._hub.clock())])

    async def put_folder(self, folder: Folder, *, replace: bool) -> bool:
        async with self._hub.transaction(alone_in=FLEET_LOCK) as connection:
            stored = (await catalog.FOLDERS.load_all(connection)).get(folder.name)
            _check_replaceable("Folder", stored, folder, replace)
            await catalog.FOLDERS.put(connection, folder)
        return stored is None

    async def remove_folder(self, name: str) -> None:
        """Jobs that were admitted with it keep their mounts."""
        async with self._hub.transaction(alone_in=FLEET_LOCK) as connection:
            named("folder", name, await catalog.FOLDERS.load_all(connection))
            await catalog.FOLDERS.remove(connection, name)


def _check_replaceable(noun: str, stored: object, new: ScalingGroup | Folder, replace: bool) -> None:
    if stored not in (None, new) and not replace:
        raise Conflict(f"{noun} {new.name!r} exists with other values. Change it with PUT or PATCH.")


def _unknown_cluster(name: str, known: list[str]) -> Fault:
    mend = suggest_one_of(name, known) if known else "Add the cluster first"
    return Fault(
        rule="known-cluster", field="clusters", value=name, message=f"no cluster is named {name!r}", suggestion=mend
    )
