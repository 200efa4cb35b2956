"""Losses of probabilities. With two classes, only the positive class's are given."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING

from holdgate.metrics.metric import LossMetric

if TYPE_CHECKING:
    from numpy import ndarray

EPSILON = sys.float_info.epsilon


def _log_loss(truth: ndarray, scores: dict[int, ndarray]) -> ndarray:
    import numpy as np

    if len(scores) == 1:
        [(code, p)] = scores.items()
        given = np.abs(np.subtract(truth != code, p, dtype=float))
    else:
        given = np.asarray(sum(p * (truth == code) for code, p in scores.items()), float)
    np.log(np.clip(given, EPSILON, 1 - EPSILON, out=given), out=given)
    return np.negative(given, out=given)


def _brier(truth: ndarray, scores: dict[int, ndarray]) -> ndarray:
    import numpy as np

    return np.asarray(sum(np.subtract(p, truth == code, dtype=float) ** 2 for code, p in scores.items()))


METRICS = [
    LossMetric(
        "log_loss",
        "mean of −ln(probability of the true class)",
        row_loss=_log_loss,
        bad_row=3.0,
        high=-math.log(EPSILON),
    ),
    LossMetric("brier", "mean of (probability − truth)²", row_loss=_brier, bad_row=0.7, high=2.0, high_if_binary=1.0),
]
