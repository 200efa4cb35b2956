"""How well does each column predict the label by itself?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from holdgate.config.schema import ColumnKind
from holdgate.metrics.measurement import MIN_ROWS
from holdgate.models.features import feature_frame
from holdgate.splitting.dealing import folds
from holdgate.store.records.assessment import ColumnStrength
from holdgate.tables.table import Table

ROWS = 5_000


def strongest_columns(
    table: Table, features: Mapping[str, ColumnKind], truth: np.ndarray, units: np.ndarray
) -> list[ColumnStrength]:
    """The five best columns, each with its cross-validated balanced accuracy."""
    classes = np.flatnonzero(np.bincount(truth) >= MIN_ROWS)  # a rarer class would hide a leak behind its noise
    if len(classes) < 2:
        return []
    rows = np.concatenate([np.flatnonzero(truth == code)[: max(ROWS // len(classes), 40)] for code in classes])
    table, truth = table.take(rows), np.searchsorted(classes, truth[rows])
    fold, weight = folds(units[rows], truth, 3), 1 / np.bincount(truth)[truth] / len(classes)

    strengths = {}
    for name, kind in features.items():
        column = feature_frame(table, {name: kind}, prepared=True).iloc[:, 0]
        if column.dtype.kind == "O":
            guesses = [_by_category]
        else:  # numbers that repeat may be codes
            guesses = [_by_thresholds, *([_by_category] if column.nunique() < len(column) / 2 else [])]
        rights = [[guess(column, truth, weight, fold != held) == truth for held in range(3)] for guess in guesses]
        strengths[name] = max(float(weight[np.choose(fold, right)].sum()) for right in rights)
    return [ColumnStrength(*pair) for pair in sorted(strengths.items(), key=lambda pair: -pair[1])[:5]]


def _by_category(column: pd.Series, truth: np.ndarray, weight: np.ndarray, seen: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    # Values met once share a vote, so "any text at all" can give the label away too.
    codes[np.bincount(codes)[codes] == 1] = len(distinct)
    votes = np.zeros((len(distinct) + 1, truth.max() + 1))
    np.add.at(votes, (codes[seen], truth[seen]), weight[seen])
    votes += 1e-9 * votes[-1]
    return votes.argmax(1)[codes]


def _by_thresholds(column: pd.Series, truth: np.ndarray, weight: np.ndarray, seen: np.ndarray) -> np.ndarray:
    if not seen.any():
        return np.full(len(truth), -1)
    # Ranks, because trees work in single precision.
    values = column.rank(method="dense").to_numpy()[:, None]
    tree = DecisionTreeClassifier(max_leaf_nodes=2 * int(truth.max()) + 2, random_state=0)
    return tree.fit(np.nan_to_num(values[seen]), truth[seen], weight[seen]).predict(np.nan_to_num(values))
