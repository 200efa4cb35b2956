"""Columns of a batch that tell the model little, as they are mostly gaps or values that it never met."""

from collections.abc import Mapping

import numpy as np

from holdgate.errors import listing
from holdgate.metrics.labels import Coded, label_key
from holdgate.models.features import Feature
from holdgate.tables.conforming import FEW_ROWS
from holdgate.tables.reading import TableReading
from holdgate.tables.table import GAP_MARKS

ReliedOn = Mapping[str, float]  # the columns that a model relies on, each with its share of gaps in training


def unfamiliar_columns(columns: Mapping[str, Feature], reading: TableReading, relied_on: ReliedOn | None) -> list[str]:
    """A sentence for each. If it is not known which columns the model relies on, it may be any."""
    notes = []
    for name, column in columns.items():
        if relied_on is not None and name not in relied_on:
            continue
        rows, gaps, unseen, examples = _count(column, reading.of(name).values)
        if rows < FEW_ROWS or (relied_on and relied_on[name] > 0.4):  # gaps are no surprise
            gaps = 0
        if gaps + unseen > rows / 2:
            new = f"values not seen in training ({listing(examples, 3)})"
            what = "gaps" if not unseen else f"gaps or {new}" if gaps else new
            notes.append(f"Column {name!r} holds {what} in {gaps + unseen:,} of {rows:,} rows, and the model uses it.")
    return notes


def _count(column: Feature, known: list[str] | None) -> tuple[int, int, int, list[str]]:
    """Rows, gaps, rows with unseen values, and those values."""
    if isinstance(column, np.ndarray):
        return len(column), int(np.count_nonzero(np.isnan(column))), 0, []
    if not isinstance(column, Coded):
        return len(column), column.null_count, 0, []
    rows, met = np.bincount(column.codes, minlength=len(column.names)), set(known or column.names)
    # A mark such as None is a category if training had it beside real gaps.
    is_gap = np.array([not name or ("" not in met and label_key(name) in GAP_MARKS) for name in column.names], bool)
    is_new = np.array([name not in met for name in column.names], bool) & ~is_gap
    examples = [name for name, new in zip(column.names, is_new, strict=True) if new]
    return len(column.codes), int(rows[is_gap].sum()), int(rows[is_new].sum()), examples
