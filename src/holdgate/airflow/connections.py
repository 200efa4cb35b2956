"""An Airflow connection as a SQLAlchemy engine."""

from typing import Any

from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowException, AirflowNotFoundException

from holdgate.errors import ConfigError


def connection_engine(conn_id: str) -> Any:
    import sqlalchemy as sa

    try:
        connection = Connection.get(conn_id)
    except AirflowNotFoundException:
        raise ConfigError(f"Airflow has no connection {conn_id!r}. Add it, or mend data.connection.") from None
    options: Any = {"poolclass": sa.NullPool}
    if connection.conn_type == "sqlite":  # it needs no provider
        return sa.create_engine(sa.URL.create("sqlite", database=connection.host or connection.schema), **options)
    hook = _sql_hook(connection)
    if connection.conn_type == "postgres":  # its URL leaves out the extras, sslmode among them
        extras = connection.extra_dejson
        options["connect_args"] = {key: extras[key] for key in extras.keys() - hook.ignored_extra_options}
    return hook.get_sqlalchemy_engine(options)


def _sql_hook(connection: Any) -> Any:
    about = f"data.connection: the connection {connection.conn_id!r} is of type {connection.conn_type!r}"
    try:
        hook = connection.get_hook()
    except (AirflowException, ImportError):
        raise ConfigError(f"{about}, and Airflow has no provider for that. Install it on the workers.") from None
    if connection.conn_type == "databricks":  # whose default hook runs jobs
        from airflow.providers.databricks.hooks.databricks_sql import DatabricksSqlHook

        return DatabricksSqlHook(connection.conn_id)
    if not hasattr(hook, "get_sqlalchemy_engine"):
        raise ConfigError(f"{about}, which has no SQLAlchemy engine. Name a SQL database, or use data.url_env.")
    return hook
