"""The result of a SQL query."""

import os
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from holdgate.config.schema import Source
from holdgate.errors import HoldgateError, InputError, describe, redact
from holdgate.tables.table import Table

# SQLite's names, and the standard's states for a lost connection, a deadlock, no resources, a lock and a shutdown.
_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "08", "40", "53", "55P03", "57")


def read_query(source: Source, interval: Mapping[str, datetime], engine_of: Callable[[str], Any] | None) -> Table:
    connect = engine_of if source.connection else None
    url = os.environ.get(source.url_env or "", "")
    if not (connect or url):
        raise InputError(
            f"set the environment variable {source.url_env} to the database's SQLAlchemy URL."
            if source.url_env
            else "data.connection works under Airflow only. Add data.url_env to run elsewhere."
        )
    query = sa.text(source.query or "")
    used = query.compile().params
    if unknown := [name for name in used if name not in interval]:
        raise InputError(f"this run has no value for :{unknown[0]}. It has :{', :'.join(interval)}.")
    moments = [sa.bindparam(name, interval[name], sa.DateTime(timezone=True)) for name in used]
    try:
        engine = connect(str(source.connection)) if connect else sa.create_engine(url, poolclass=sa.NullPool)
        connection = engine.connect()
    except HoldgateError:
        raise
    except (sa.exc.ArgumentError, ValueError, ImportError) as error:
        cause = f": {error}" if isinstance(error, ImportError) else ""
        raise InputError(f"the database URL is not a SQLAlchemy URL with an installed driver{cause}.") from None
    except sa.exc.DBAPIError as error:
        raise HoldgateError(f"data.query: cannot reach the database: {describe(error.orig or error)}") from None
    with connection:  # never committed
        try:
            result = connection.execute(query.bindparams(*moments))
            names, rows = list(result.keys()), result.fetchall()
            return Table.of_columns([(name, [row[place] for row in rows]) for place, name in enumerate(names)])
        except sa.exc.SQLAlchemyError as error:
            kind = HoldgateError if _may_pass(error) else InputError
            raise kind(f"the query failed: {redact(str(getattr(error, 'orig', error)))}") from None


def _may_pass(error: Exception) -> bool:
    driver = getattr(error, "orig", None)
    codes = [str(getattr(driver, name, "")) for name in ("sqlite_errorname", "sqlstate", "pgcode")]
    return getattr(error, "connection_invalidated", False) or any(code.startswith(_PASSING) for code in codes)
