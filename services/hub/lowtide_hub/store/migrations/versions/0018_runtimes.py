"""The latest completed runs of each series and each team, from which runtimes are learned."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0018"
down_revision = "0017"


def upgrade(op: Operations) -> None:
    op.create_table(
        "runtimes",
        sa.Column("team", sa.Text),
        sa.Column("series", sa.Text),
        sa.Column("runs", sa.Text, nullable=False),
        sa.Column("changed_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("team", "series", name="runtimes_pkey"),
    )
    op.create_index("runtimes_by_changed_at", "runtimes", ["changed_at"])
