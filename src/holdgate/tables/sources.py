"""Read a table from a file, a folder, a URI or a database."""

import io
import os
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from holdgate.config.schema import Source
from holdgate.errors import InputError, counted, listing, redact
from holdgate.tables.delimited import read_delimited
from holdgate.tables.json_rows import read_json
from holdgate.tables.locations import download_if_unseekable, filesystem, reading_faults
from holdgate.tables.parquet import is_parquet, parquet_dataset, read_parquet
from holdgate.tables.table import Table, about, release_memory
from holdgate.tables.wanted import Wanted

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
    source: Source, context: ReadContext, wanted: Wanted | Sequence[str], may_be_empty: bool = False
) -> Table:
    """`wanted` may be just the names of columns that should be there."""
    with about(origin(source, context)):
        if source.path:
            with reading_faults(location := context.locate(source.path)):
                table = _read_path(location, source, wanted if isinstance(wanted, Wanted) else Wanted(wanted))
        else:
            from holdgate.tables.query import read_query

            table = read_query(source, context.interval, context.connection_engine)
        release_memory()
        if not len(table) and not may_be_empty:
            raise InputError("the table has no rows.")
        decimal, stated = source.decimal or table.decimal, bool(source.decimal)
        return replace(table, decimal=decimal, decimal_is_stated=stated, day_first=source.day_first, raw=True)


def _read_path(location: str, source: Source, wanted: Wanted) -> Table:
    content = download_if_unseekable(location)
    if is_parquet(location):
        return read_parquet(parquet_dataset(location, content), wanted.columns, wanted.only)
    suffixes = [
        suffix.lower() for suffix in Path(location.partition("?")[0] if "://" in location else location).suffixes
    ]
    compression = _COMPRESSION.get(suffixes[-1]) if suffixes else None
    suffix = "".join(suffixes[-2:-1] if compression else suffixes[-1:])

    def opener() -> IO[bytes]:
        if "://" not in location and not compression:
            return pa.OSFile(location)
        from fsspec.compression import compr

        files, path = filesystem(location)
        if content is None and compression != "zip":
            return files.open(path, "rb", compression=compression)
        file = files.open(path, "rb") if content is None else io.BytesIO(content)
        return _only_member(zipfile.ZipFile(file)) if compression == "zip" else compr[compression](file, mode="rb")

    if suffix in _SPREADSHEETS:
        from holdgate.tables.sheets import read_sheet

        with opener() as file:
            return read_sheet(file, source.sheet, wanted)
    if suffix in (".jsonl", ".ndjson", ".json"):
        with opener() as file:
            return read_json(file)
    return read_delimited(opener, source, wanted)


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [name for name in archive.namelist() if not name.endswith(("/", ".DS_Store")) and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"the archive holds {counted(len(names), 'file')} ({listing(names, 5)}). Give it one table.")
    return archive.open(names[0])
