"""Alembic's entry point. The caller holds the connection and its transaction."""

from alembic import context

from holdgate.store.database import SCHEMA_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=SCHEMA_TABLE)
context.run_migrations()
