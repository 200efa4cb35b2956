"""The registry's tables, and a connection to them at the current schema."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from holdgate.errors import HoldgateError, InputError, describe
from holdgate.store.folder import home
from holdgate.store.privacy import create_private

HEAD = "0002"
SCHEMA_TABLE = "holdgate_schema"
_MIGRATION_LOCK = 0x686F6C64

metadata = sa.MetaData()
models = sa.Table(
    "holdgate_models",
    metadata,
    sa.Column("name", sa.String(100), primary_key=True),
    sa.Column("champion", sa.Integer),
)
versions = sa.Table(
    "holdgate_versions",
    metadata,
    sa.Column("name", sa.String(100), primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("run", sa.String(40), nullable=False, unique=True),
    sa.Column("previous", sa.Integer),
    sa.Column("seal", sa.String(64), nullable=False),
    sa.Column("fingerprint", sa.String(64), nullable=False),
    sa.Column("recipe", sa.String(64), nullable=False),
)
events = sa.Table(
    "holdgate_events",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.String(100), nullable=False, index=True),
    sa.Column("at", sa.String(32), nullable=False),
    sa.Column("kind", sa.String(20), nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("previous", sa.Integer),
    sa.Column("run", sa.String(40)),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("reason", sa.Text),
    sa.Column("request", sa.Text),
)
outbox = sa.Table(
    "holdgate_outbox",
    metadata,
    sa.Column("event", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("name", sa.String(100), nullable=False),
    sa.Column("holder", sa.Text),
    sa.Column("held_until", sa.String(32)),
    sa.Column("arrived", sa.Boolean, nullable=False),
)
runs = sa.Table(
    "holdgate_runs",
    metadata,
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
    sa.Column("state", sa.String(20)),
    sa.Column("actor", sa.Text),
    sa.Column("note", sa.Text),
    sa.Column("since", sa.String(32)),
)
alerts = sa.Table(
    "holdgate_alerts",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.String(100), nullable=False, index=True),
    sa.Column("at", sa.String(32), nullable=False),
    sa.Column("topic", sa.String(300), nullable=False),
    sa.Column("target", sa.String(100), nullable=False),
    sa.Column("state", sa.String(40), nullable=False),
    sa.Column("delivered", sa.Boolean, nullable=False),
    sa.Column("alert", sa.JSON),
)


def now(later: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) + later).isoformat(timespec="microseconds")


def _require_supported(backend: str) -> None:
    if backend not in ("sqlite", "postgresql"):
        raise InputError(f"HOLDGATE_REGISTRY_URL names {backend}, which is not supported. Use PostgreSQL or SQLite.")


class Database:
    def __init__(self) -> None:
        url = os.environ.get("HOLDGATE_REGISTRY_URL") or sa.URL.create("sqlite", database=str(home() / "registry.db"))
        try:
            url = sa.make_url(url)
            _require_supported(url.get_backend_name())
            self._is_sqlite = url.get_backend_name() == "sqlite"
            # SQLite's driver must leave BEGIN to us, or it would not cover reads and schema changes.
            options = {"timeout": 60, "isolation_level": None} if self._is_sqlite else {"connect_timeout": 10}
            self._engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)
        except InputError:
            raise
        except (sa.exc.ArgumentError, ValueError, ImportError):
            raise InputError(
                "HOLDGATE_REGISTRY_URL is not a SQLAlchemy URL with an installed driver. "
                "For PostgreSQL: pip install 'holdgate[postgres]'."
            ) from None
        if self._is_sqlite and url.database:
            with suppress(FileExistsError):
                create_private(Path(url.database)).close()
        self._migrate()

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                if self._is_sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
        except sa.exc.DBAPIError as error:
            where = self._engine.url.set(query={}).render_as_string(hide_password=True)
            cause = " ".join(describe(error.orig or error).split())
            raise HoldgateError(f"the registry at {where} failed ({cause}). Mend that, then retry.") from None

    @contextmanager
    def locking(self, name: str) -> Iterator[sa.Connection]:
        """A transaction during which no other can change this model."""
        with self.transaction() as connection:
            dialect: Any = sqlite if self._is_sqlite else postgresql
            connection.execute(dialect.insert(models).values(name=name).on_conflict_do_nothing())
            connection.execute(sa.select(models).where(models.c.name == name).with_for_update())
            yield connection

    def rows(self, query: Any) -> list[sa.RowMapping]:
        with self.transaction(write=False) as connection:
            return list(connection.execute(query).mappings())

    def _migrate(self) -> None:
        with self.transaction(write=False) as connection:
            stamped = sa.inspect(connection).has_table(SCHEMA_TABLE)
            revision = connection.scalar(sa.text(f"SELECT version_num FROM {SCHEMA_TABLE}")) if stamped else None
        if revision == HEAD:
            return
        if revision and revision > HEAD:
            raise HoldgateError(f"the registry was written by a newer holdgate (schema {revision}). Upgrade holdgate.")
        from alembic import command, config

        with self.transaction() as connection:
            if not self._is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "holdgate.store:migrations")
            command.upgrade(settings, HEAD)
