"""The zones in use, and their readings."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0001"
down_revision = None

TIME = sa.DateTime(timezone=True)


def upgrade(op: Operations) -> None:
    op.create_table(
        "carbon_zones",
        sa.Column("zone", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("used_at", TIME, nullable=False),
        sa.Column("report", sa.Text, nullable=False),
    )
    op.create_table(
        "carbon_readings",
        sa.Column("zone", sa.Text, primary_key=True),
        sa.Column("track", sa.Text, primary_key=True),
        sa.Column("start", TIME, primary_key=True),
        sa.Column("g_per_kwh", sa.Double, nullable=False),
        sa.Column("is_actual", sa.Boolean, nullable=False),
        sa.CheckConstraint("g_per_kwh >= 0", name="carbon_readings_not_negative"),
        sa.Index("carbon_readings_by_start", "start"),
    )
