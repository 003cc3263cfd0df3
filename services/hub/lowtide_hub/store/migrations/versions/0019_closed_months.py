"""Closed months, each with the receipts that it counted and the files that it issued."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0019"
down_revision = "0018"


def upgrade(op: Operations) -> None:
    op.create_table(
        "closed_months",
        sa.Column("month", sa.Text),
        sa.Column("draft", sa.Text, nullable=False),
        sa.Column("document", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("month", name="closed_months_pkey"),
    )
    op.create_table(
        "postings",
        sa.Column("month", sa.Text),
        sa.Column("draft", sa.Text),
        sa.Column("position", sa.Integer),
        sa.Column("ended_in", sa.Text, nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("team", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("reverses", sa.DateTime(timezone=True)),
        sa.Column("document", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("month", "draft", "position", name="postings_pkey"),
    )
    op.create_index("postings_by_ended_in_number", "postings", ["ended_in", "number"])
    op.create_table(
        "issued_files",
        sa.Column("month", sa.Text),
        sa.Column("draft", sa.Text),
        sa.Column("form", sa.Text),
        sa.Column("position", sa.Integer),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("month", "draft", "form", "position", name="issued_files_pkey"),
    )
