"""What a model is given. Training and serving both get it from here."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.config.schema import ColumnKind
from holdgate.metrics.labels import Coded, label_key, value_key
from holdgate.tables.categories import as_text, read_categories, read_text
from holdgate.tables.conforming import conform
from holdgate.tables.reading import SEVERAL_ZONES, TableReading
from holdgate.tables.table import GAP_MARKS, Table
from holdgate.tables.zones import to_local

Feature: TypeAlias = np.ndarray | Coded | pa.ChunkedArray  # numbers, categories, or dates and free text


def feature_frame(
    table: Table, features: Mapping[str, ColumnKind], prepared: bool, reading: TableReading | None = None
) -> pd.DataFrame:
    """`prepared` readies it for holdgate's own pipelines: one spelling per category, and dates as numbers."""
    reading = reading or TableReading()
    columns = read_features(conform(table.select(features), features, reading), features, reading)
    return as_frame(prepare_features(columns, reading) if prepared else columns, prepared)


def read_features(typed: Table, features: Mapping[str, ColumnKind], reading: TableReading) -> dict[str, Feature]:
    """From a table that has been conformed."""
    columns: dict[str, Feature] = {}
    for name, kind in features.items():
        if kind == "number":
            columns[name] = typed.column(name).to_numpy().astype(float, copy=False)
        elif kind == "category":
            columns[name] = read_categories(typed, name, reading.of(name).values)
        else:
            columns[name] = typed.column(name) if kind == "date" else pa.chunked_array(read_text(typed, name))
    return columns


def prepare_features(columns: Mapping[str, Feature], reading: TableReading) -> dict[str, Feature]:
    prepared: dict[str, Feature] = {}
    for name, column in columns.items():
        if isinstance(column, np.ndarray):
            prepared[name] = column
        elif isinstance(column, pa.ChunkedArray) and pa.types.is_timestamp(column.type):
            prepared |= _date_parts(name, column, reading.of(name).zone)
        else:
            coded = column if isinstance(column, Coded) else read_categories(Table(pa.table({"text": column})), "text")
            prepared[name] = Coded(coded.codes, [category_key(value, reading) for value in coded.names])
    return prepared


def category_key(value: str, reading: TableReading) -> str:
    if not reading.merges_categories:
        return label_key(value)
    return "" if (key := value_key(value)) in GAP_MARKS else key


def as_frame(columns: Mapping[str, Feature], prepared: bool) -> pd.DataFrame:
    def series(column: Feature) -> pd.Series:
        if isinstance(column, np.ndarray):
            return pd.Series(column, copy=False)
        if not isinstance(column, Coded):
            return column.to_pandas()
        if prepared:
            return pd.Series(np.array(column.names, object)[column.codes], dtype=object)
        return as_text(column).to_pandas()

    return pd.DataFrame({name: series(column) for name, column in columns.items()})


def _date_parts(name: str, column: pa.ChunkedArray, zone: str | None) -> dict[str, Feature]:
    """The month and the weekday are those on the clock that the column was kept by."""
    moments = column.to_numpy()
    clock = moments if zone in (None, SEVERAL_ZONES) else to_local(column, str(zone)).to_numpy()
    gap = np.where(np.isnat(moments), np.nan, 0.0)
    return {
        f"{name} (day)": (moments - np.datetime64(0, "us")) / np.timedelta64(1, "D"),
        f"{name} (month)": clock.astype("datetime64[M]").view(np.int64) % 12 + 1 + gap,
        f"{name} (weekday)": (clock.astype("datetime64[D]").view(np.int64) + 3) % 7 + gap,
    }
