"""Confidence bounds.

A metric's uncertainty is carried as a number of *trials*: the size of the plain binomial sample that would be
as uncertain. For a rate that is its denominator. One pair of formulas then serves every metric at every level,
stays inside the metric's range, and never has zero width.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from holdgate.metrics.counts import ratio
from holdgate.metrics.metric import Metric

Z95 = float(special.ndtri(0.975))


@dataclass
class Estimate:
    """One metric on one class, with an entry per slice. Fields stay None where they were not computed."""

    value: np.ndarray
    trials: np.ndarray | None = None
    se: np.ndarray | None = None
    spread: np.ndarray | None = None  # the standard error, widened for small samples
    error: np.ndarray | None = None  # the most that binning the scores can have moved the value
    champion: np.ndarray | None = None
    change_se: np.ndarray | None = None
    change_spread: np.ndarray | None = None
    change_error: np.ndarray | None = None


def equivalent_trials(metric: Metric, centre: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return ratio((centre - metric.low) * (metric.high - centre), variance)


def wilson(metric: Metric, value: Any, trials: Any) -> tuple[Any, Any]:
    """The two-sided 95% interval."""
    share, pull = _share(metric, value), ratio(Z95**2, trials)
    with np.errstate(invalid="ignore"):
        middle = (share + pull / 2) / (1 + pull)
        half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low, high = np.where(share == 0, 0, middle - half), np.where(share == 1, 1, middle + half)
    return np.minimum(_unshare(metric, low), value), np.maximum(_unshare(metric, high), value)


def exact_bounds(metric: Metric, value: float, trials: float, alpha: float) -> tuple[float, float]:
    """Clopper-Pearson bounds, each one-sided with error rate `alpha`."""
    hits = _share(metric, value) * trials
    low = special.betaincinv(hits, trials - hits + 1, alpha) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, trials - hits, 1 - alpha) if hits < trials else 1.0
    return float(_unshare(metric, low)), float(_unshare(metric, high))


def normal_bounds(value: float, spread: float, alpha: float) -> tuple[float, float]:
    reach = _z(alpha) * spread
    return value - reach, value + reach


@lru_cache(maxsize=64)
def _z(alpha: float) -> float:
    return float(-special.ndtri(alpha))


def _share(metric: Metric, value: Any) -> Any:
    return np.clip((value - metric.low) / (metric.high - metric.low), 0, 1)


def _unshare(metric: Metric, share: Any) -> Any:
    return metric.low + share * (metric.high - metric.low)
