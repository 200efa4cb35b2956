"""Read a ranking or a loss, with its uncertainty, off one slice of scored rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from holdgate.metrics.metric import LossMetric, RankingMetric, ScoreMetric
from holdgate.metrics.ranking import Ranking, rank_quickly, rank_rows
from holdgate.metrics.sampling import Sample


@dataclass(frozen=True)
class Reading:
    """One model's value of one metric on one slice."""

    value: float
    variance: float = np.nan
    bad_row_shift: float = np.nan  # how far one more bad row would move it
    error: float = 0.0
    influence: np.ndarray | None = None  # per row of the sample, where the rows are at hand
    sample: Sample | None = None

    def settled(self) -> "Reading":
        """With the variance that the rows' influence gives."""
        if self.influence is None or self.sample is None:
            return self
        return replace(self, variance=self.sample.variance(self.influence)[0])


class ScoredSlice(Protocol):
    """A slice's scores: rows in memory, or bins merged from partitions."""

    @property
    def class_weight(self) -> np.ndarray: ...

    def rankings(self, model: int, code: int, metrics: Sequence[RankingMetric]) -> list[Reading]: ...

    def loss(self, model: int, metric: LossMetric) -> Reading: ...


@dataclass(frozen=True)
class ScoredRows:
    classes: int
    truth: np.ndarray
    scores: list[dict[int, np.ndarray]]  # per model
    weight: np.ndarray | None
    group: np.ndarray | None
    intervals: bool

    @cached_property
    def class_weight(self) -> np.ndarray:
        return np.bincount(self.truth, self.weight, self.classes)

    @cached_property
    def _sample(self) -> Sample:
        ones = np.broadcast_to(1.0, len(self.truth))
        weight, square = (ones, ones) if self.weight is None else (self.weight, self.weight**2)
        return Sample(1, np.broadcast_to(0, len(self.truth)), weight, square, self.group)

    def rankings(self, model: int, code: int, metrics: Sequence[RankingMetric]) -> list[Reading]:
        scores, is_positive = class_scores(self.scores[model], code, self.classes), self.truth == code
        if scores is None:
            return [Reading(np.nan)] * len(metrics)
        # Each row's own influence is needed only to pair two models, add up classes, or respect groups.
        alone = len(self.scores) == 1 and self.classes == 2 and self.group is None
        if self.weight is None and (alone or not self.intervals) and scores.min() >= 0:
            ranking = rank_quickly(is_positive, scores)
            if self.intervals:
                positive, negative = ranking.levels()
                return level_readings(Ranking.of_levels(positive, negative), metrics, 1.0, positive, negative)
        else:
            ranking, order, level = rank_rows(is_positive, scores, self.weight)
        readings = []
        for metric in metrics:
            reading = Reading(metric.value(ranking))
            if self.intervals and not np.isnan(reading.value):
                unit = self._sample.unit_weight[0]
                positive, negative = ranking_influence(ranking, metric, unit if self.group is None else 0.0)
                ordered = negative[level]
                np.copyto(ordered, positive[level], where=is_positive.take(order))
                influence = positive if len(positive) == len(ordered) else np.empty_like(ordered)  # it is spent
                influence[order] = ordered
                reading = replace(
                    reading,
                    bad_row_shift=bad_row_shift(metric, unit, ranking),
                    influence=influence,
                    sample=self._sample,
                )
            readings.append(reading)
        return readings

    def loss(self, model: int, metric: LossMetric) -> Reading:
        if (loss := row_losses(metric, self.truth, self.scores[model])) is None:
            return Reading(np.nan)
        mean = float(np.average(loss, weights=self.weight))
        if not self.intervals:
            return Reading(mean)
        total = float(len(loss) if self.weight is None else self.weight.sum())
        loss -= mean
        loss /= total
        return Reading(
            mean,
            bad_row_shift=bad_row_shift(metric, self._sample.unit_weight[0], total),
            influence=loss,
            sample=self._sample,
        )


def class_scores(scores: dict[int, np.ndarray], code: int, classes: int) -> np.ndarray | None:
    return -scores[1 - code] if classes == 2 and 1 - code in scores else scores.get(code)


def row_losses(metric: LossMetric, truth: np.ndarray, scores: dict[int, np.ndarray]) -> np.ndarray | None:
    """Each row's loss, or None if the scores are not probabilities."""
    if not scores or any(column.min() < 0 or column.max() > 1 for column in scores.values()):
        return None
    # The slack allows for probabilities that were rounded to two places.
    if len(scores) > 1 and np.abs(sum(scores.values()) - 1).max() > min(0.0051 * len(scores), 0.1):
        return None
    return metric.row_loss(truth, scores)


def level_readings(
    ranking: Ranking,
    metrics: Sequence[RankingMetric],
    unit: float,
    positive_squares: np.ndarray,
    negative_squares: np.ndarray,
) -> list[Reading]:
    """From each level's sum of squared weights, with no rows at hand."""
    readings = []
    for metric in metrics:
        sides = zip((positive_squares, negative_squares), ranking_influence(ranking, metric, unit), strict=True)
        variance = sum(np.einsum("i,i,i", squares, influence, influence) for squares, influence in sides)
        readings.append(Reading(metric.value(ranking), variance, bad_row_shift(metric, unit, ranking)))
    return readings


def ranking_influence(ranking: Ranking, metric: RankingMetric, unit: float) -> tuple[np.ndarray, np.ndarray]:
    """With DeLong's n - 1 in place of n, where one draw weighs `unit`."""
    positive, negative = metric.influence(ranking)
    for influence, total in [(positive, ranking.positives), (negative, ranking.negatives)]:
        if total > 1.5 * unit:
            influence *= np.sqrt(total / (total - unit))
    return positive, negative


def bad_row_shift(metric: ScoreMetric, unit: float, among: Ranking | float) -> float:
    if isinstance(among, Ranking):
        totals: list[float] = [among.positives, among.negatives] if metric.evidence == "both" else [among.positives]
    else:
        totals = [among]
    return metric.bad_row * float(np.linalg.norm([unit / (total + unit) for total in totals]))
