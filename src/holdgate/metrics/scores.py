"""Estimate the metrics that come from scores: ROC AUC, average precision, log loss and Brier."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from holdgate.metrics.definitions import EPSILON, Metric
from holdgate.metrics.intervals import Estimate, equivalent_trials
from holdgate.metrics.ranking import Ranking, rank_quickly, rank_rows
from holdgate.metrics.sampling import Sample

LOSSES = ("log_loss", "brier")
# What one more badly scored row would cost. A small sample may well have missed such a row.
_BAD_ROW = {"roc_auc": 0.5, "average_precision": 1.0, "log_loss": 3.0, "brier": 0.7}


@dataclass(frozen=True)
class Reading:
    """One model's value of one metric on one slice."""

    value: float
    variance: float = np.nan
    jolt: float = np.nan  # how far one more bad row would move it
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

    def rankings(self, model: int, code: int, names: Sequence[str]) -> list[Reading]: ...

    def loss(self, model: int, name: str) -> Reading: ...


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

    def rankings(self, model: int, code: int, names: Sequence[str]) -> list[Reading]:
        scores, is_positive = class_scores(self.scores[model], code, self.classes), self.truth == code
        if scores is None:
            return [Reading(np.nan)] * len(names)
        # Each row's own influence is needed only to pair two models, add up classes, or respect groups.
        alone = len(self.scores) == 1 and self.classes == 2 and self.group is None
        if self.weight is None and (alone or not self.intervals) and scores.min() >= 0:
            ranking = rank_quickly(is_positive, scores)
            if self.intervals:
                positive, negative = ranking.levels()
                return level_readings(Ranking.of_levels(positive, negative), names, 1.0, positive, negative)
        else:
            ranking, order, level = rank_rows(is_positive, scores, self.weight)
        readings = []
        for name in names:
            reading = Reading(getattr(ranking, name))
            if self.intervals and not np.isnan(reading.value):
                unit = self._sample.unit_weight[0]
                positive, negative = ranking_influence(ranking, name, unit if self.group is None else 0.0)
                ordered = negative[level]
                np.copyto(ordered, positive[level], where=is_positive.take(order))
                influence = positive if len(positive) == len(ordered) else np.empty_like(ordered)  # it is spent
                influence[order] = ordered
                reading = replace(reading, jolt=jolt(name, unit, ranking), influence=influence, sample=self._sample)
            readings.append(reading)
        return readings

    def loss(self, model: int, name: str) -> Reading:
        if (loss := row_losses(name, self.truth, self.scores[model])) is None:
            return Reading(np.nan)
        mean = float(np.average(loss, weights=self.weight))
        if not self.intervals:
            return Reading(mean)
        total = float(len(loss) if self.weight is None else self.weight.sum())
        loss -= mean
        loss /= total
        return Reading(mean, jolt=jolt(name, self._sample.unit_weight[0], total), influence=loss, sample=self._sample)


def class_scores(scores: dict[int, np.ndarray], code: int, classes: int) -> np.ndarray | None:
    return -scores[1 - code] if classes == 2 and 1 - code in scores else scores.get(code)


def row_losses(name: str, truth: np.ndarray, scores: dict[int, np.ndarray]) -> np.ndarray | None:
    """Each row's loss, or None if the scores are not probabilities."""
    if not scores or any(column.min() < 0 or column.max() > 1 for column in scores.values()):
        return None
    # The slack allows for probabilities that were rounded to two places.
    if len(scores) > 1 and np.abs(sum(scores.values()) - 1).max() > min(0.0051 * len(scores), 0.1):
        return None
    if name == "brier":
        return np.asarray(sum(np.subtract(p, truth == code, dtype=float) ** 2 for code, p in scores.items()))
    if len(scores) == 1:
        [(code, p)] = scores.items()
        given = np.abs(np.subtract(truth != code, p, dtype=float))
    else:
        given = np.asarray(sum(p * (truth == code) for code, p in scores.items()), float)
    np.log(np.clip(given, EPSILON, 1 - EPSILON, out=given), out=given)
    return np.negative(given, out=given)


def level_readings(
    ranking: Ranking, names: Sequence[str], unit: float, positive_squares: np.ndarray, negative_squares: np.ndarray
) -> list[Reading]:
    """From each level's sum of squared weights, with no rows at hand."""
    readings = []
    for name in names:
        sides = zip((positive_squares, negative_squares), ranking_influence(ranking, name, unit), strict=True)
        variance = sum(np.einsum("i,i,i", squares, influence, influence) for squares, influence in sides)
        readings.append(Reading(getattr(ranking, name), variance, jolt(name, unit, ranking)))
    return readings


