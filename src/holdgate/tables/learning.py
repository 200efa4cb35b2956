"""Note how each feature was written in training. `conforming.py` holds later tables to it."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from holdgate.config.schema import ColumnKind
from holdgate.tables.categories import MAX_KEPT, values_in
from holdgate.tables.columns import strays_in
from holdgate.tables.dates import read_dates
from holdgate.tables.numbers import marks_in
from holdgate.tables.reading import ColumnReading, TableReading
from holdgate.tables.table import Table
from holdgate.tables.units import units_in


def learn_reading(raw: Table, typed: Table, features: Mapping[str, ColumnKind]) -> TableReading:
    columns = {name: _column_reading(raw, typed, name, kind) for name, kind in features.items()}
    return TableReading(decimal=typed.decimal, day_first=typed.day_first, columns=columns)


def _column_reading(raw: Table, typed: Table, name: str, kind: ColumnKind) -> ColumnReading:
    reading = ColumnReading(exact_name=len(raw.alike(name)) > 1)
    if kind == "category":
        reading.values = values_in(typed, name)
    if kind in ("number", "date"):
        reading.strays = sorted(strays_in(raw, typed, name).unique().to_pylist())[:MAX_KEPT]
    if kind == "date":
        _, day_first, reading.zone = read_dates(raw, name)
        reading.day_first = typed.day_first if day_first is None else day_first
    if kind == "number":
        numbers, written = typed.column(name), raw.column(name)
        units = sorted(units_in(written.filter(numbers.is_valid()) if numbers.null_count else written, []))
        reading.units = units if any(units) else []
        reading.decimal, reading.thousands = marks_in(raw, name)
        reading.boolean = all(map(_only_0_and_1, (numbers[:1000], numbers)))
    return reading


def _only_0_and_1(numbers: pa.ChunkedArray) -> bool:
    return pc.all(pc.or_(pc.equal(numbers, 0), pc.equal(numbers, 1)), min_count=0).as_py()
