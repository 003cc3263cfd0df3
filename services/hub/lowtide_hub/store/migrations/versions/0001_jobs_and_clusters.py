"""Jobs with their events and logs, the catalog, teams with their tokens, and the outbox."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade(op: Operations) -> None:
    for table in ("clusters", "scaling_groups", "folders", "teams", "releases"):
        op.create_table(
            table, sa.Column("name", sa.Text, primary_key=True), sa.Column("document", sa.Text, nullable=False)
        )
    op.create_table(
        "tokens",
        sa.Column("token_id", sa.Text, primary_key=True),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("team", sa.Text, sa.ForeignKey("teams.name", ondelete="CASCADE"), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("expires_at", TIME),
        sa.UniqueConstraint("hash", name="tokens_unique_hash"),
    )
    op.create_table(
        "jobs",
        sa.Column("number", SERIAL, primary_key=True),
        sa.Column("job_id", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("phase", sa.Text, nullable=False),
        sa.Column("team", sa.Text, nullable=False),
        sa.Column("cluster", sa.Text),
        sa.Column("cpu", sa.Double, nullable=False),
        sa.Column("mem_gb", sa.Double, nullable=False),
        sa.Column("gpu", sa.Double, nullable=False),
        sa.Column("estimated_co2_g", sa.Double, nullable=False),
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
        sa.Index("jobs_by_team_number", "team", "number"),
        sa.Index("jobs_by_team_state", "team", "state"),
        sa.Index("jobs_by_team_ended_at", "team", "ended_at"),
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
