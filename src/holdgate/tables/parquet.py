"""Parquet files and folders."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa

from holdgate.errors import InputError
from holdgate.tables.locations import filesystem, is_web
from holdgate.tables.table import Table, find_column, fold

INT96_UNIT = "us"  # in nanoseconds, the default, 9999-12-31 wraps round to 1816
_TABLE_FORMATS = {
    "a Delta Lake": "_delta_log",
    "a Hudi": ".hoodie",
    "an Iceberg": "metadata/*.metadata.json*",
}


def is_parquet(location: str) -> bool:
    if location.partition("?")[0].lower().endswith((".parquet", ".pq", ".parq")):
        return True
    if "://" not in location:
        return Path(location).is_dir()
    files, path = filesystem(location)
    return not is_web(location) and files.isdir(path)


def parquet_dataset(location: str, content: bytes | None = None) -> Any:
    """A PyArrow dataset. `content` is the file, if it has been fetched already."""
    import pyarrow.dataset

    parquet = pyarrow.dataset.ParquetFileFormat(coerce_int96_timestamp_unit=INT96_UNIT)
    files, path = filesystem(location)
    refuse_table_formats(location)
    try:
        if content is not None:
            part = parquet.make_fragment(pa.py_buffer(content))
            return pyarrow.dataset.FileSystemDataset([part], part.physical_schema, parquet)
        remote = files if "://" in location else None
        dataset = pyarrow.dataset.dataset(path, format=parquet, partitioning="hive", filesystem=remote)
        # By default the first file speaks for all, and columns that only later files have would vanish.
        schemas = [dataset.schema, *(part.physical_schema for part in dataset.get_fragments())]
        return dataset.replace_schema(pa.unify_schemas(schemas, promote_options="permissive"))
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise InputError(f"cannot be read as Parquet: {error}") from None


def read_parquet(dataset: Any, expected: Sequence[str], only_expected: bool) -> Table:
    stored = [name for name in dataset.schema.names if not name.startswith("__index_level_")]
    index = _counting_index(dataset, set(map(fold, stored)))
    names = [*stored, *index]
    chosen = list(dict.fromkeys(find_column(name, names) for name in expected)) if only_expected else names
    arrow = dataset.to_table([name for name in chosen if name not in index]).replace_schema_metadata()
    for name, values in index.items():
        arrow = arrow.append_column(name, pa.array(values))
    return Table.of_arrow(arrow)


def refuse_table_formats(location: str) -> None:
    """Their folders keep the files that were deleted or replaced, and only their logs say which."""
    files, path = filesystem(location)
    if is_web(location) or not files.isdir(path):
        return
    # The folder may be a part of such a table, or hold one.
    above = [PurePosixPath(path)]
    while "=" in above[-1].name or above[-1].name == "data":
        above.append(above[-1].parent)
    below = [PurePosixPath(name) for name in files.find(path, withdirs=True)]
    for kind, marker in _TABLE_FORMATS.items():
        if any(name.match(marker) for name in below) or any(_has(files, each / marker) for each in above[1:]):
            raise InputError(
                f"this is {kind} table, whose folder also holds rows that were deleted or replaced. "
                "Read it with data.query, or export its current rows as plain Parquet."
            )


def _has(files: Any, pattern: PurePosixPath) -> bool:
    with suppress(PermissionError):  # access may have been given to the folder below alone
        return bool(files.glob(str(pattern)))
    return False


def _counting_index(dataset: Any, taken: set[str]) -> dict[str, np.ndarray]:
    """pandas keeps an index of evenly spaced numbers in each file's metadata, not as a column."""
    ranges: dict[str, list[np.ndarray]] = {}
    for part in dataset.get_fragments():
        for index in (part.physical_schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(index, dict) and index["name"] is not None and fold(index["name"]) not in taken:
                ranges.setdefault(str(index["name"]), []).append(
                    np.arange(index["start"], index["stop"], index["step"])
                )
    whole = {name: np.concatenate(parts) for name, parts in ranges.items()}
    return {name: values for name, values in whole.items() if len(values) == dataset.count_rows()}
