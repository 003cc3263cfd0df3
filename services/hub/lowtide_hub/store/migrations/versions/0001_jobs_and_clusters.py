"""Jobs with their events and logs, clusters, and the outbox."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "clusters",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("document", sa.Text, nullable=False),
    )
    op.create_table(
        "jobs",
        sa.Column("number", SERIAL, primary_key=True),
        sa.Column("job_id", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("phase", sa.Text, nullable=False),
        sa.Column("cluster", sa.Text),
        sa.Column("due_at", TIME),
        sa.Column("ended_at", TIME),
        sa.Column("energy_kwh", sa.Double),
        sa.Column("co2_g", sa.Double),
        sa.Column("baseline_co2_g", sa.Double),
        sa.Column("document", sa.Text, nullable=False),
        sa.UniqueConstraint("job_id", name="jobs_unique_job_id"),
        sa.CheckConstraint("state IN ('waiting', 'ended') OR cluster IS NOT NULL", name="jobs_live_on_a_cluster"),
        sa.CheckConstraint(
            "(phase IN ('Pending', 'Running')) = (ended_at IS NULL)", name="jobs_final_phase_has_an_end"
        ),
        sa.Index("jobs_by_state_due_at", "state", "due_at"),
        sa.Index("jobs_by_phase_number", "phase", "number"),
    )
    op.create_table(
        "job_events",
        sa.Column("number", SERIAL, primary_key=True),
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.job_id", ondelete="CASCADE"), nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("topic", sa.Text, nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.Index("job_events_by_job_id", "job_id"),
    )
    op.create_table(
        "job_logs",
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.job_id", ondelete="CASCADE"), primary_key=True),
        sa.Column("attempt", sa.Integer, primary_key=True),
        sa.Column("output", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "outbox",
        sa.Column("number", SERIAL, primary_key=True),
        sa.Column("topic", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
