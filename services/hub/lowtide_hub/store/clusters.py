"""Statements on clusters."""

from sqlalchemy import delete, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.store.database import insert
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.store.schema import clusters

FLEET_LOCK = "hub.fleet"
"""Held while changing a cluster, and while handing out room on one."""


async def load_all(connection: AsyncConnection) -> dict[str, Cluster]:
    found = await connection.scalars(select(clusters.c.document).order_by(clusters.c.name))
    return {cluster.name: cluster for cluster in found}


async def put(connection: AsyncConnection, cluster: Cluster) -> None:
    statement = insert(connection, clusters).values(name=cluster.name, document=cluster)
    await connection.execute(
        statement.on_conflict_do_update(index_elements=["name"], set_={"document": statement.excluded.document})
    )


async def remove(connection: AsyncConnection, name: str) -> None:
    await connection.execute(delete(clusters).where(clusters.c.name == name))
