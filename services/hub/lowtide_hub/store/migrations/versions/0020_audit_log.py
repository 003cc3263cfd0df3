"""The audit log, and the triggers that keep it append-only."""

import sqlalchemy as sa
from alembic.operations import Operations

from lowtide.store.columns import Serial

revision = "0020"
down_revision = "0019"

_WHY = "'The audit log is append-only'"
_TRIGGERS = {
    "postgresql": (
        # The function outlives its table when a restore replaces the data.
        "CREATE OR REPLACE FUNCTION audit_log_refuse() RETURNS trigger LANGUAGE plpgsql"
        f" AS $$ BEGIN RAISE EXCEPTION {_WHY}; END $$",
        "CREATE TRIGGER audit_log_no_change BEFORE UPDATE OR DELETE ON audit_log"
        " FOR EACH ROW EXECUTE FUNCTION audit_log_refuse()",
        "CREATE TRIGGER audit_log_no_truncate BEFORE TRUNCATE ON audit_log EXECUTE FUNCTION audit_log_refuse()",
    ),
    "sqlite": (
        f"CREATE TRIGGER audit_log_no_update BEFORE UPDATE ON audit_log BEGIN SELECT RAISE(ABORT, {_WHY}); END",
        f"CREATE TRIGGER audit_log_no_delete BEFORE DELETE ON audit_log BEGIN SELECT RAISE(ABORT, {_WHY}); END",
        # REPLACE removes a row without firing the trigger above.
        "CREATE TRIGGER audit_log_no_replace BEFORE INSERT ON audit_log"
        " WHEN NEW.number IN (SELECT number FROM audit_log)"
        f" BEGIN SELECT RAISE(ABORT, {_WHY}); END",
    ),
}


def upgrade(op: Operations) -> None:
    op.create_table(
        "audit_log",
        sa.Column("number", Serial),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("team", sa.Text),
        sa.Column("bears_on_figures", sa.Boolean, nullable=False),
        sa.Column("document", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("number", name="audit_log_pkey"),
    )
    op.create_index("audit_log_by_at", "audit_log", ["at"])
    op.create_index("audit_log_by_subject_number", "audit_log", ["subject", "number"])
    op.create_index("audit_log_by_team_number", "audit_log", ["team", "number"])
    for statement in _TRIGGERS[op.get_bind().dialect.name]:
        op.execute(statement)