def ranking_influence(ranking: Ranking, name: str, unit: float) -> tuple[np.ndarray, np.ndarray]:
    """With DeLong's n - 1 in place of n, where one draw weighs `unit`."""
    positive, negative = ranking.influence(name)
    for influence, total in [(positive, ranking.positives), (negative, ranking.negatives)]:
        if total > 1.5 * unit:
            influence *= np.sqrt(total / (total - unit))
    return positive, negative


def jolt(name: str, unit: float, among: Ranking | float) -> float:
    if isinstance(among, Ranking):
        totals: list[float] = [among.positives, among.negatives] if name == "roc_auc" else [among.positives]
    else:
        totals = [among]
    return _BAD_ROW[name] * float(np.linalg.norm([unit / (total + unit) for total in totals]))


def estimate_scores(
    slices: Iterable[ScoredSlice], wanted: Sequence[tuple[Metric, int | None]], models: int, intervals: bool
) -> list[Estimate]:
    """An estimate for each wanted (metric, class)."""
    table = np.array([_summarise_slice(scored, wanted, models) for scored in slices])
    estimates = []
    for (metric, _), columns in zip(wanted, table.transpose(1, 2, 0), strict=True):
        value, variance, step, error, champion, change_variance, champion_error = columns
        estimate = Estimate(value, error=error, change_error=error + champion_error)
        estimate.champion = champion if models > 1 else None
        if intervals:
            estimate.se, estimate.spread = np.sqrt(variance), np.sqrt(variance + step**2)
            inward = np.minimum(step, (metric.high - metric.low) / 2)
            centre = np.clip(value, metric.low + inward, metric.high - inward)
            estimate.trials = equivalent_trials(metric, centre, variance + step**2)
            estimate.change_se, estimate.change_spread = np.sqrt(change_variance), np.sqrt(change_variance + step**2)
        estimates.append(estimate)
    return estimates


def _summarise_slice(
    scored: ScoredSlice, wanted: Sequence[tuple[Metric, int | None]], models: int
) -> list[tuple[float, ...]]:
    # Readings hold a number per row, so each is summarised, or added to its average, and then let go.
    done: dict[tuple[str, int | None], tuple[float, ...]] = {}
    for name in LOSSES:
        if any(metric.name == name for metric, _ in wanted):
            done[name, None] = _summarise([scored.loss(model, name) for model in range(models)])

    averages = [metric for metric, _ in wanted if metric.average]
    singles = [(metric.name, code) for metric, code in wanted if metric.per_class]
    weight = scored.class_weight if averages else np.empty(0)
    sums: dict[str, list[Reading]] = {}
    for code in sorted({code for _, code in singles if code is not None} | set(np.flatnonzero(weight).tolist())):
        averaged = averages if averages and weight[code] else []
        names = sorted({name for name, own in singles if own == code} | {metric.base for metric in averaged})
        per_model = [scored.rankings(model, code, names) for model in range(models)]
        readings = dict(zip(names, zip(*per_model, strict=True), strict=True))
        done |= {(name, code): _summarise(readings[name]) for name in names}
        for metric in averaged:
            share = weight[code] / weight.sum() if metric.average == "weighted" else 1 / np.count_nonzero(weight)
            so_far = sums.get(metric.name, [Reading(0.0, 0.0, 0.0)] * models)
            sums[metric.name] = [_add(a, b, share) for a, b in zip(so_far, readings[metric.base], strict=True)]
    for name, totals in sums.items():
        done[name, None] = _summarise(totals)
    return [done.get((metric.name, code), (np.nan,) * 7) for metric, code in wanted]


def _add(total: Reading, part: Reading, share: float) -> Reading:
    """Without the rows' influence, the variance is the largest that any correlation of the parts could give."""
    influence = None if part.influence is None else share * part.influence
    if influence is not None and total.influence is not None:
        influence += total.influence
    return Reading(
        total.value + share * part.value,
        (np.sqrt(total.variance) + abs(share) * np.sqrt(part.variance)) ** 2,
        float(np.hypot(total.jolt, share * part.jolt)),
        total.error + abs(share) * part.error,
        influence,
        part.sample,
    )


def _summarise(readings: Sequence[Reading]) -> tuple[float, ...]:
    own = readings[0].settled()
    champion = readings[1] if len(readings) > 1 else Reading(np.nan)
    change = _add(own, champion, -1.0).settled()
    return own.value, own.variance, own.jolt, own.error, champion.value, change.variance, champion.error
