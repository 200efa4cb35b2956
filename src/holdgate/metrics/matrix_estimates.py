"""Estimate the metrics that come from the confusion matrix."""

from collections.abc import Sequence

import numpy as np

from holdgate.metrics.cells import Cells
from holdgate.metrics.counts import Counts, ratio
from holdgate.metrics.evidence import Evidence
from holdgate.metrics.intervals import Estimate, equivalent_trials
from holdgate.metrics.metric import MatrixMetric, Target
from holdgate.metrics.sampling import Sample

_NUDGE = 1e-6
_BLOCK = 200_000


def estimate_from_matrix(
    evidence: Evidence, cells: Cells, by: str | None, targets: Sequence[Target], intervals: bool
) -> list[Estimate]:
    positive = evidence.layout.positive
    # Summaries, and the positive class of two, are read off the whole matrix; other classes off one against the rest.
    views = [None if code == positive else code for _, code in targets]
    estimates: dict[int, Estimate] = {}
    for view in dict.fromkeys(views):
        places = [place for place, each in enumerate(views) if each == view]
        table, code = (cells, positive) if view is None else (cells.against_rest(view), 1)
        estimates.update(zip(places, _estimate(table, [targets[p][0] for p in places], code, intervals), strict=True))
    return [estimates[place] for place in range(len(targets))]


def _estimate(cells: Cells, metrics: Sequence[MatrixMetric], code: int | None, intervals: bool) -> list[Estimate]:
    """`code` is the class that the per-class metrics among them are about."""
    counts = [cells.counts(model) for model in range(len(cells.predicted))]
    estimates = []
    for metric in metrics:
        value, *champion = (_apply(metric, each, code) for each in counts)
        estimates.append(Estimate(value, champion=champion[0] if champion else None))
    uncertain = [pair for pair in zip(metrics, estimates, strict=True) if not pair[0].is_count]
    if intervals and uncertain:
        _add_uncertainty(cells, counts, uncertain, code)
    return estimates


def _apply(metric: MatrixMetric, counts: Counts, code: int | None, trials: bool = False) -> np.ndarray:
    formula = metric.trials if trials else metric.formula
    assert formula
    return formula(counts)[..., code] if metric.per_class else formula(counts)


def _add_uncertainty(
    cells: Cells, counts: list[Counts], estimates: list[tuple[MatrixMetric, Estimate]], code: int | None
) -> None:
    """The delta method, on a table smoothed with a few imagined rows so that a perfect score is not certain."""
    imagined = _imagined_rows(cells)
    extra = [imagined.counts(model) for model in range(len(counts))]
    smoothed = [Counts(a.tp + b.tp, a.fp + b.fp, a.fn + b.fn) for a, b in zip(counts, extra, strict=True)]
    slopes = [_slopes(each, [metric for metric, _ in estimates], code) for each in smoothed]
    squares = cells.counts(0, cells.sample.square)
    # The imagined rows add no information, so they must not shrink the variance.
    dilution = ratio(smoothed[0].total, counts[0].total)[:, 0]

    for index, (metric, estimate) in enumerate(estimates):
        variance = change_variance = np.zeros(cells.sample.slices)
        for table in (cells, imagined):
            challenger, *champion = (_influence(table, model, slope[index]) for model, slope in enumerate(slopes))
            variance = variance + table.sample.variance(challenger)
            if champion:
                change_variance = change_variance + table.sample.variance(challenger - champion[0])
        with np.errstate(invalid="ignore"):
            variance, change_variance = variance * dilution, change_variance * dilution
        estimate.se = estimate.spread = np.sqrt(variance)
        estimate.trials = equivalent_trials(metric, _apply(metric, smoothed[0], code), variance)
        if metric.trials:
            kish = ratio(_apply(metric, counts[0], code, trials=True) ** 2, _apply(metric, squares, code, trials=True))
            estimate.trials = kish if cells.sample.group is None else np.minimum(kish, estimate.trials)
        if len(counts) > 1:
            estimate.change_se = estimate.change_spread = np.sqrt(change_variance)


def _imagined_rows(cells: Cells) -> Cells:
    """Two rows right and two wrong per slice, shared among its classes, on which the two models disagree."""
    present = cells.class_rows > 0
    commonest = np.argsort(-cells.class_rows, axis=1, kind="stable")[:, :2]
    np.put_along_axis(present, commonest, True, axis=1)
    slices, truth = np.nonzero(present)
    wrong = np.where(truth == commonest[slices, 0], commonest[slices, 1], commonest[slices, 0])
    slices = np.tile(slices, 2)
    rows, unit = 2 / present.sum(1)[slices], cells.sample.unit_weight[slices]
    predicted = [np.concatenate([truth, wrong]), np.concatenate([wrong, truth])]
    sample = Sample(cells.sample.slices, slices, rows * unit, rows * unit**2)
    return Cells(cells.classes, sample, rows, np.tile(truth, 2), predicted)


def _slopes(counts: Counts, metrics: Sequence[MatrixMetric], code: int | None) -> np.ndarray:
    """Each metric's slope along tp, fp and fn of each class, shaped (metrics, 3, classes, slices)."""
    slices, classes = counts.tp.shape
    step = _NUDGE * counts.total[:, 0]
    start = [_apply(metric, counts, code) for metric in metrics]
    slopes = np.empty((len(metrics), 3, classes, slices))
    for block in np.array_split(np.arange(classes), min(classes, 1 + classes**2 * slices // _BLOCK)):
        nudges = np.eye(3)[:, :, None, None, None] * (block[:, None] == np.arange(classes))[:, None] * step[:, None]
        nudged = Counts(counts.tp + nudges[0], counts.fp + nudges[1], counts.fn + nudges[2])
        for index, metric in enumerate(metrics):
            slopes[index][:, block] = (_apply(metric, nudged, code) - start[index]) / step
    return slopes


def _influence(cells: Cells, model: int, slopes: np.ndarray) -> np.ndarray:
    tp, fp, fn = slopes
    truth, predicted, slices = cells.truth, cells.predicted[model], cells.sample.slice
    return np.where(truth == predicted, tp[truth, slices], fn[truth, slices] + fp[predicted, slices])
