"""A state for each run, an outbox for changes of champion, and the text of alerts that did not arrive."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("holdgate_runs", sa.Column("state", sa.String(20)))
    op.add_column("holdgate_runs", sa.Column("actor", sa.Text))
    op.add_column("holdgate_runs", sa.Column("note", sa.Text))
    op.add_column("holdgate_runs", sa.Column("since", sa.String(32)))
    op.add_column("holdgate_events", sa.Column("request", sa.Text))
    op.add_column("holdgate_alerts", sa.Column("alert", sa.JSON))
    op.create_table(
        "holdgate_outbox",
        sa.Column("event", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", sa.String(100), nullable=False),
        sa.Column("holder", sa.Text),
        sa.Column("held_until", sa.String(32)),
        sa.Column("arrived", sa.Boolean, nullable=False),
    )
    _states_from_verdicts()
    _states_from_events()


def _states_from_verdicts() -> None:
    """Refusals were not recorded, so an approved model that is no version is taken to be waiting, or to have been."""
    op.execute("""
        UPDATE holdgate_runs SET since = at, state = CASE
            WHEN verdict IS NULL THEN CASE kind WHEN 'predictions' THEN 'measured' ELSE 'broke' END
            WHEN verdict <> 'approved' OR kind <> 'training' THEN verdict
            WHEN seal IN (SELECT seal FROM holdgate_versions) THEN 'unchanged'
            WHEN EXISTS (
                SELECT 1 FROM holdgate_runs later WHERE later.name = holdgate_runs.name
                AND later.kind = 'training' AND later.verdict IS NOT NULL AND later.at > holdgate_runs.at
            ) THEN 'superseded'
            ELSE 'awaiting approval' END
    """)


def _states_from_events() -> None:
    connection = op.get_bind()
    update = sa.text(
        "UPDATE holdgate_runs SET state = :state, actor = :actor, note = :reason, since = :at WHERE run = :run"
    )
    made: dict[tuple[str, int], dict[str, object]] = {}
    for event in connection.execute(sa.text("SELECT * FROM holdgate_events ORDER BY id")).mappings().all():
        state = "overridden" if event["kind"] == "override" else "promoted"
        connection.execute(update, made.setdefault((event["name"], event["version"]), {**event, "state": state}))
        if event["previous"] and event["version"] < event["previous"]:
            replaced = made[event["name"], event["previous"]]["run"]
            connection.execute(update, {**event, "state": "withdrawn", "run": replaced})
