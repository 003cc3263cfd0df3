"""Teams' webhooks, their deliveries, and the warnings that have been given. Each unfinished job is looked at once."""

import sqlalchemy as sa
from alembic.operations import Operations

from lowtide.store.columns import Serial

revision = "0017"
down_revision = "0016"


def upgrade(op: Operations) -> None:
    op.create_table(
        "webhooks",
        sa.Column("id", sa.Text),
        sa.Column("team", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("document", sa.Text, nullable=False),
        sa.Column("given_up", sa.BigInteger),
        sa.Column("last_result", sa.Text),
        sa.PrimaryKeyConstraint("id", name="webhooks_pkey"),
        sa.ForeignKeyConstraint(["team"], ["teams.name"], name="webhooks_team_fkey", ondelete="CASCADE"),
    )
    op.create_index("webhooks_by_team", "webhooks", ["team"])
    op.create_table(
        "deliveries",
        sa.Column("number", Serial),
        sa.Column("webhook", sa.Text, nullable=False),
        sa.Column("message_id", sa.Text, nullable=False),
        sa.Column("topic", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("number", name="deliveries_pkey"),
        sa.ForeignKeyConstraint(["webhook"], ["webhooks.id"], name="deliveries_webhook_fkey", ondelete="CASCADE"),
    )
    op.create_index("deliveries_by_webhook_number", "deliveries", ["webhook", "number"])
    op.create_index("deliveries_by_webhook_due_at_number", "deliveries", ["webhook", "due_at", "number"])
    op.create_table(
        "budget_warnings",
        sa.Column("team", sa.Text),
        sa.Column("month", sa.Text),
        sa.PrimaryKeyConstraint("team", "month", name="budget_warnings_pkey"),
        sa.ForeignKeyConstraint(["team"], ["teams.name"], name="budget_warnings_team_fkey", ondelete="CASCADE"),
    )
    op.add_column("jobs", sa.Column("at_risk", sa.Boolean))
    is_set = sa.text("at_risk IS NOT NULL")
    op.create_index("jobs_by_at_risk", "jobs", ["at_risk"], sqlite_where=is_set, postgresql_where=is_set)
    op.execute("UPDATE jobs SET due_at = '2000-01-01 00:00:00.000000' WHERE phase IN ('Pending', 'Running')")
