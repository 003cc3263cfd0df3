"""The tables. A job or a cluster is one document; the columns beside it are copies, there to be searched."""

from sqlalchemy import CheckConstraint, Column, Double, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text

from lowtide.store.columns import NAMING, Document, Serial, UtcTime
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import Job

metadata = MetaData(naming_convention=NAMING)

clusters = Table(
    "clusters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("document", Document(Cluster), nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("job_id", Text, nullable=False, unique=True),
    Column("version", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("phase", Text, nullable=False),
    Column("cluster", Text),
    Column("due_at", UtcTime),
    Column("ended_at", UtcTime),
    Column("energy_kwh", Double),
    Column("co2_g", Double),
    Column("baseline_co2_g", Double),
    Column("document", Document(Job), nullable=False),
    CheckConstraint("state IN ('waiting', 'ended') OR cluster IS NOT NULL", name="live_on_a_cluster"),
    CheckConstraint("(phase IN ('Pending', 'Running')) = (ended_at IS NULL)", name="final_phase_has_an_end"),
    Index(None, "state", "due_at"),
    Index(None, "phase", "number"),
)

job_events = Table(
    "job_events",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("job_id", Text, ForeignKey("jobs.job_id", ondelete="CASCADE"), nullable=False, index=True),
    Column("at", UtcTime, nullable=False),
    Column("topic", Text, nullable=False),
    Column("message", Text, nullable=False),
)

job_logs = Table(
    "job_logs",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.job_id", ondelete="CASCADE"), primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("output", LargeBinary, nullable=False),  # bytes, because PostgreSQL's text cannot hold NUL
)

outbox = Table(
    "outbox",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("topic", Text, nullable=False),
    Column("body", Text, nullable=False),
)
