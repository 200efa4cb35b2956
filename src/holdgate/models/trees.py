"""Scores of scikit-learn's tree ensembles, straight from their trees."""

from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils._openmp_helpers import _openmp_effective_n_threads


class Boosting:
    """A HistGradientBoostingClassifier, given its categories as the numbers that its trees know."""

    def __init__(self, estimator: Any) -> None:
        self._rounds, self._loss = estimator._predictors, estimator._loss
        self._baseline = estimator._baseline_prediction.reshape(1, -1)
        self._known = estimator._bin_mapper.make_known_categories_bitsets()

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        if len(matrix) == 1:
            leaves = self._nodes.leaf_values(matrix[0]).reshape(len(self._rounds), -1)
            # Added in the order that a batch's are, so that the last digits agree too.
            return self._loss.predict_proba(np.concatenate([self._baseline, leaves]).cumsum(0)[-1:])
        threads = _openmp_effective_n_threads() if len(matrix) > 100 else 1
        matrix, totals = np.ascontiguousarray(matrix), np.repeat(self._baseline.T, len(matrix), axis=1)
        for trees in self._rounds:
            for total, tree in zip(totals, trees, strict=True):
                total += tree.predict(matrix, *self._known, threads)
        return self._loss.predict_proba(totals.T)

    @cached_property
    def _nodes(self) -> "_Nodes":
        return _Nodes([tree for trees in self._rounds for tree in trees])


class _Nodes:
    """Every tree's nodes in one list, so that a row goes down all the trees at once."""

    def __init__(self, trees: list[Any]) -> None:
        nodes = np.frombuffer(b"".join(tree.nodes.tobytes() for tree in trees), trees[0].nodes.dtype)
        sizes, sets = np.array([(len(tree.nodes), len(tree.raw_left_cat_bitsets)) for tree in trees]).T
        self._roots, self._depth = np.cumsum(sizes) - sizes, int(nodes["depth"].max())
        self._value, self._threshold = nodes["value"].copy(), nodes["num_threshold"].copy()
        self._feature, self._gap_goes_left = nodes["feature_idx"].copy(), nodes["missing_go_to_left"].astype(bool)
        self._right, self._left = (
            np.where(nodes["is_leaf"], np.arange(len(nodes)), nodes[side] + np.repeat(self._roots, sizes))
            for side in ("right", "left")
        )
        self._by_category = np.flatnonzero(nodes["is_categorical"] & ~nodes["is_leaf"])
        self._set = (nodes["bitset_idx"] + np.repeat(np.cumsum(sets) - sets, sizes))[self._by_category]
        self._sets = np.concatenate([tree.raw_left_cat_bitsets for tree in trees])

    def leaf_values(self, row: np.ndarray) -> np.ndarray:
        values = row.take(self._feature)
        goes_left, is_gap = values <= self._threshold, np.isnan(values)
        if len(self._by_category):
            codes = np.where(is_gap, 0, values)[self._by_category].astype(np.intp)
            goes_left[self._by_category] = self._sets[self._set, codes // 32] >> codes % 32 & 1
        following, at = np.where(np.where(is_gap, self._gap_goes_left, goes_left), self._left, self._right), self._roots
        for _ in range(self._depth):
            at = following.take(at)
        return self._value.take(at)


class Forest:
    """A random forest, or extra trees."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator
        self._trees = [(tree.tree_, tree.tree_.value[:, 0]) for tree in estimator.estimators_]

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        if self._estimator.n_jobs not in (None, 1) and len(matrix) > 1000:
            return self._estimator.predict_proba(matrix)
        matrix = np.ascontiguousarray(matrix, np.float32)
        total = np.zeros((len(matrix), self._estimator.n_classes_))
        for tree, shares in self._trees:
            total += shares.take(tree.apply(matrix), axis=0)
        return total / len(self._trees)
