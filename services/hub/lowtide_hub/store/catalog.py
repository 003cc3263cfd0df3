"""The small tables that are always read whole: one document for each name."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Generic, Protocol, TypeVar, cast

from sqlalchemy import Table, Text, bindparam, delete, func, literal, select, type_coerce, union_all
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.catalog import Folder, ScalingGroup
from lowtide.api.teams import TeamSpec
from lowtide.messages.hosts import HostReported
from lowtide.resources import RESOURCE_UNITS, Resources
from lowtide.store.columns import Document
from lowtide.store.database import upsert
from lowtide_hub.catalog.model import Catalog, with_default
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.scheduling.release import Release
from lowtide_hub.store import schema
from lowtide_hub.teams.model import UseRecord


class _Named(Protocol):
    @property
    def name(self) -> str: ...


N = TypeVar("N", bound=_Named)


class NamedDocuments(Generic[N]):
    def __init__(self, table: Table) -> None:
        self._table = table
        self._all = select(type_coerce(table.c.document, Text)).order_by(table.c.name)
        self._one = select(table.c.document).where(table.c.name == bindparam("name"))
        self._model = cast(Document[Any], table.c.document.type).model
        self._parsed: dict[str, N] = {}

    async def load_all(self, connection: AsyncConnection) -> dict[str, N]:
        return self.parse((await connection.scalars(self._all)).all())

    def parse(self, texts: Iterable[str]) -> dict[str, N]:
        """The whole table's documents by name. Only one that has changed is parsed again."""
        self._parsed = {text: self._parsed.get(text) or self._model.model_validate_json(text) for text in texts}
        return {entry.name: entry for entry in self._parsed.values()}

    async def find(self, connection: AsyncConnection, name: str) -> N | None:
        entry: N | None = await connection.scalar(self._one, {"name": name})
        return entry

    async def put(self, connection: AsyncConnection, *entries: N) -> None:
        if entries:
            await upsert(connection, self._table, [{"name": each.name, "document": each} for each in entries])

    async def replace_all(self, connection: AsyncConnection, entries: Iterable[N]) -> None:
        await connection.execute(delete(self._table))
        await self.put(connection, *entries)

    async def remove(self, connection: AsyncConnection, name: str) -> None:
        await connection.execute(delete(self._table).where(self._table.c.name == name))


CLUSTERS = NamedDocuments[Cluster](schema.clusters)
GROUPS = NamedDocuments[ScalingGroup](schema.scaling_groups)
FOLDERS = NamedDocuments[Folder](schema.folders)
TEAMS = NamedDocuments[TeamSpec](schema.teams)
RECENT_USE = NamedDocuments[UseRecord](schema.recent_use)
RELEASES = NamedDocuments[Release](schema.releases)
HOSTS = NamedDocuments[HostReported](schema.hosts)

_HELD = schema.held_nodes.c
_RESERVED = select(_HELD.cluster, *(func.sum(_HELD[x]).label(x) for x in RESOURCE_UNITS)).group_by(_HELD.cluster)
_RESERVED_GPUS = select(_HELD.cluster, _HELD.gpu, _HELD.document).where(_HELD.gpu > 0)
_DOCUMENTS = union_all(
    *(
        select(literal(table.name).label("kind"), table.c.name, type_coerce(table.c.document, Text).label("text"))
        for table in (schema.clusters, schema.scaling_groups, schema.folders)
    )
).order_by("name")


async def load(connection: AsyncConnection) -> Catalog:
    """Clusters, each knowing its groups and what ensembles hold of it; those groups; and the folders."""
    documents, rows = tuple(await connection.execute(_DOCUMENTS)), tuple(await connection.execute(_RESERVED))
    with_gpus = await connection.execute(_RESERVED_GPUS) if any(row.gpu for row in rows) else ()
    return _catalog_of(documents, rows, tuple((row.cluster, row.document.gpu_type, row.gpu) for row in with_gpus))


@lru_cache(maxsize=1)
def _catalog_of(
    documents: tuple[Any, ...], rows: tuple[Any, ...], gpus: tuple[tuple[str, str | None, float], ...]
) -> Catalog:
    texts = defaultdict(list)
    for kind, _, text in documents:
        texts[kind].append(text)
    reserved = {row.cluster: Resources(cpu=row.cpu, mem_gb=row.mem_gb) for row in rows}
    for name, gpu_type, count in gpus:
        reserved[name] = reserved.get(name, Resources()) + Resources(gpu=count).with_gpu_type(gpu_type)
    groups = with_default(GROUPS.parse(texts["scaling_groups"]))
    clusters = {
        name: cluster.model_copy(
            update={
                "groups": frozenset(g.name for g in groups.values() if g.holds(name)),
                "reserved": reserved.get(name, Resources()),
            }
        )
        for name, cluster in CLUSTERS.parse(texts["clusters"]).items()
    }
    return Catalog(clusters, groups, FOLDERS.parse(texts["folders"]))
