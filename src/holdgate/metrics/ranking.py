"""ROC AUC and average precision, from the weight of each class at each level of score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from holdgate.metrics.counts import ratio


@dataclass(frozen=True)
class Ranking:
    """Levels ascend. Tied scores share a level, and levels with no positive in them may be left out."""

    positive: np.ndarray  # the weight of positives at each level
    under: np.ndarray  # of negatives strictly below it
    up_to: np.ndarray  # of negatives at or below it
    negatives: float

    @classmethod
    def of_levels(cls, positive: np.ndarray, negative: np.ndarray) -> "Ranking":
        running = np.zeros(len(negative) + 1)
        np.cumsum(negative, out=running[1:])
        return cls(positive, running[:-1], running[1:], running[-1])

    @cached_property
    def positives(self) -> np.float64:
        return np.float64(self.positive.sum())

    @cached_property
    def found(self) -> np.ndarray:
        """True positives with the cutoff at each level."""
        return np.cumsum(self.positive[::-1])[::-1]

    @cached_property
    def flagged(self) -> np.ndarray:
        flagged = self.negatives - self.under
        flagged += self.found
        return np.maximum(flagged, np.finfo(float).tiny, out=flagged)

    @cached_property
    def roc_auc(self) -> float:
        wins = _dot(self.positive, self.under) + _dot(self.positive, self.up_to)
        return float(np.minimum(ratio(wins / 2, self.positives * self.negatives), 1))

    @cached_property
    def average_precision(self) -> float:
        return float(np.minimum(ratio(_dot(self.positive, self.found / self.flagged), self.positives), 1))

    def levels(self) -> tuple[np.ndarray, np.ndarray]:
        """The weight of positives and of negatives at every level, with each run of left-out levels as one."""
        positive, negative = np.zeros(2 * len(self.positive) + 1), np.empty(2 * len(self.positive) + 1)
        positive[1::2] = self.positive
        negative[1::2] = self.up_to - self.under
        negative[::2] = np.append(self.under, self.negatives) - np.append(0, self.up_to)
        return positive, negative

    def auc_influence(self) -> tuple[np.ndarray, np.ndarray]:
        """How a positive and a negative at each level move it: DeLong's placements. Needs every level."""
        # In place, because on millions of levels a fresh array costs more than the arithmetic.
        beaten, beating = self.under + self.up_to, self.positive * -0.5
        beaten /= 2 * self.negatives
        beating += self.found
        beating /= self.positives
        for placement, total in [(beaten, self.positives), (beating, self.negatives)]:
            placement -= self.roc_auc
            placement /= total
        return beaten, beating

    def precision_influence(self) -> tuple[np.ndarray, np.ndarray]:
        """The same for average precision."""
        gain, pull = self.found / self.flagged, self.positive / self.flagged
        loss = pull * gain
        pull -= loss
        gain += np.cumsum(pull, out=pull)
        gain -= self.average_precision
        gain /= self.positives
        np.cumsum(loss, out=loss)
        loss /= -self.positives
        return gain, loss

    def auc_binning_error(self, mixed: np.ndarray) -> float:
        """The furthest it can be from its exact value if the `mixed` levels hold rows in any order."""
        return float(ratio(_dot(self.positive * mixed, self.up_to - self.under) / 2, self.positives * self.negatives))

    def precision_binning_error(self, mixed: np.ndarray) -> float:
        positive, negative = self.positive * mixed, self.up_to - self.under
        best = ratio(self.found, self.flagged - negative)
        worst = ratio(self.found - self.positive, self.flagged - self.positive)
        return float(ratio(_dot(positive, np.nan_to_num(best, posinf=1) - np.nan_to_num(worst)), self.positives))


def rank_quickly(is_positive: np.ndarray, scores: np.ndarray) -> Ranking:
    """Rank unweighted, non-negative scores with one plain sort.

    The bits of such floats sort as the floats do, and their unused sign bit leaves room for the label.
    """
    keys = scores.view(f"u{scores.itemsize}") << 1
    keys |= is_positive
    keys.sort()
    places = np.flatnonzero(np.bitwise_and(keys, 1, dtype=np.uint8, casting="unsafe").view(bool))
    count = len(places)
    # Each positive's key less the one before: 0 after a positive of the same score, 1 after such a negative.
    steps = keys.take(places)
    first = int(count > 0 and places[0] == 0)
    places[first:] -= 1  # in place, as fresh arrays cost as much here as the sort
    steps[first:] -= keys.take(places[first:])
    places[first:] += 1
    steps[:first] = 2
    repeats, tied = steps == 0, steps == 1
    del steps
    positive: np.ndarray = np.broadcast_to(1.0, count)
    if repeats.any():
        earlier = np.flatnonzero(~repeats)
        places, tied, positive = places[earlier], tied[earlier], np.diff(earlier, append=count).astype(float)
        up_to = np.subtract(places, earlier, dtype=float)
    else:
        up_to = np.arange(count, dtype=float)
        np.subtract(places, up_to, out=up_to)
    under = up_to
    if tied.any():
        under = up_to.copy()
        under[tied] -= places[tied] - np.searchsorted(keys, keys[places[tied] - 1])
    return Ranking(positive, under, up_to, len(keys) - count)


def rank_rows(
    is_positive: np.ndarray, scores: np.ndarray, weight: np.ndarray | None
) -> tuple[Ranking, np.ndarray, np.ndarray | slice]:
    """Rank any scores. Also returns the order of the rows, and the level of each row in that order."""
    order, tied = _sort(scores)
    weights = 1.0 if weight is None else weight.take(order)
    positive = is_positive.take(order) * weights
    negative = weights - positive
    if not tied.any():
        return Ranking.of_levels(positive, negative), order, slice(None)
    level = np.zeros(len(order), np.intp)
    np.cumsum(~tied, out=level[1:])
    return Ranking.of_levels(np.bincount(level, positive), np.bincount(level, negative)), order, level


def _sort(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ascending order, and which rows in it tie with the next.

    Sorting values is several times faster than argsort, so row numbers ride in the scores' lowest bits.
    """
    mask = (1 << len(scores).bit_length()) - 1
    packed = np.add(scores, 0.0, dtype=np.float64)  # a copy, with -0.0 as 0.0
    order = packed.view(np.int64)
    order &= ~mask
    order |= np.arange(len(scores))
    packed.sort()
    order &= mask
    ordered = scores.take(order)
    # Scores that differ only in the borrowed bits are still in row order; a stable sort mends them in one pass.
    if (ordered[1:] < ordered[:-1]).any():
        mend = np.argsort(ordered, kind="stable")
        order, ordered = order.take(mend), ordered.take(mend)
    return order, ordered[1:] == ordered[:-1]


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    # Not BLAS: its threads cost more than they save here, and make the last digit depend on the machine.
    return np.einsum("i,i", a, b)
