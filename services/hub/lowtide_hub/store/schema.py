"""The tables. A job or a cluster is one document; the columns beside it are copies, there to be searched."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

from lowtide.api.audit import AuditEntry
from lowtide.api.catalog import Folder, ScalingGroup
from lowtide.api.ensembles import Entry
from lowtide.api.months import ClosedMonth
from lowtide.api.teams import TeamSpec
from lowtide.api.webhooks import DeliveryResult
from lowtide.messages.hosts import HostReported
from lowtide.messages.runs import Placeholders
from lowtide.store.columns import NAMING, Document, Serial, UtcTime
from lowtide.values import Value
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.jobs.model import Job, Plan
from lowtide_hub.receipts.carbon_days import Digest
from lowtide_hub.reports.model import Receipted
from lowtide_hub.restores.model import Restore
from lowtide_hub.scheduling.release import Release
from lowtide_hub.sign_on.people import Person
from lowtide_hub.teams.model import UseRecord
from lowtide_hub.webhooks.model import Webhook

metadata = MetaData(naming_convention=NAMING)


def _by_name(table: str, model: type[Value]) -> Table:
    return Table(
        table, metadata, Column("name", Text, primary_key=True), Column("document", Document(model), nullable=False)
    )


def _where_set(*columns: str, of: str = "", unique: bool = False) -> Index:
    """An index of the rows in which the column `of` is set. By default, that is the first."""
    is_set = text(f"{of or columns[0]} IS NOT NULL")
    return Index(None, *columns, unique=unique, sqlite_where=is_set, postgresql_where=is_set)


clusters = _by_name("clusters", Cluster)
scaling_groups = _by_name("scaling_groups", ScalingGroup)
folders = _by_name("folders", Folder)
teams = _by_name("teams", TeamSpec)
recent_use = _by_name("recent_use", UseRecord)
releases = _by_name("releases", Release)
hosts = _by_name("hosts", HostReported)

tokens = Table(
    "tokens",
    metadata,
    Column("token_id", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("team", Text, ForeignKey("teams.name", ondelete="CASCADE"), nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("expires_at", UtcTime),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("team", Text, ForeignKey("teams.name", ondelete="CASCADE"), nullable=False, index=True),
    Column("position", Integer, nullable=False),
    Column("document", Document(Webhook), nullable=False),
    Column("given_up", BigInteger),
    Column("last_result", Document(DeliveryResult)),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("webhook", Text, ForeignKey("webhooks.id", ondelete="CASCADE"), nullable=False),
    Column("message_id", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", UtcTime, nullable=False),
    Index(None, "webhook", "number"),
    Index(None, "webhook", "due_at", "number"),
)

budget_warnings = Table(
    "budget_warnings",
    metadata,
    Column("team", Text, ForeignKey("teams.name", ondelete="CASCADE"), primary_key=True),
    Column("month", Text, primary_key=True),
)

audit_log = Table(  # its triggers refuse all but INSERT
    "audit_log",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("at", UtcTime, nullable=False, index=True),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("team", Text),  # null for what concerns the whole fleet
    Column("bears_on_figures", Boolean, nullable=False),
    Column("document", Document(AuditEntry), nullable=False),
    Index(None, "subject", "number"),
    Index(None, "team", "number"),
)

sessions = Table(
    "sessions",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("token_id", Text, ForeignKey("tokens.token_id", ondelete="CASCADE")),  # only for a team's token
    Column("expires_at", UtcTime, nullable=False),
    Column("person", Document(Person)),  # with neither this nor a token, it is the admin's
)

used_links = Table(
    "used_links", metadata, Column("hash", Text, primary_key=True), Column("expires_at", UtcTime, nullable=False)
)

jobs = Table(
    "jobs",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("job_id", Text, nullable=False, unique=True),  # its key, here and in every other table
    Column("version", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("phase", Text, nullable=False),
    Column("team", Text, nullable=False),
    Column("cluster", Text),
    Column("cpu", Double, nullable=False),
    Column("mem_gb", Double, nullable=False),
    Column("gpu", Double, nullable=False),
    Column("estimated_co2_g", Double, nullable=False),
    Column("due_at", UtcTime),  # when to look for an overrun or a risk to its deadline, or to settle its receipt
    Column("ended_at", UtcTime),
    Column("energy_kwh", Double),
    Column("co2_g", Double),
    Column("baseline_co2_g", Double),
    Column("document", Document(Job), nullable=False),
    Column("ensemble", Text),
    Column("adopted_on", Text),
    Column("saved_g", Double),
    Column("marginal_co2_g", Double),  # the part of co2_g that rests on marginal values, if any does
    Column("receipt_unchecked", Boolean),  # it may rest on other values than `carbon_days` has seen
    Column("given_name", Text),  # the id that users see, where that is not its key
    Column("open_run_of", Text),  # `run_of`, until it has ended
    Column("requeued_for", Text),  # its team, while it waits for another attempt
    Column("held_for", Text),  # its team, while it is held after a restore
    Column("at_risk", Boolean),  # whether it is still expected to be late; null unless warned of for this deadline
    Column("cost", Double),
    Column("baseline_cost", Double),
    CheckConstraint("state IN ('waiting', 'ended') OR cluster IS NOT NULL", name="live_on_a_cluster"),
    CheckConstraint("(phase IN ('Pending', 'Running')) = (ended_at IS NULL)", name="final_phase_has_an_end"),
    Index(None, "state", "due_at"),
    # For pages. What follows `number` is there so that further filters read no row.
    Index(None, "number", "phase", "given_name", "job_id"),
    Index(None, "phase", "number"),
    Index(None, "team", "number", "phase", "given_name", "job_id"),
    Index(None, "team", "phase", "number"),
    _where_set("cluster", "number", "phase", "team"),
    _where_set("ensemble", "number", "phase", "given_name", "job_id"),
    # For all else.
    _where_set("ended_at"),
    _where_set("team", "ended_at", of="ended_at"),
    _where_set("ensemble", "state"),
    _where_set("adopted_on", "state"),
    _where_set("receipt_unchecked", "number"),
    _where_set("held_for"),
    _where_set("at_risk"),
    _where_set("given_name"),
    _where_set("requeued_for"),
    _where_set("open_run_of", "team", unique=True),
)

plans = Table(  # of waiting jobs. A row stands in for the `plan` and `blocked` in its job's document
    "plans",
    metadata,
    Column("number", Serial, ForeignKey("jobs.number", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("cluster", Text),
    Column("start", UtcTime, index=True),
    Column("estimate_g", Double, nullable=False),
    Column("blocked", Text, nullable=False),
    Column("plan", Document(Plan)),
    Column("team", Text),
    Index(None, "cluster", "number"),
    Index(None, "team", "start"),
)

job_changes = Table(
    "job_changes",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("job_id", Text, nullable=False),
    Column("wanted_by", Double, nullable=False),  # in seconds since 1970; the soonest are taken in first
    Index(None, "wanted_by", "number"),
)

totals = Table(
    "totals",
    metadata,
    Column("kind", Text, primary_key=True),  # team or ensemble
    Column("name", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    Column("sums", Text, nullable=False),  # JSON, since these whole numbers outgrow 64 bits
)

runtimes = Table(
    "runtimes",
    metadata,
    Column("team", Text, primary_key=True),
    Column("series", Text, primary_key=True),  # empty for all of the team's runs
    Column("runs", Text, nullable=False),
    Column("changed_at", UtcTime, nullable=False, index=True),
)

measured_watts = Table(
    "measured_watts",
    metadata,
    Column("team", Text, primary_key=True),
    Column("series", Text, primary_key=True),  # empty for the runs that are in none
    Column("cluster", Text, primary_key=True),
    Column("gpu_type", Text, primary_key=True),
    Column("watt_cpu", Double, nullable=False),
    Column("watt_gpu", Double, nullable=False),
    Column("runs", Integer, nullable=False),
    Column("changed_at", UtcTime, nullable=False),
)

carbon_days = Table(
    "carbon_days",
    metadata,
    Column("zone", Text, primary_key=True),
    Column("day", UtcTime, primary_key=True),
    Column("from_file", Boolean, nullable=False),
    Column("digest", Document(Digest), nullable=False),
)

receipt_days = Table(
    "receipt_days",
    metadata,
    Column("zone", Text, primary_key=True),
    Column("day", UtcTime, primary_key=True),
    Column("job_id", Text, primary_key=True),
    Column("first_hour", Integer, nullable=False),
    Column("last_hour", Integer, nullable=False),
)

closed_months = Table(
    "closed_months",
    metadata,
    Column("month", Text, primary_key=True),
    Column("draft", Text, nullable=False),  # the rows of `postings` and `issued_files` that count
    Column("document", Document(ClosedMonth), nullable=False),
)

postings = Table(
    "postings",
    metadata,
    Column("month", Text, primary_key=True),
    Column("draft", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("ended_in", Text, nullable=False),  # an earlier month, if it is an adjustment
    Column("number", BigInteger, nullable=False),  # its job's, as is `version`
    Column("version", Integer, nullable=False),
    Column("team", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("reverses", UtcTime),
    Column("document", Document(Receipted), nullable=False),
    Index(None, "ended_in", "number"),
)

issued_files = Table(  # no migration may change what these hold
    "issued_files",
    metadata,
    Column("month", Text, primary_key=True),
    Column("draft", Text, primary_key=True),
    Column("form", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),  # compressed by zlib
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

ensembles = Table(
    "ensembles",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("name", Text, nullable=False, unique=True),  # its key, here and in every other table
    Column("team", Text, nullable=False),
    Column("due_at", UtcTime, index=True),  # null once it has ended
    Column("tasks_out", Integer, nullable=False),
    Column("document", Document(Ensemble), nullable=False),
    Column("given_name", Text, index=True),  # the name that users see, where that is not its key
    Index(None, "team", "number"),
)

ensemble_events = Table(
    "ensemble_events",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("ensemble", Text, ForeignKey("ensembles.name", ondelete="CASCADE"), nullable=False),
    Column("is_sizing", Boolean, nullable=False),
    Column("document", Document(Entry), nullable=False),
    Index(None, "ensemble", "number"),
    Index(None, "ensemble", "is_sizing", "number"),
)

held_nodes = Table(
    "held_nodes",
    metadata,
    Column("ensemble", Text, ForeignKey("ensembles.name", ondelete="CASCADE"), primary_key=True),
    Column("member", Text, primary_key=True),
    Column("cluster", Text, nullable=False),
    Column("team", Text, nullable=False),
    Column("cpu", Double, nullable=False),
    Column("mem_gb", Double, nullable=False),
    Column("gpu", Double, nullable=False),
    Column("document", Document(Placeholders), nullable=False),
)

lineage = Table(  # one row
    "lineage",
    metadata,
    Column("id", Text, primary_key=True),
    Column("seal", Text),
    Column("restored_at", BigInteger, nullable=False),
    Column("restore", Document(Restore)),
)

counters = Table(
    "counters", metadata, Column("cluster", Text, primary_key=True), Column("value", BigInteger, nullable=False)
)

outbox = Table(
    "outbox",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("topic", Text, nullable=False),
    Column("body", Text, nullable=False),
)
