"""Evidence that can be added up across partitions: exact cells, exact loss sums, and binned scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from holdgate.errors import InputError
from holdgate.metrics.catalogue import METRICS
from holdgate.metrics.cells import Cells
from holdgate.metrics.curves import curve_cutoffs
from holdgate.metrics.evidence import InMemory
from holdgate.metrics.labels import Coded
from holdgate.metrics.metric import LossMetric, RankingMetric
from holdgate.metrics.predictions import Predictions
from holdgate.metrics.ranking import Ranking
from holdgate.metrics.scores import Reading, ScoredRows, bad_row_shift, level_readings, row_losses

_MAX_EDGES = 1_500_000  # per slicing, over all its slices, models and classes


@dataclass(frozen=True)
class Bins:
    """Bin 2i + 1 holds the scores equal to edge i, and bin 2i those between it and the edge before."""

    layout: Predictions
    edges: dict[tuple[str | None, int, int], np.ndarray]  # per slicing, model and class

    @classmethod
    def of(cls, survey: Predictions) -> "Bins":
        """Edges are surveyed scores, so the bins are finest wherever the scores crowd."""
        columns = [(model, code) for model, output in enumerate(survey.outputs) for code in output.scores]
        edges: dict[tuple[str | None, int, int], np.ndarray] = {}
        for model, code in columns:
            scores = survey.outputs[model].scores[code]
            distinct = np.unique(scores)
            edges[None, model, code] = np.union1d(distinct, curve_cutoffs(survey, model, code).astype(scores.dtype))
            for by, coded in survey.slicings.items():
                edges[by, model, code] = distinct[:: 1 + len(distinct) * len(coded.names) * len(columns) // _MAX_EDGES]
        return cls(survey, edges)


@dataclass(frozen=True)
class Tally:
    bins: Bins
    rows: int
    unlabelled: int
    tables: dict[str | None, Cells]
    sums: dict[tuple[Any, ...], np.ndarray]  # the first axis is the slice

    @classmethod
    def of(cls, part: Predictions, bins: Bins) -> "Tally":
        if len(part.classes) != len(bins.layout.classes):
            raise InputError("the table changed while it was being read.")
        slicings = {
            by: Coded(coded.under(bins.layout.slicings[by].names), bins.layout.slicings[by].names)
            for by, coded in part.slicings.items()
        }
        evidence = InMemory(
            Predictions(part.classes, part.positive, part.truth, part.outputs, part.weight, None, slicings)
        )
        losses = [metric for metric in METRICS.values() if isinstance(metric, LossMetric)]
        sums: dict[tuple[Any, ...], list[np.ndarray]] = {}
        for by in (None, *slicings):
            for rows in evidence.scored(by, intervals=False):
                for (slicing, model, code), edges in bins.edges.items():
                    if slicing == by:
                        sums.setdefault((by, model, code), []).append(_histogram(rows, model, code, edges))
                for model in range(len(part.outputs)):
                    for loss in losses:
                        sums.setdefault((by, model, loss.name), []).append(_moments(rows, model, loss))
        tables = {by: evidence.cells(by) for by in (None, *slicings)}
        return cls(bins, evidence.rows, part.unlabelled, tables, {key: np.array(each) for key, each in sums.items()})

    def __add__(self, other: "Tally") -> "Tally":
        def added(a: dict[Any, Any], b: dict[Any, Any]) -> dict[Any, Any]:
            return {key: a[key] + b[key] for key in a} if a and b else a or b

        rows, unlabelled = self.rows + other.rows, self.unlabelled + other.unlabelled
        return Tally(self.bins, rows, unlabelled, added(self.tables, other.tables), added(self.sums, other.sums))

    @property
    def layout(self) -> Predictions:
        return self.bins.layout

    def cells(self, by: str | None) -> Cells:
        return self.tables[by]

    def scored(self, by: str | None, intervals: bool) -> Iterator["BinnedSlice"]:
        cells = self.tables[by]
        for index, weight in enumerate(cells.counts(0).actual):
            sums = {key[1:]: array[index] for key, array in self.sums.items() if key[0] == by}
            yield BinnedSlice(weight, cells.sample.unit_weight[index], sums)

    def at_or_above(self, model: int, code: int, cutoffs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        edges = self.bins.edges[None, model, code]
        from_top = np.cumsum(self.sums[None, model, code][0, :, 0, ::-1], axis=1)[:, ::-1]
        members, rest = from_top[:, 2 * np.searchsorted(edges, cutoffs.astype(edges.dtype)) + 1]
        return members, rest


@dataclass(frozen=True)
class BinnedSlice:
    class_weight: np.ndarray
    unit: float
    sums: dict[tuple[Any, ...], np.ndarray]

    def rankings(self, model: int, code: int, metrics: Sequence[RankingMetric]) -> list[Reading]:
        if (model, code) in self.sums:
            members, rest = self.sums[model, code]
        elif len(self.class_weight) == 2 and (model, 1 - code) in self.sums:
            rest, members = self.sums[model, 1 - code][..., ::-1]
        else:
            return [Reading(np.nan)] * len(metrics)
        ranking, mixed = Ranking.of_levels(members[0], rest[0]), np.arange(members.shape[1]) % 2 == 0
        readings = zip(metrics, level_readings(ranking, metrics, self.unit, members[-1], rest[-1]), strict=True)
        return [replace(reading, error=metric.binning_error(ranking, mixed)) for metric, reading in readings]

    def loss(self, model: int, metric: LossMetric) -> Reading:
        total, weighted, squares, first, second = self.sums[model, metric.name]
        mean = weighted / total
        variance = np.maximum(second - 2 * mean * first + mean**2 * squares, 0) / total**2
        return Reading(mean, variance, bad_row_shift(metric, self.unit, total))


def _histogram(rows: ScoredRows, model: int, code: int, edges: np.ndarray) -> np.ndarray:
    """Shaped (class and rest, weight and its square, bins). Unweighted rows need no squares."""
    histogram = np.zeros((2, 1 if rows.weight is None else 2, 2 * len(edges) + 1))
    if code not in rows.scores[model]:
        return histogram
    is_class = rows.truth == code
    for side, chosen in enumerate((is_class, ~is_class)):
        scores = rows.scores[model][code].compress(chosen)
        if rows.weight is None:
            scores.sort()
        else:
            order = np.argsort(scores)
            scores, weight = scores.take(order), rows.weight.compress(chosen).take(order)
        below = np.searchsorted(edges, scores)
        index = 2 * below + (edges.take(below, mode="clip") == scores)
        for power, amount in enumerate([None] if rows.weight is None else [weight, weight**2]):
            histogram[side, power] = np.bincount(index, amount, histogram.shape[2])
    return histogram


def _moments(rows: ScoredRows, model: int, metric: LossMetric) -> np.ndarray:
    if not rows.scores[model]:
        return np.zeros(5)
    if (loss := row_losses(metric, rows.truth, rows.scores[model])) is None:
        return np.full(5, np.nan)
    if rows.weight is None:
        return np.array([len(loss), loss.sum(), len(loss), loss.sum(), np.square(loss).sum()])
    weight, weighted = rows.weight, rows.weight * loss
    return np.array([part.sum() for part in (weight, weighted, weight**2, weight * weighted, weighted**2)])
