"""One column's values in the form that a profile describes, and the bins that they fall in."""

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.config.schema import ColumnKind
from holdgate.errors import InputError
from holdgate.metrics.labels import label_key
from holdgate.store.records.profile import ColumnProfile
from holdgate.tables.columns import apply_kinds
from holdgate.tables.table import Table

# The quantiles that a profile keeps.
POINTS = np.array([0, 0.005, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 0.995, 1])
MOST_BINS = 12
_FEWEST_OF_A_LEVEL, _MOST_LEVELS, _SPIKE = 5, 250, 0.02


def read_values(table: Table, name: str, kind: ColumnKind, exact_spelling: bool) -> np.ndarray:
    """Floats with NaN for a number or a date, and strings with None for the rest. What cannot be read is a gap."""
    numeric = kind in ("number", "date")
    try:
        column = apply_kinds(Table(table.arrow.select([table.find(name)])), {name: kind}).column(name)
    except InputError:
        return np.full(len(table), np.nan if numeric else None)
    if numeric:
        return (column.cast(pa.int64()) if kind == "date" else column).cast(pa.float64(), safe=False).to_numpy()
    codes, distinct = pd.factorize(column.to_pandas())
    return np.array([*(distinct if exact_spelling else map(label_key, distinct)), None], object)[codes]


def describe(values: np.ndarray, kind: ColumnKind) -> ColumnProfile:
    present = values[~pd.isna(values)]
    column = ColumnProfile(kind=kind, gaps=1 - len(present) / max(len(values), 1))
    if not len(present) or kind == "text":
        return column
    if kind == "category":
        counts = pd.Series(present).value_counts()[:_MOST_LEVELS]
        column.levels = (counts[counts >= _FEWEST_OF_A_LEVEL] / len(values)).to_dict()
        return column
    column.quantiles = np.quantile(present, POINTS, method="inverted_cdf").tolist()
    distinct, counts = np.unique(present, return_counts=True)
    common = counts >= max(_SPIKE * len(values), _FEWEST_OF_A_LEVEL)
    spikes = zip(distinct[common].tolist(), (counts[common] / len(values)).tolist(), strict=True)
    column.spikes = sorted(spikes, key=lambda spike: -spike[1])
    return column


def bins_of(values: np.ndarray, column: ColumnProfile) -> np.ndarray:
    """Codes below MOST_BINS. The last is for gaps, and the one before it for a category's other values."""
    if column.quantiles:
        # A common value has a bin to itself, whichever end of the range it is at.
        edges = np.unique(column.quantiles[2:-2])
        codes = np.searchsorted(edges, values)
        codes[values < edges[0]] = MOST_BINS - 2 if edges[0] in dict(column.spikes) else 0
    else:
        codes = pd.Index(list(column.levels)[: MOST_BINS - 2], dtype=object).get_indexer(values)
        codes[codes < 0] = MOST_BINS - 2
    codes[pd.isna(values)] = MOST_BINS - 1
    return codes


def class_bins(truth: np.ndarray, class_rows: list[int]) -> np.ndarray:
    """The commonest classes have a bin each, and the rest share one."""
    rank = np.argsort(np.argsort(-np.array(class_rows), kind="stable"))
    return np.minimum(np.append(rank, MOST_BINS), MOST_BINS - 1)[truth]


def differs(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    if ours.dtype.kind == "f":  # formats disagree about the last digits
        return ~np.isclose(ours, theirs, rtol=1e-6, atol=0, equal_nan=True)
    return np.asarray(ours != theirs, bool)
