"""Scores from any estimator with scikit-learn's interface."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from holdgate.store.records.card import ScoreKind


def score_kind(estimator: Any) -> ScoreKind:
    if hasattr(estimator, "predict_proba"):
        return "probability"
    return "margin" if hasattr(estimator, "decision_function") else "none"


def raw_scores(estimator: Any, rows: pd.DataFrame | np.ndarray) -> np.ndarray:
    """A column per class of the estimator."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X (does not have valid|has) feature names|Found unknown categories")
        if (kind := score_kind(estimator)) == "probability":
            return np.asarray(estimator.predict_proba(rows), float)
        if kind == "none":
            return np.ravel(estimator.predict(rows))[:, None] == np.asarray(estimator.classes_)
        margin = np.asarray(estimator.decision_function(rows), float)
        return np.column_stack([-margin, margin]) if margin.ndim == 1 else margin
