"""Deal rows to training and hold-out, leaving known rows where they are."""

import numpy as np
import pandas as pd

from holdgate.splitting.identity import mix

# Ordered so that the larger wins: moving a row into training is always safe, and moving it out never is.
UNKNOWN, HOLDOUT, TRAIN = 0, 1, 2


def look_up(ids: np.ndarray, known_ids: np.ndarray, known_sides: np.ndarray) -> np.ndarray:
    sides = np.full(len(ids), UNKNOWN, np.int8)
    for side in (HOLDOUT, TRAIN):
        sides[pd.Index(ids).isin(known_ids[known_sides == side])] = side
    return sides


def holdout_quota(truth: np.ndarray, share: float) -> np.ndarray:
    """Rows per class, by largest remainder, so that the total is right too. Every class keeps a training row."""
    rows = np.bincount(truth)
    quota = np.floor(rows * share + 1e-9).astype(int)
    spare = round(len(truth) * share) - quota.sum()
    quota[np.argsort(quota - rows * share, kind="stable")[:spare]] += 1
    return np.minimum(quota, np.maximum(rows - 1, 0))


def deal(units: np.ndarray, truth: np.ndarray, known: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Which rows are held out. Rows with the same unit hash (copies, or a group) stay together."""
    # Numbering the units by a seeded hash shuffles them in a way that ignores the order of the rows.
    _, unit = np.unique(mix(units + mix(np.array([seed + 1], np.uint64))), return_inverse=True)
    side = np.zeros(unit.max() + 1, np.int8)
    np.maximum.at(side, unit, known)
    quota = holdout_quota(truth, share)
    for code in np.argsort(np.bincount(truth), kind="stable"):  # the rarest class has first pick
        sizes = np.bincount(unit[truth == code], minlength=len(side))
        free = np.flatnonzero((side == UNKNOWN) & (sizes > 0))
        side[free] = TRAIN
        side[_fill(free, sizes, quota[code] - sizes[side == HOLDOUT].sum())] = HOLDOUT
    return side[unit] == HOLDOUT


def _fill(free: np.ndarray, sizes: np.ndarray, room: int) -> np.ndarray:
    """Take units in order, passing over those that no longer fit."""
    taken = [free[:0]]
    while len(fitting := free[sizes[free] <= room]):
        taken.append(fitting[np.cumsum(sizes[fitting]) <= room])
        free, room = np.setdiff1d(free, taken[-1], assume_unique=True), room - sizes[taken[-1]].sum()
    if len(free) > 1 and sizes[free].min() < 2 * room:  # overshooting comes closer than stopping short
        taken.append(free[[sizes[free].argmin()]])
    return np.concatenate(taken)


def deal_by_time(times: np.ndarray, known: np.ndarray, share: float) -> np.ndarray:
    """Hold out the newest rows, cutting between two moments. A row that ever trained stays in training."""
    moments, rows = np.unique(times, return_counts=True)
    from_each = np.cumsum(rows[::-1])[::-1]
    if len(moments) < 2:
        return np.zeros(len(times), bool)
    start = moments[1 + np.abs(from_each[1:] - share * len(times)).argmin()]
    return (times >= start) & (known != TRAIN)


def folds(units: np.ndarray, truth: np.ndarray, count: int) -> np.ndarray:
    """A fold for each row: stratified, with units kept together."""
    _, first, unit = np.unique(mix(units), return_index=True, return_inverse=True)
    fold = np.empty(len(first), np.intp)
    fold[np.argsort(truth[first], kind="stable")] = np.arange(len(first)) % count
    return fold[unit]
