"""The watts at which each series was measured on each cluster."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0022"
down_revision = "0021"


def upgrade(op: Operations) -> None:
    op.create_table(
        "measured_watts",
        sa.Column("team", sa.Text),
        sa.Column("series", sa.Text),
        sa.Column("cluster", sa.Text),
        sa.Column("gpu_type", sa.Text),
        sa.Column("watt_cpu", sa.Double, nullable=False),
        sa.Column("watt_gpu", sa.Double, nullable=False),
        sa.Column("runs", sa.Integer, nullable=False),
        sa.Column("changed_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("team", "series", "cluster", "gpu_type", name="measured_watts_pkey"),
    )
