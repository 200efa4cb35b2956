"""Counts at a few hundred cutoffs: the ROC and precision-recall curves, and calibration."""

import numpy as np

from holdgate.metrics.catalogue import METRICS
from holdgate.metrics.counts import Counts
from holdgate.metrics.evidence import Evidence
from holdgate.metrics.measurement import plain, plain_count
from holdgate.metrics.metric import MatrixMetric
from holdgate.metrics.predictions import Predictions
from holdgate.metrics.summary import CalibrationBin, Curve

_POINTS_PER_SIDE = 75
_STEPS = np.arange(51) / 50


def curve_cutoffs(table: Predictions, model: int, code: int) -> np.ndarray:
    """Scores spread through the class and through the rest, round steps, and the cutoff in use."""
    output = table.outputs[model]
    scores = output.scores[code]
    points = [np.array([] if output.cutoff is None else [output.cutoff])]
    for rows in (table.truth == code, table.truth != code):
        if len(side := scores[rows]):
            side = np.sort(side[:: 1 + len(side) // 20_000])
            points.append(side[np.linspace(0, len(side) - 1, _POINTS_PER_SIDE).round().astype(int)])
    points.append(_STEPS if scores.min() >= 0 and scores.max() <= 1 else scores.min(keepdims=True))
    return np.unique(np.concatenate(points))


def curve(evidence: Evidence, model: int, code: int, positives: float, negatives: float) -> Curve:
    cutoffs = curve_cutoffs(evidence.layout, model, code)
    tp, fp = evidence.at_or_above(model, code, cutoffs)
    tn, fn = np.maximum(negatives - fp, 0), np.maximum(positives - tp, 0)
    counts = Counts(np.stack([tp, tn], -1), np.stack([fp, fn], -1), np.stack([fn, fp], -1))
    points = {}
    for name in Curve.model_fields:
        if isinstance(metric := METRICS.get(name), MatrixMetric):
            values = metric.formula(counts)[:, 0] if metric.per_class else metric.formula(counts)
            points[name] = [(plain_count if metric.is_count else plain)(value) for value in values]
    drawn = Curve.model_validate({"cutoff": cutoffs.tolist(), **points})
    if np.isin(_STEPS, cutoffs).all():
        drawn.calibration = _calibration(cutoffs, tp, fp)
    return drawn


def _calibration(cutoffs: np.ndarray, tp: np.ndarray, fp: np.ndarray) -> list[CalibrationBin]:
    """Per tenth of score: the mean score, to the nearest step between cutoffs, and the share of positives."""
    middle = (cutoffs + np.append(cutoffs[1:], 1)) / 2
    positive, total = -np.diff(tp, append=0), -np.diff(tp + fp, append=0)
    tenth = np.clip(np.searchsorted(_STEPS[::5], cutoffs, side="right") - 1, 0, 9)
    sums = zip(*(np.bincount(tenth, amount, 10) for amount in (total, total * middle, positive)), strict=True)
    return [CalibrationBin(score=s / rows, observed=hits / rows, rows=rows) for rows, s, hits in sums if rows > 0]
