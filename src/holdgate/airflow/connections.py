"""An Airflow connection as a SQLAlchemy engine."""

from typing import Any

from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowNotFoundException

from holdgate.errors import InputError


def connection_engine(conn_id: str) -> Any:
    import sqlalchemy as sa

    return sa.create_engine(_url(conn_id), poolclass=sa.NullPool)


def _url(conn_id: str) -> Any:
    import sqlalchemy as sa

    try:
        connection = Connection.get(conn_id)
    except AirflowNotFoundException:
        raise InputError(f"Airflow has no connection {conn_id!r}. Add it, or mend data.connection.") from None
    if connection.conn_type == "sqlite":
        return sa.URL.create("sqlite", database=connection.host or connection.schema)
    if connection.conn_type != "postgres":
        return connection.get_hook().sqlalchemy_url  # the database's own provider knows its dialect
    options = {
        key: str(value) for key, value in connection.extra_dejson.items() if key.startswith("ssl") or key == "options"
    }
    address = connection.login, connection.password, connection.host, connection.port, connection.schema
    return sa.URL.create("postgresql+psycopg", *address, query=options)
