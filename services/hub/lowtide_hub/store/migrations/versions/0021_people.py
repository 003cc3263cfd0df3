"""The person whose session it is."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0021"
down_revision = "0020"


def upgrade(op: Operations) -> None:
    op.add_column("sessions", sa.Column("person", sa.Text))
