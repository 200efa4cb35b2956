"""Boosting grows a tree per class and round, and skops spends a millisecond on each. So they are stored joined."""

import copy
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import Pipeline

_PACKED = "holdgate_packed_trees"


def pack_trees(estimator: Any) -> Any:
    """A copy to store. A model of two classes has few trees, and stays as scikit-learn made it."""
    if type(estimator) is Pipeline:
        *before, (name, last) = estimator.steps
        estimator = copy.copy(estimator)
        estimator.steps = [*before, (name, pack_trees(last))]
    elif type(estimator) is HistGradientBoostingClassifier and getattr(estimator, "n_trees_per_iteration_", 1) > 1:
        estimator = copy.copy(estimator)
        trees = [tree for each_round in vars(estimator).pop("_predictors") for tree in each_round]
        arrays = {name: [vars(tree)[name] for tree in trees] for name in vars(trees[0])}
        joined = {name: (np.concatenate(parts), np.cumsum(list(map(len, parts)))) for name, parts in arrays.items()}
        setattr(estimator, _PACKED, (trees[0], joined))
    return estimator


def unpack_trees(estimator: Any) -> Any:
    if type(estimator) is Pipeline:
        unpack_trees(estimator.steps[-1][1])
    elif type(estimator) is HistGradientBoostingClassifier and hasattr(estimator, _PACKED):
        first, joined = vars(estimator).pop(_PACKED)
        arrays = [np.split(whole, ends[:-1]) for whole, ends in joined.values()]
        trees = [type(first)(**dict(zip(joined, parts, strict=True))) for parts in zip(*arrays, strict=True)]
        classes = estimator.n_trees_per_iteration_
        estimator._predictors = [trees[start : start + classes] for start in range(0, len(trees), classes)]
    return estimator
