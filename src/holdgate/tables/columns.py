"""Decide what each column is, and read it as that."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from holdgate.config.schema import ColumnKind
from holdgate.errors import InputError, counted, listing
from holdgate.metrics.labels import factorize, spelling
from holdgate.tables.dates import date_share, read_dates
from holdgate.tables.numbers import number_share, read_numbers
from holdgate.tables.table import GAP_MARKS, Table, is_text

MAX_STRAY_SHARE = 0.05
_NAMED_LIKE_AN_ID = re.compile(
    r"(?i:(^|[\W_])(id|key|index|row|rowid|no|nr|number|uuid)$|^id[\W_]|^unnamed)|[a-z]I[Dd]$"
)


def infer_kind(table: Table, name: str) -> ColumnKind:
    """'text' covers identifiers and free text: whatever has nearly a value per row."""
    column = table.column(name)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return "date"
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return "text" if _is_serial_number(table, name) else "number"
    if not is_text(column):
        return "category"
    values = _without_gaps(column)
    sample = values.take(np.arange(0, len(values), 1 + len(values) // 20_000))
    if number_share(sample) >= 1 - MAX_STRAY_SHARE or (len(sample) > 4 and _all_but_one_are_numbers(sample)):
        return "text" if _is_serial_number(table, name) else "number"
    if date_share(sample) >= 1 - MAX_STRAY_SHARE:
        return "date"
    return "text" if pc.count_distinct(values).as_py() > max(20, len(values) / 2) else "category"


def apply_kinds(table: Table, kinds: Mapping[str, ColumnKind]) -> Table:
    """The table with these columns typed, and a note of the values that became gaps."""
    columns, notes = dict(zip(table.names, table.arrow.columns, strict=True)), list(table.notes)
    day_first = table.day_first
    for name, kind in kinds.items():
        name, raw = table.find(name), table.column(name)
        if kind == "number" and raw.type == pa.float64() and pc.all(pc.is_finite(raw)).as_py():
            continue
        if kind == "number":
            numbers = read_numbers(table, name)
            finite = np.isfinite(numbers)
            typed = pa.array(numbers, mask=None if finite.all() else ~finite)
        elif kind == "date":
            dates, found = read_dates(table, name)
            typed, day_first = pa.array(dates), day_first if found is None else found
        else:
            columns[name] = _as_text(table, name)
            continue
        if lost := typed.null_count - raw.null_count:
            marks = pc.unique(raw.filter(pc.and_(typed.is_null(), raw.is_valid()))).to_pylist()
            notes.append(f"Column {name!r}: {counted(lost, 'value')} treated as gaps ({listing(marks, 5)}).")
        columns[name] = typed
    return replace(table, arrow=pa.table(columns), notes=notes, day_first=day_first)


def refuse_unreadable(raw: Table, typed: Table, kinds: Mapping[str, ColumnKind]) -> None:
    """A model must not quietly score a column that has turned into something else."""
    for name, kind in kinds.items():
        if kind in ("number", "date") and is_text(column := raw.column(name)):
            strays = _without_gaps(column.filter(typed.column(name).is_null()))
            if len(strays) > max(1, len(_without_gaps(column))) / 2:
                raise InputError(
                    f"column {name!r} held {kind}s in training, but here holds {listing(pc.unique(strays), 3)}."
                )


def is_constant(table: Table, name: str) -> bool:
    """One value or none, a gap counting as a value. The first rows usually settle it."""
    column = table.column(name)
    return all(part.null_count == len(part) or len(part.unique()) == 1 for part in (column[:1000], column))


def _without_gaps(column: pa.ChunkedArray) -> pa.ChunkedArray:
    values = pc.utf8_trim_whitespace(column.drop_null())
    return values.filter(pc.invert(pc.is_in(pc.ascii_lower(values), pa.array(GAP_MARKS))))


def _all_but_one_are_numbers(values: pa.ChunkedArray) -> bool:
    return round((1 - number_share(values)) * len(values)) == 1


def _is_serial_number(table: Table, name: str) -> bool:
    column = table.column(name)
    if len(column) <= 20 or (pa.types.is_floating(column.type) and (column[:1000].to_numpy() % 1).any()):
        return False
    numbers = read_numbers(table, name)
    if not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    span = np.ptp(numbers) + 1
    if span < len(numbers) / 2:
        return False
    distinct = len(pd.unique(numbers))
    if _NAMED_LIKE_AN_ID.search(name):
        return distinct > len(numbers) / 2
    return distinct == len(numbers) and bool(span <= 1.5 * distinct or numbers.min() >= 1e14)


def _as_text(table: Table, name: str) -> pa.Array:
    column = table.column(name)
    if is_text(column):
        text = pc.utf8_trim_whitespace(column)
        return pc.if_else(pc.equal(text, ""), None, text)
    if pa.types.is_integer(column.type):
        return column.cast(pa.string())
    codes, distinct = factorize(table.series(name))
    return pa.array([spelling(value) for value in distinct], pa.string()).take(pa.array(codes, mask=codes < 0))
