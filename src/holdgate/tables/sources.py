"""Read a table from a file, a folder, a URI or a database."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from holdgate.config.schema import Source
from holdgate.errors import HoldgateError, InputError, counted, describe, listing, redact
from holdgate.tables.delimited import read_delimited
from holdgate.tables.table import Table, about, find_column, release_memory, unique_names

_COMPRESSION = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip", ".zst": "zstd"}
_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class ReadContext:
    """What the caller knows and the config cannot."""

    folder: Path = Path()
    interval_start: datetime | None = None
    interval_end: datetime = field(default_factory=lambda: datetime.now(UTC))
    connection_engine: Callable[[str], Any] | None = None  # from the id of an Airflow connection

    @property
    def interval(self) -> dict[str, datetime]:
        start = {"data_interval_start": self.interval_start} if self.interval_start else {}
        return start | {"data_interval_end": self.interval_end}

    def locate(self, path: str) -> str:
        if "{{" in path:
            path = self._fill_in(path)
        return path if "://" in path else os.path.normpath(self.folder / Path(path).expanduser())

    def _fill_in(self, path: str) -> str:
        from jinja2 import StrictUndefined, TemplateError
        from jinja2.sandbox import SandboxedEnvironment

        day = self.interval_start or self.interval_end
        values = self.interval | {"ds": f"{day:%Y-%m-%d}", "ds_nodash": f"{day:%Y%m%d}"}
        try:
            return SandboxedEnvironment(undefined=StrictUndefined).from_string(path).render(values)
        except TemplateError as error:
            raise InputError(f"cannot fill in {redact(path)}: {error}. This run has {', '.join(values)}.") from None


def origin(source: Source, context: ReadContext) -> str:
    """What to call the source in messages."""
    return redact(context.locate(source.path)) if source.path else "data.query"


def read_table(
    source: Source,
    context: ReadContext,
    expected: Sequence[str],
    only_expected: bool = False,
    may_be_empty: bool = False,
) -> Table:
    """`expected` names columns that should be there; they single out the header and the separator."""
    with about(origin(source, context)):
        if source.path:
            table = _read_path(context.locate(source.path), source, expected, only_expected)
        else:
            table = _read_query(source, context)
        release_memory()
        if not len(table) and not may_be_empty:
            raise InputError("the table has no rows.")
        return replace(table, decimal=source.decimal or table.decimal, day_first=source.day_first)


def filesystem(location: str) -> tuple[Any, str]:
    import fsspec

    if "://" not in location:
        return fsspec.filesystem("file"), str(Path(location).absolute())
    try:
        return fsspec.core.url_to_fs(location)
    except (ImportError, ValueError) as error:
        raise InputError(f"this kind of URI cannot be opened: {error}") from None


def parquet_dataset(location: str) -> Any:
    """The location as a PyArrow dataset, or None if it is not Parquet."""
    named = location.partition("?")[0].lower().endswith((".parquet", ".pq", ".parq"))
    if not named and "://" not in location and not Path(location).is_dir():
        return None
    files, path = filesystem(location)
    if not named and (location.startswith("http") or not files.isdir(path)):
        return None
    import pyarrow.dataset

    options = {"format": "parquet", "partitioning": "hive", "filesystem": files if "://" in location else None}
    try:
        dataset = pyarrow.dataset.dataset(path, **options)
        # By default the first file speaks for all, and columns that only later files have would vanish.
        schemas = [dataset.schema, *(part.physical_schema for part in dataset.get_fragments())]
        return dataset.replace_schema(pa.unify_schemas(schemas, promote_options="permissive"))
    except FileNotFoundError:
        raise InputError("there is no such file or folder.") from None
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise InputError(f"cannot be read as Parquet: {error}") from None


def _read_path(location: str, source: Source, expected: Sequence[str], only_expected: bool) -> Table:
    suffixes = [
        suffix.lower() for suffix in Path(location.partition("?")[0] if "://" in location else location).suffixes
    ]
    compression = _COMPRESSION.get(suffixes[-1]) if suffixes else None
    suffix = "".join(suffixes[-2:-1] if compression else suffixes[-1:])

    def opener() -> IO[bytes]:
        if "://" not in location and not compression:
            return pa.OSFile(location)
        files, path = filesystem(location)
        if compression == "zip":
            return _only_member(zipfile.ZipFile(files.open(path, "rb")))
        return files.open(path, "rb", compression=compression)

    try:
        if (dataset := parquet_dataset(location)) is not None:
            names = [name for name in dataset.schema.names if not name.startswith("__index_level_")]
            chosen = list(dict.fromkeys(find_column(name, names) for name in expected)) if only_expected else names
            arrow = dataset.to_table(chosen).replace_schema_metadata()
            return Table(arrow.rename_columns(unique_names(chosen)))
        if suffix in _SPREADSHEETS:
            from holdgate.tables.sheets import read_sheet

            with opener() as file:
                return read_sheet(file, source.sheet, expected)
        if suffix in (".jsonl", ".ndjson", ".json"):
            with opener() as file:
                return _read_json_lines(file)
        return read_delimited(opener, source, expected, only_expected)
    except FileNotFoundError:
        raise InputError("there is no such file or folder.") from None
    except HoldgateError:
        raise
    except Exception as error:
        # A local file that will not open or unpack is bad input; a remote one may answer on the next try.
        is_input = "://" not in location or isinstance(error, ValueError | EOFError | zlib.error)
        if is_input and not isinstance(error, MemoryError):
            raise InputError(f"cannot be read: {describe(error)}") from None
        raise HoldgateError(f"{redact(location)} cannot be read: {describe(error)}") from None


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [name for name in archive.namelist() if not name.endswith(("/", ".DS_Store")) and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"the archive holds {counted(len(names), 'file')} ({listing(names, 5)}). Give it one table.")
    return archive.open(names[0])


def _read_json_lines(file: IO[bytes]) -> Table:
    records = []
    for number, line in enumerate(file.read().splitlines(), 1):
        if line.strip():
            try:
                records.append({**json.loads(line)})
            except (ValueError, TypeError):
                raise InputError(f"line {number:,} is not a JSON object. Give one object per line, in UTF-8.") from None
    return Table.of_frame(pd.DataFrame(records, dtype=object))


def _read_query(source: Source, context: ReadContext) -> Table:
    import sqlalchemy as sa

    connect = context.connection_engine if source.connection else None
    url = os.environ.get(source.url_env or "", "")
    if not (connect or url):
        raise InputError(
            f"set the environment variable {source.url_env} to the database's SQLAlchemy URL."
            if source.url_env
            else "data.connection works under Airflow only. Add data.url_env to run elsewhere."
        )
    query = sa.text(source.query or "")
    used = query.compile().params
    if unknown := [name for name in used if name not in context.interval]:
        raise InputError(f"this run has no value for :{unknown[0]}. It has :{', :'.join(context.interval)}.")
    moments = [sa.bindparam(name, context.interval[name], sa.DateTime(timezone=True)) for name in used]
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
            names = list(result.keys())
            return Table.of_frame(pd.DataFrame(result.fetchall(), columns=names, dtype=object))
        except sa.exc.SQLAlchemyError as error:
            kind = HoldgateError if getattr(error, "connection_invalidated", False) else InputError
            raise kind(f"the query failed: {redact(str(getattr(error, 'orig', error)))}") from None
