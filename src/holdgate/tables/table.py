"""A table as it was read, before any column is given a meaning."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from holdgate.errors import InputError, listing, suggest

GAP_MARKS = ["", "?", "-", "--", "—", ".", "na", "n/a", "<na>", "nan", "nat", "null", "none", "#n/a", "\\n"]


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

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "Table":
        columns = [_from_pandas(column) for _, column in frame.items()]
        return cls(pa.table(columns, names=unique_names(frame.columns)))

    def __len__(self) -> int:
        return self.arrow.num_rows

    @property
    def names(self) -> list[str]:
        return self.arrow.column_names

    def has(self, *names: str) -> bool:
        return all(match_column(name, self.names) for name in names)

    def find(self, name: str) -> str:
        return find_column(name, self.names)

    def column(self, name: str) -> pa.ChunkedArray:
        column = self.arrow.column(self.find(name))
        if pa.types.is_dictionary(column.type):
            return column.cast(column.type.value_type)
        if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
            return pa.chunked_array([[None if v is None else str(v) for v in column.to_pylist()]], pa.string())
        return column.cast(pa.string()) if column.type in (pa.null(), pa.string_view()) else column

    def series(self, name: str) -> pd.Series:
        """The column as it is, for use as labels."""
        column = self.column(name)
        if pa.types.is_integer(column.type) and column.null_count:
            column = pc.cast(column, pa.string())  # pandas would make floats of them, and round long ids
        return column.to_pandas().rename(self.find(name))

    def take(self, rows: object) -> "Table":
        return replace(self, arrow=self.arrow.take(pa.array(rows, pa.int64())))


def unique_names(names: Iterable[object]) -> list[str]:
    trimmed = [str(name).strip() for name in names]
    if repeated := pd.Index(trimmed)[pd.Index(trimmed).duplicated()].unique().tolist():
        raise InputError(f"more than one column is named {listing(repeated)}. Rename or remove the others.")
    return trimmed


def _from_pandas(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype) and isinstance(column.cat.categories, pd.IntervalIndex):
        column = column.cat.rename_categories(str)
    try:
        return pa.array(column)
    except (pa.ArrowException, OverflowError):  # numbers and words in one column
        return pa.array(column.astype("str"))
