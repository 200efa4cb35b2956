"""Decide what each column is, and read it as that."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from holdgate.config.schema import ColumnKind
from holdgate.errors import InputError, counted, listing
from holdgate.tables.categories import read_text
from holdgate.tables.dates import date_share, read_dates
from holdgate.tables.numbers import number_share, read_numbers
from holdgate.tables.reading import ColumnReading
from holdgate.tables.table import Table, is_text, without_gaps
from holdgate.tables.units import holds_durations

FEW_VALUES = 20
MAX_STRAY_SHARE = 0.05
_NAMED_LIKE_AN_ID = re.compile(
    r"(?i:(^|[\W_])(id|key|index|row|rowid|no|nr|number|uuid)$|^id[\W_]|^unnamed)|[a-z]I[Dd]$"
)


def infer_kind(table: Table, name: str, is_slice: bool = False) -> ColumnKind:
    """'text' covers identifiers and free text: whatever has nearly a value per row."""
    column = table.column(name)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return "date"
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return "text" if _is_serial_number(table, name) else "number"
    if holds_durations(column):
        return "number"
    if not is_text(column):
        return "category"
    values = without_gaps(column)
    sample = values.take(np.arange(0, len(values), 1 + len(values) // 20_000))
    kind: ColumnKind | None = None
    if number_share(sample) >= 1 - MAX_STRAY_SHARE or (len(sample) > 4 and _all_but_one_are_numbers(sample)):
        kind = "text" if _is_serial_number(table, name) else "number"
    elif date_share(sample) >= 1 - MAX_STRAY_SHARE:
        kind = "date"
    is_declared = table.find(name) in table.declared
    if kind and not (is_slice or is_declared):
        return kind
    distinct = pc.unique(values)
    as_text: ColumnKind = "text" if len(distinct) > max(FEW_VALUES, len(values) / 2) else "category"
    if kind == "date":
        return as_text if is_slice and date_share(distinct) < 1 else kind
    if kind == "number" and (is_slice or as_text == "category"):
        return as_text if _are_codes(distinct) or (is_declared and len(distinct) <= FEW_VALUES) else kind
    return kind or as_text


def apply_kinds(
    table: Table, kinds: Mapping[str, ColumnKind], trained: Mapping[str, ColumnReading] | None = None
) -> Table:
    """The table with these columns typed, and a note of the values that became gaps."""
    columns, notes, day_first = {}, list(table.notes), table.day_first
    for feature, kind in kinds.items():
        name, raw, reading = table.find(feature), table.column(feature), (trained or {}).get(feature)
        if kind == "number" and raw.type == pa.float64() and pc.all(pc.is_finite(raw)).as_py():
            continue
        if kind == "number":
            numbers = read_numbers(table, name, reading)
            finite = np.isfinite(numbers)
            typed = pa.array(numbers, mask=None if finite.all() else ~finite)
        elif kind == "date":
            typed, found, _ = read_dates(table, name, reading)
            day_first = day_first if found is None else found
        else:
            columns[name] = read_text(table, name)
            continue
        if lost := typed.null_count - raw.null_count:
            marks = pc.unique(raw.filter(pc.and_(typed.is_null(), raw.is_valid()))).to_pylist()
            notes.append(f"Column {name!r}: {counted(lost, 'value')} treated as gaps ({listing(marks, 5)}).")
        columns[name] = typed
    return replace(table.with_columns(columns), notes=notes, day_first=day_first, raw=False)


def type_where_possible(table: Table, kinds: Mapping[str, ColumnKind | None]) -> Table:
    """A kind that is not given is inferred. A column that cannot be read as its kind stays as it is."""
    columns = {}
    for name, kind in kinds.items():
        with suppress(InputError):
            columns[name] = apply_kinds(table.select([name]), {name: kind or infer_kind(table, name)}).column(name)
    return table.with_columns(columns)


def strays_in(raw: Table, typed: Table, name: str) -> pa.ChunkedArray:
    """The values that became gaps, but for the usual marks of one."""
    before, after = raw.column(name), typed.column(name)
    if after.null_count == before.null_count:
        return pa.chunked_array([], pa.string())
    return without_gaps(before.filter(after.is_null()).cast(pa.string()))


def refuse_lost_slices(raw: Table, typed: Table, names: Sequence[str]) -> None:
    for name in names:
        if len(strays := strays_in(raw, typed, name)):
            raise InputError(
                f"column {name!r} is a slice, and reading it as a number or a date would make gaps of "
                f"{listing(strays.unique(), 5)}. Train with data.types: {{{name}: category}}, or mend those values."
            )


def _are_codes(distinct: pa.Array) -> bool:
    """Whether reading them as numbers would lose something: 2A, 01, or 3.10 beside 3.9."""
    if number_share(distinct) < 1 or pc.any(pc.match_substring_regex(distinct, r"^0\d")).as_py():
        return True
    fractions = pc.extract_regex(distinct, r"^\d+\.(?P<digits>\d+)$").drop_null().field(0)
    padded = pc.any(pc.match_substring_regex(fractions, r"[1-9]0+$")).as_py()
    return bool(padded) and len(pc.unique(pc.utf8_length(fractions))) > 1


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
