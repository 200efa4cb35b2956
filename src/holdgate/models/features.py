"""The frame that a model is given. Training and serving both get it from here."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from holdgate.config.schema import ColumnKind
from holdgate.metrics.labels import label_key
from holdgate.tables.columns import apply_kinds, refuse_unreadable
from holdgate.tables.table import GAP_MARKS, Table


def feature_frame(table: Table, features: Mapping[str, ColumnKind], prepared: bool) -> pd.DataFrame:
    """`prepared` readies it for holdgate's own pipelines: one spelling per category, and dates as numbers."""
    typed = apply_kinds(table, features)
    refuse_unreadable(table, typed, features)
    columns = {}
    for name, kind in features.items():
        column = typed.series(name)
        if kind == "number":
            columns[name] = column.astype(float)
        elif not prepared:
            columns[name] = column
        elif kind == "date":
            columns[f"{name} (day)"] = (column - pd.Timestamp(0).as_unit("us")) / pd.Timedelta(days=1)
            columns[f"{name} (month)"] = column.dt.month.astype(float)
            columns[f"{name} (weekday)"] = column.dt.day_of_week.astype(float)
        else:
            columns[name] = _one_spelling(column)
    return pd.DataFrame(columns)


def _one_spelling(column: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(column)
    keys = ["" if key in GAP_MARKS else key for key in map(label_key, distinct)]
    return pd.Series(np.array([*keys, ""], object)[codes], dtype=object)
