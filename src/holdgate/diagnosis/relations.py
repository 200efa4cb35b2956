"""How two binned columns go together, and how much of that is left in other rows."""

import math
from typing import NamedTuple

import numpy as np

from holdgate.diagnosis.values import MOST_BINS


class Retention(NamedTuple):
    """1 if the relation is as it was, 0 if the columns are now independent, and below 0 if it is reversed."""

    share: float
    se: float

    @property
    def gone(self) -> bool:
        return self.share < 0.3 and self.share + 3.5 * self.se < 1

    @property
    def intact(self) -> bool:
        return self.share >= 0.3 and self.share > 3 * self.se

    @property
    def altered(self) -> bool:
        return abs(self.share - 1) - 2.5 * self.se > 0.35


def crosstab(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.bincount(first * MOST_BINS + second, minlength=MOST_BINS**2).reshape(MOST_BINS, -1)


def strength(counts: np.ndarray, even_columns: bool = False) -> float:
    """The mean square contingency, less what chance alone would give. `even_columns` weighs rare classes up."""
    counts = counts[counts.any(1)][:, counts.any(0)]
    if min(counts.shape) < 2:
        return 0.0
    observed = _contingency(counts)
    by_chance = (counts.shape[0] - 1) * (counts.shape[1] - 1) / counts.sum()
    # Two and a half standard deviations, so that noise is seldom taken for a relation.
    if observed < by_chance + 2.5 * math.sqrt(2 * by_chance / counts.sum()):
        return 0.0
    return (_contingency(counts / counts.sum(0)) if even_columns else observed) * (1 - by_chance / observed)


def retention(before: np.ndarray, now: np.ndarray) -> Retention:
    """The earlier table is first fitted to today's margins, so a shift in either column alone changes nothing."""
    rows, real = now.sum(), strength(before)
    if not rows or not real:
        return Retention(math.nan, math.inf)
    independent = _independent(now / rows)
    expected = _raked(before + 0.5 * _independent(before / before.sum()) * np.count_nonzero(before), now / rows)
    pattern = np.divide(expected - independent, independent, where=independent > 0, out=np.zeros(now.shape))
    # Part of the earlier pattern was noise, which no other rows will repeat.
    signal = float((pattern * (expected - independent)).sum())
    if signal < 1e-9:
        return Retention(math.nan, math.inf)
    reliable = real / _contingency(before)
    share = float((pattern * (now / rows - independent)).sum()) / signal / reliable
    return Retention(share, math.sqrt(1 / (rows * signal) + share**2 / (before.sum() * real)) / reliable)


def _independent(shares: np.ndarray) -> np.ndarray:
    return np.outer(shares.sum(1), shares.sum(0))


def _contingency(counts: np.ndarray) -> float:
    shares = counts / counts.sum()
    independent = _independent(shares)
    return float(((shares - independent)[independent > 0] ** 2 / independent[independent > 0]).sum())


def _raked(table: np.ndarray, like: np.ndarray) -> np.ndarray:
    table = table + 1e-9
    for _ in range(25):
        table *= (like.sum(1) / np.maximum(table.sum(1), 1e-300))[:, None]
        table *= like.sum(0) / np.maximum(table.sum(0), 1e-300)
    return table
