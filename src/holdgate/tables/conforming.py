"""Read a model's columns as training read them, or refuse with the column and the cause."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from holdgate.config.schema import ColumnKind
from holdgate.errors import InputError, listing
from holdgate.tables.columns import apply_kinds, strays_in
from holdgate.tables.dates import date_share
from holdgate.tables.numbers import number_share
from holdgate.tables.reading import ColumnReading, TableReading
from holdgate.tables.table import Table, fold, is_text, without_gaps
from holdgate.tables.units import refuse_other_units

FEW_ROWS = 5  # too few to say what a column mostly holds


def conform(table: Table, kinds: Mapping[str, ColumnKind], reading: TableReading) -> Table:
    """The table with its numbers and dates typed. Categories are respelt as they are read."""
    _refuse_twins(table, kinds, reading)
    measures = {name: kind for name, kind in kinds.items() if kind in ("number", "date")}
    trained = {name: kind for name, kind in measures.items() if name in reading.columns}
    for name, kind in trained.items():
        if kind == "number" and (table.raw or is_text(table.column(name))):
            refuse_other_units(table.column(name), name, reading.columns[name])

    typed = apply_kinds(table, trained, reading.columns)
    if others := {name: kind for name, kind in measures.items() if name not in trained}:
        typed = apply_kinds(reading_defaults(typed, reading), others)
    for name, kind in measures.items():
        if len(strays := strays_in(table, typed, name)):
            _refuse_another_kind(table.column(name), strays, name, kind, reading.of(name))
    return typed


def reading_defaults(table: Table, reading: TableReading) -> Table:
    """For columns that have no reading of their own: what a new file leaves in doubt is as it was in training."""
    day_first = reading.day_first if table.day_first is None else table.day_first
    return replace(table, decimal=table.decimal or reading.decimal, day_first=day_first)


def _refuse_twins(table: Table, kinds: Mapping[str, ColumnKind], reading: TableReading) -> None:
    """A name in another case will do, unless training had a column of each."""
    if not (respelt := [name for name in kinds if table.find(name) != name]):
        return
    alike = Counter(map(fold, kinds))
    for name in respelt:
        if alike[fold(name)] > 1 or reading.of(name).exact_name:
            raise InputError(
                f"there is no column {name!r}. {table.find(name)!r} cannot stand in for it, as training had several "
                "columns by that name but for case or spacing. Spell it exactly."
            )


def _refuse_another_kind(
    column: pa.ChunkedArray, strays: pa.ChunkedArray, name: str, kind: ColumnKind, trained: ColumnReading
) -> None:
    """A stray word is a gap, alone or in a batch. A column that has turned into something else is refused."""
    strays = strays.filter(pc.invert(pc.is_in(strays, pa.array(trained.strays, pa.string()))))
    if kind == "number" and not is_text(column):  # infinite
        return
    values = len(without_gaps(column)) if is_text(column) else len(column) - column.null_count
    is_other_kind = (number_share if kind == "date" else date_share)(strays) > 0.5 and len(strays) > values / 2
    if is_other_kind or len(strays) > max(FEW_ROWS, values / 2):
        fix = "Write them as dates, such as 2024-01-31" if kind == "date" else "Write them as numbers"
        raise InputError(
            f"column {name!r} held {kind}s in training, but here holds {listing(strays.unique(), 3)}. {fix}."
        )
