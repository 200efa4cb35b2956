"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "holdgate_models",
        sa.Column("name", sa.String(100), primary_key=True),
        sa.Column("champion", sa.Integer),
    )
    op.create_table(
        "holdgate_versions",
        sa.Column("name", sa.String(100), primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("run", sa.String(40), nullable=False, unique=True),
        sa.Column("previous", sa.Integer),
        sa.Column("seal", sa.String(64), nullable=False),
        sa.Column("fingerprint", sa.String(64), nullable=False),
        sa.Column("recipe", sa.String(64), nullable=False),
    )
    op.create_table(
        "holdgate_events",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(100), nullable=False, index=True),
        sa.Column("at", sa.String(32), nullable=False),
        sa.Column("kind", sa.String(20), nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("previous", sa.Integer),
        sa.Column("run", sa.String(40)),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
    )
    op.create_table(
        "holdgate_runs",
        sa.Column("run", sa.String(40), primary_key=True),
        sa.Column("name", sa.String(100), nullable=False, index=True),
        sa.Column("at", sa.String(32), nullable=False),
        sa.Column("kind", sa.String(20), nullable=False),
        sa.Column("dag_id", sa.String(250), index=True),
        sa.Column("dag_run_id", sa.String(250)),
        sa.Column("verdict", sa.String(20)),
        sa.Column("reason", sa.Text),
        sa.Column("seal", sa.String(64)),
        sa.Column("figures", sa.JSON),
    )
    op.create_table(
        "holdgate_alerts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(100), nullable=False, index=True),
        sa.Column("at", sa.String(32), nullable=False),
        sa.Column("topic", sa.String(300), nullable=False),
        sa.Column("target", sa.String(100), nullable=False),
        sa.Column("state", sa.String(40), nullable=False),
        sa.Column("delivered", sa.Boolean, nullable=False),
    )
