"""Scores that come as one list per row: Spark's vectors, and lists of probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from holdgate.errors import InputError, listing
from holdgate.metrics.classes import encode_labels
from holdgate.metrics.labels import in_order, label_key
from holdgate.tables.table import Table, is_text


def holds_vectors(column: pa.ChunkedArray) -> bool:
    if is_text(column):
        return bool(pc.all(pc.match_substring_regex(column[:100], r"(?s)^\s*\[.*\]\s*$")).as_py())
    return pa.types.is_nested(column.type)


def read_vectors(table: Table, name: str, label: str, known_classes: Sequence[str]) -> pd.Series | dict[str, pd.Series]:
    """A column of scores for each class; or just the one, from lists of one."""
    column, name = table.stored(name), table.find(name)
    is_spark = pa.types.is_struct(column.type)
    try:
        lists = _of_spark(column) if is_spark else _of_text(column) if is_text(column) else column
        widths = pc.unique(pc.list_value_length(lists)).drop_null().to_pylist()
        values = pc.list_flatten(lists).cast(pa.float64()).to_numpy()
    except (pa.ArrowException, KeyError):
        raise InputError(
            f"column {name!r} holds neither numbers nor lists of numbers. Name a column of scores."
        ) from None
    if len(widths) > 1 or widths == [0]:
        raise InputError(f"column {name!r} holds lists of {listing(widths)} scores. Give each a score for every class.")
    matrix = np.full((len(lists), max(widths, default=1)), np.nan)
    matrix[lists.is_valid().to_numpy()] = values.reshape(-1, matrix.shape[1])
    columns = [pd.Series(scores, name=name) for scores in matrix.T]
    if len(columns) == 1:
        return columns[0]
    found = [*known_classes, *encode_labels(table.series(label), known_classes).names]
    return dict(zip(_classes(name, found, len(columns), is_spark), columns, strict=True))


def _classes(name: str, found: Sequence[str], width: int, is_spark: bool) -> list[str]:
    """A class number is a place in the list. Other classes are in scikit-learn's order, which is not Spark's."""
    classes, numbers = {label_key(label): label for label in found}, list(map(str, range(width)))
    if classes.keys() <= set(numbers):
        return numbers
    if is_spark or len(classes) != width:
        raise InputError(
            f"column {name!r} holds vectors of {width} scores, and nothing says which of the labels "
            f"{listing(classes.values())} each is for. Give the labels as places in the vector, from 0, "
            "or give one CLASS=COLUMN for each class."
        )
    are_numbers = pd.to_numeric(pd.Series(list(classes)), errors="coerce").notna().all()
    return (in_order if are_numbers else sorted)(classes.values())


def _of_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.split_pattern_regex(pc.utf8_trim(column, "[] \t\r\n"), r"[\s,]+")


def _of_spark(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Its type is 1 for a dense vector, and 0 for a sparse one."""
    if pc.all(pc.equal(pc.struct_field(column, "type"), 1)).as_py():
        return pc.struct_field(column, "values")
    return pa.chunked_array([[vector and _dense(vector) for vector in column.to_pylist()]], pa.list_(pa.float64()))


def _dense(vector: Any) -> list[float]:
    if vector["type"] == 1:
        return vector["values"]
    stored = dict(zip(vector["indices"], vector["values"], strict=True))
    return [stored.get(place, 0.0) for place in range(vector["size"])]
