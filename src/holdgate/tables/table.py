"""A table as it was read, before any column is given a meaning."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from holdgate.errors import InputError, listing, suggest

GAP_MARKS = ["", "?", "-", "--", "—", ".", "na", "n/a", "<na>", "nan", "nat", "null", "none", "#n/a", "\\n"]
_WIDER = {pa.null().id: pa.string(), pa.string_view().id: pa.string(), pa.float16().id: pa.float32()}


@lru_cache(maxsize=1 << 16, typed=True)
def fold(name: object) -> str:
    """The same for 'Bill Length ', 'bill_length' and 'BILL-LENGTH'."""
    return re.sub(r"[\s_\-\ufeff]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def match_column(name: str, names: Sequence[str]) -> str | None:
    if name in names:
        return name
    alike = [each for each in names if fold(each) == fold(name)]
    if len(alike) > 1:
        raise InputError(f"{name!r} could be any of the columns {listing(alike)}. Spell it exactly.")
    return alike[0] if alike else None


def find_column(name: str, names: Sequence[str]) -> str:
    if (found := match_column(name, names)) is None:
        raise InputError(f"there is no column {name!r}. {suggest(name, names)}")
    return found


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def without_gaps(text: pa.ChunkedArray) -> pa.ChunkedArray:
    values = pc.utf8_trim_whitespace(text.drop_null())
    return values.filter(pc.invert(pc.is_in(pc.ascii_lower(values), pa.array(GAP_MARKS))))


def release_memory() -> None:
    """Arrow keeps what it frees for itself, where numpy and scikit-learn cannot reuse it."""
    pa.default_memory_pool().release_unused()


@contextmanager
def about(origin: str) -> Iterator[None]:
    """Name the file in any complaint about its contents."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error) if str(error).startswith(origin) else f"{origin}: {error}") from None


@dataclass(frozen=True)
class Table:
    arrow: pa.Table
    decimal: str | None = None  # from the config, or evident in the file
    point_is_usual: bool = True  # False between semicolons, where 1.234 is as likely to be a thousand and more
    day_first: bool | None = None
    notes: list[str] = field(default_factory=list)
    decimal_is_stated: bool = False
    declared: frozenset[str] = frozenset()  # the columns that their source gave a type
    raw: bool = False  # as a user gave it; once typed, a number has no unit and a time with no zone is in UTC

    @classmethod
    def of_arrow(cls, arrow: pa.Table) -> "Table":
        """From a source that declares its types."""
        names = unique_names(arrow.column_names)
        columns = [_opaque_as_text(column) for column in arrow.columns]
        return cls(pa.table(columns, names=names), declared=frozenset(names), raw=True)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, only: Iterable[str] | None = None) -> "Table":
        """A named index counts as columns. `only` spares converting the others, if all that it names are there."""
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        pairs = [*((name, frame.index.get_level_values(name).to_series()) for name in levels), *frame.items()]
        if only is not None and (wanted := set(map(fold, only))) <= {fold(name) for name, _ in pairs}:
            pairs = [pair for pair in pairs if fold(pair[0]) in wanted]
        return cls.of_columns(pairs)

    @classmethod
    def of_columns(cls, pairs: Sequence[tuple[object, Any]]) -> "Table":
        """From names, each with a Series or a list."""
        columns, mixed = [], set()
        for name, values in pairs:
            try:
                columns.append(pa.array(values, from_pandas=True))
            except (pa.ArrowException, OverflowError, TypeError):  # numbers and words in one column
                columns.append(_as_strings(pd.Series(values, dtype=object)))
                mixed.add(str(name).strip())
        table = cls.of_arrow(pa.table(columns, names=[str(name) for name, _ in pairs]))
        return replace(table, declared=table.declared - mixed)

    def __len__(self) -> int:
        return self.arrow.num_rows

    @property
    def names(self) -> list[str]:
        return list(self._places)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.arrow.column_names)}

    @cached_property
    def _by_fold(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self._places:
            names.setdefault(fold(name), []).append(name)
        return names

    def alike(self, name: str) -> list[str]:
        """The columns whose names differ from this one at most in case and spacing."""
        return self._by_fold.get(fold(name), [])

    def has(self, *names: str) -> bool:
        return all(name in self._places or match_column(name, self.alike(name)) for name in names)

    def find(self, name: str) -> str:
        return name if name in self._places else find_column(name, self.alike(name) or self.names)

    def stored(self, name: str) -> pa.ChunkedArray:
        """The column in whatever type it came in."""
        return self.arrow.column(self._places[self.find(name)])

    def column(self, name: str) -> pa.ChunkedArray:
        """The column in a type that can be computed with."""
        column = _opaque_as_text(self.stored(name))
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
            return pa.chunked_array([[None if v is None else str(v) for v in column.to_pylist()]], pa.string())
        return column.cast(_WIDER[column.type.id]) if column.type.id in _WIDER else column

    def series(self, name: str) -> pd.Series:
        """The column as it is, for use as labels."""
        column = self.column(name)
        if pa.types.is_integer(column.type) and column.null_count:
            column = pc.cast(column, pa.string())  # pandas would make floats of them, and round long ids
        if pa.types.is_duration(column.type):
            column = _as_strings(column.to_pandas())
        return column.to_pandas().rename(self.find(name))

    def take(self, rows: object) -> "Table":
        return replace(self, arrow=self.arrow.take(pa.array(rows, pa.int64())))

    def select(self, names: Iterable[str]) -> "Table":
        return replace(self, arrow=self.arrow.select(sorted({self._places[self.find(name)] for name in names})))

    def with_columns(self, columns: Mapping[str, object]) -> "Table":
        """These in place of the columns of the same names."""
        if not columns:
            return self
        replaced = {self.find(name): column for name, column in columns.items()}
        return replace(self, arrow=pa.table(dict(zip(self.names, self.arrow.columns, strict=True)) | replaced))


def unique_names(names: Iterable[object]) -> list[str]:
    trimmed = [str(name).strip() for name in names]
    if repeated := [name for name, times in Counter(trimmed).items() if times > 1]:
        raise InputError(f"more than one column is named {listing(repeated)}. Rename or remove the others.")
    return trimmed


def _opaque_as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """UUIDs, periods and other types that Arrow can store but not compare."""
    if pa.types.is_dictionary(column.type) and isinstance(column.type.value_type, pa.BaseExtensionType):
        parts = [_opaque_as_text(pa.chunked_array(part.dictionary)).take(part.indices) for part in column.chunks]
        return pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.string())
    if isinstance(column.type, pa.BaseExtensionType):
        from_pandas = column.type.extension_name.startswith("pandas.")
        return _as_strings(column.to_pandas() if from_pandas else pd.Series(column.to_pylist(), dtype=object))
    if pa.types.is_fixed_size_binary(column.type) or pa.types.is_large_binary(column.type):
        values = [raw and (UUID(bytes=raw) if len(raw) == 16 else raw.hex()) for raw in column.to_pylist()]
        return _as_strings(pd.Series(values, dtype=object))
    return column


def _as_strings(values: pd.Series) -> pa.ChunkedArray:
    pairs = zip(values.tolist(), values.isna().tolist(), strict=True)
    return pa.chunked_array([[None if missing else str(value) for value, missing in pairs]], pa.string())
