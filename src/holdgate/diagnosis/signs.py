"""Signs of breakage in one column's values. None needs labels, and none is raised by mere drift."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from holdgate.diagnosis.pricing import Imitation
from holdgate.diagnosis.values import POINTS
from holdgate.metrics.labels import label_key
from holdgate.store.records.profile import ColumnProfile

FEWEST_ROWS = 20
_TYPICAL = slice(2, -2)  # the quantiles from an eighth to seven eighths


@dataclass(frozen=True)
class Sign:
    kind: str
    share: float  # of the rows that were looked at
    words: str  # they follow the column's name, and quote no value from the data
    imitate: Imitation


def find_sign(values: np.ndarray, column: ColumnProfile, sampled: int) -> Sign | None:
    """`sampled` is the number of rows behind the profile."""
    if len(values) < FEWEST_ROWS:
        return None
    tests = {"number": _FOR_NUMBERS, "date": [_gaps], "category": _FOR_CATEGORIES, "text": [_gaps]}[column.kind]
    return next(filter(None, (test(values, column, sampled) for test in tests)), None)


def beyond_noise(share: float, rows: int, earlier: float, earlier_rows: int, z: float = 3.5) -> bool:
    """On the arcsine scale, where a share's variance does not depend on its size."""
    gap = abs(math.asin(math.sqrt(min(share, 1))) - math.asin(math.sqrt(min(max(earlier, 0), 1))))
    return 2 * gap > z * math.sqrt(1 / max(rows, 1) + 1 / max(earlier_rows, 1))


def replaced_by(strays: Sequence[Any], share: float) -> Imitation:
    def imitate(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        hit = rng.random(len(values)) < share
        values[hit] = rng.choice(np.array(strays, values.dtype), hit.sum())
        return values

    return imitate


def _risen(share: float, earlier: float) -> float:
    """The share of the other rows that must have been taken over."""
    return (share - earlier) / max(1 - earlier, 1e-9)


def _gaps(values: np.ndarray, column: ColumnProfile, sampled: int) -> Sign | None:
    share = float(pd.isna(values).mean())
    if _risen(share, column.gaps) < 0.15 or not beyond_noise(share, len(values), column.gaps, sampled):
        return None
    return Sign("gaps", share, "is empty or unreadable", replaced_by([None], _risen(share, column.gaps)))


def _one_value(values: np.ndarray, column: ColumnProfile, sampled: int) -> Sign | None:
    if not len(counts := pd.Series(values).value_counts()):
        return None
    value, share = counts.index[0], counts.iloc[0] / len(values)
    usual: dict[Any, float] = dict(column.spikes) or column.levels
    earlier, is_zero = usual.get(value, 0.0), isinstance(value, float) and value == 0
    # Where a few values are the norm, any one of them may well take over most of the rows for a while.
    continuous = column.kind == "number" and sum(usual.values()) < 0.5
    enough = 0.15 if continuous or (column.kind == "number" and not earlier) else 0.5 if is_zero else 0.95
    if column.moves_with_time and not (is_zero and not earlier):
        return None
    if _risen(share, earlier) < enough or not beyond_noise(share, len(values), earlier, sampled):
        return None
    return Sign(
        "one value", share, "is zero" if is_zero else "holds one value", replaced_by([value], _risen(share, earlier))
    )


def _another_unit(values: np.ndarray, column: ColumnProfile, sampled: int) -> Sign | None:
    """Every typical value has grown, or shrunk, by much the same factor."""
    before, present = np.array(column.quantiles), values[~np.isnan(values)]
    if not len(before) or len(present) < FEWEST_ROWS:
        return None
    now = np.quantile(present, POINTS, method="inverted_cdf")
    if column.moves_with_time:  # only a leap clean out of its range can be told from its own movement
        small, large = sorted([np.abs(before[1:-1]), np.abs(now[1:-1])], key=np.max)
        factors = now[[5]] / before[[5]] if 0 < 5 * small.max() < large.min() and now[5] * before[5] > 0 else now[:0]
        least = 9.0
    else:
        # Around zero a ratio says nothing.
        far_from_zero = np.abs(before[_TYPICAL]) > 0.25 * np.abs(before[_TYPICAL]).max()
        factors = now[_TYPICAL][far_from_zero] / before[_TYPICAL][far_from_zero]
        least = 1.55 + 5 / math.sqrt(min(len(present), sampled))
    if not len(factors) or factors.min() <= 0:
        return None
    factor = float(np.median(factors))
    # The larger the factor, the less its exact size matters.
    if max(factor, 1 / factor) < least or np.ptp(np.log(factors)) > 0.5 * abs(math.log(factor)):
        return None
    size = f"{_round(factor)} times" if factor > 1 else f"1/{_round(1 / factor)} of"
    return Sign("unit", 1.0, f"is about {size} its usual size", lambda sound, rng: sound * factor)


def _out_of_range(values: np.ndarray, column: ColumnProfile, sampled: int) -> Sign | None:
    present = values[~np.isnan(values)]
    if column.moves_with_time or not column.quantiles or len(present) < FEWEST_ROWS:
        return None
    lowest, low, *_, high, highest = column.quantiles
    if not low <= np.median(present) <= high:
        strays = present
    else:
        reach = max(high - low, 1e-12)
        strays = present[(present < lowest - reach) | (present > highest + reach)]
        # A part of the rows in a smaller unit crowds in below the usual values instead.
        strays = strays if len(strays) or lowest <= 0 else present[present < lowest / 3]
    share = len(strays) / len(values)
    if share < 0.03 or not beyond_noise(share, len(values), 0, sampled):
        return None
    return Sign("range", share, "is far outside its usual range", replaced_by(strays.tolist(), share))


def _respelt(values: np.ndarray, column: ColumnProfile, sampled: int) -> Sign | None:
    """New values have come. A few that only join the old ones are the world growing."""
    if column.moves_with_time or not column.levels:
        return None
    shares = pd.Series(values).value_counts() / len(values)
    unseen = shares[~shares.index.isin(list(column.levels))]
    earlier = 1 - column.gaps - sum(column.levels.values())
    if not beyond_noise(unseen.sum(), len(values), earlier, sampled) or (rise := unseen.sum() - earlier) < 0.02:
        return None
    left = {level: shares.get(level, 0) / share for level, share in column.levels.items()}
    replaced = {level: 1 - part for level, part in left.items() if part < 0.6}
    if sum(column.levels[level] * part for level, part in replaced.items()) < rise / 2:
        if rise < 0.25:
            return None
        replaced = dict.fromkeys(column.levels, rise)

    def imitate(sound: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        codes, distinct = pd.factorize(sound)
        chance = np.array([*(replaced.get(each, replaced.get(label_key(each), 0)) for each in distinct), 0])[codes]
        return np.where(rng.random(len(sound)) < chance, unseen.index[0], sound)

    return Sign("respelt", float(unseen.sum()), "has values that it never had before", imitate)


def _round(factor: float) -> str:
    return f"{factor:.2g}" if factor < 9.5 else f"{float(f'{factor:.2g}' if factor < 80 else f'{factor:.1g}'):,.0f}"


_FOR_NUMBERS = [_gaps, _one_value, _another_unit, _out_of_range]
_FOR_CATEGORIES = [_gaps, _respelt, _one_value]
