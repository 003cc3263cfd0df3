"""The tables: the zones in use, and each source's readings for them."""

from sqlalchemy import Boolean, CheckConstraint, Column, Double, MetaData, Table, Text

from lowtide.store.columns import NAMING, Document, UtcTime
from lowtide_decision_engine.carbon.live.reports import Report

metadata = MetaData(naming_convention=NAMING)

carbon_zones = Table(
    "carbon_zones",
    metadata,
    Column("zone", Text, primary_key=True),
    Column("name", Text, nullable=False),  # as it was given, since a service may mind the letter case
    Column("used_at", UtcTime, nullable=False),
    Column("report", Document(Report), nullable=False),
)

carbon_readings = Table(
    "carbon_readings",
    metadata,
    Column("zone", Text, primary_key=True),
    Column("track", Text, primary_key=True),
    Column("start", UtcTime, primary_key=True, index=True),
    Column("g_per_kwh", Double, nullable=False),
    Column("is_actual", Boolean, nullable=False),
    CheckConstraint("g_per_kwh >= 0", name="not_negative"),
)
