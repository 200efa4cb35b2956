"""Measure everything that is requested, into one long table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from holdgate.errors import InputError, listing
from holdgate.metrics.catalogue import BINARY, METRICS, MULTICLASS, PER_CLASS, find_metric
from holdgate.metrics.cells import Cells
from holdgate.metrics.curves import curve
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.evidence import Evidence
from holdgate.metrics.intervals import Estimate, wilson
from holdgate.metrics.measurement import Change, Measurement, plain_count
from holdgate.metrics.metric import Estimator, Metric
from holdgate.metrics.predictions import Predictions
from holdgate.metrics.summary import ChampionMatrix, Curves

MAX_CLASSES_WITH_CURVES = 10


class Request(NamedTuple):
    """A metric, overall or for every slice of `by`. With two classes, no label means the positive one."""

    metric: str
    label: str | None = None
    by: str | None = None


def default_requests(table: Predictions, names: Sequence[str] | None = None) -> list[Request]:
    """The named metrics, or all that suit the classes; overall, per class and per slice."""
    binary, has_scores = table.positive is not None, bool(table.outputs[0].scores)
    if names is None:
        metrics = [METRICS[name] for name in (BINARY if binary else MULTICLASS + PER_CLASS)]
        metrics = [metric for metric in metrics if has_scores or not metric.needs_scores]
    else:
        metrics = [find_metric(name) for name in ([names] if isinstance(names, str) else names)]
    summaries = [metric.name for metric in metrics if binary or not metric.per_class]
    requests = [Request(name, None, by) for by in (None, *table.slicings) for name in summaries]
    return requests + [Request(m.name, label) for label in table.classes for m in metrics if m.name not in summaries]


def measure(
    evidence: Evidence, requests: Iterable[Request], intervals: bool = True, curves: bool = False
) -> Evaluation:
    table, requests = evidence.layout, list(dict.fromkeys(requests))
    has_scores = bool(table.outputs[0].scores)
    lacking = dict.fromkeys(each.metric for each in requests if METRICS[each.metric].needs_scores and not has_scores)
    if lacking:
        raise InputError(f"{listing(lacking)} cannot be computed from predictions alone: give scores too.")

    overall = evidence.cells(None)
    measurements: list[Measurement] = []
    for by in dict.fromkeys(request.by for request in requests):
        sliced = [request for request in requests if request.by == by]
        cells = evidence.cells(by) if by else overall
        estimates = dict(_estimate(evidence, cells, sliced, intervals))
        for request in sliced:
            measurements += _measurements(request, estimates[request], table, cells)

    return Evaluation(
        rows=evidence.rows,
        classes=table.classes,
        positive=table.positive_class,
        class_rows=overall.class_rows[0].tolist(),
        confusion_matrix=_matrix(overall, 0),
        measurements=measurements,
        cutoff=table.outputs[0].cutoff,
        unlabelled=evidence.unlabelled,
        champion=_champion_matrix(overall) if len(table.outputs) > 1 else None,
        curves=_curves(evidence, overall) if curves and has_scores else None,
        notes=list(_notes(evidence, overall)),
    )


def _matrix(cells: Cells, model: int) -> list[list[Any]]:
    return [list(map(plain_count, row)) for row in cells.matrix(model)]


def _champion_matrix(cells: Cells) -> ChampionMatrix:
    right, was_right = (predicted == cells.truth for predicted in cells.predicted)
    fixed, broken = cells.rows[right & ~was_right].sum(), cells.rows[~right & was_right].sum()
    return ChampionMatrix(confusion_matrix=_matrix(cells, 1), fixed=int(fixed), broken=int(broken))


def _code(table: Predictions, request: Request) -> int | None:
    if not METRICS[request.metric].per_class:
        return None
    return table.positive if request.label is None else table.classes.index(request.label)


def _estimate(
    evidence: Evidence, cells: Cells, requests: list[Request], intervals: bool
) -> Iterator[tuple[Request, Estimate]]:
    """Metrics of one kind are estimated together, as they share most of the work."""
    by_estimator: dict[Estimator, list[Request]] = defaultdict(list)
    for request in requests:
        by_estimator[METRICS[request.metric].estimator].append(request)
    for estimator, batch in by_estimator.items():
        targets = [(METRICS[request.metric], _code(evidence.layout, request)) for request in batch]
        yield from zip(batch, estimator(evidence, cells, batch[0].by, targets, intervals), strict=True)


def _evidence_rows(metric: Metric, code: int | None, class_rows: np.ndarray) -> np.ndarray:
    """Counted by true label, so that no model can dodge a rule by what it predicts."""
    total = class_rows.sum(1)
    if code is None:
        return class_rows.min(1) if metric.evidence == "both" and class_rows.shape[1] == 2 else total
    members, rest = class_rows[:, code], total - class_rows[:, code]
    return {"class": members, "rest": rest, "both": np.minimum(members, rest)}[metric.evidence]


def _measurements(request: Request, estimate: Estimate, table: Predictions, cells: Cells) -> list[Measurement]:
    metric, value = METRICS[request.metric], estimate.value

    def filled(array: np.ndarray | None, default: float = np.nan) -> np.ndarray:
        return np.full(len(value), default) if array is None else np.where(np.isnan(array), default, array)

    rows = _evidence_rows(metric, _code(table, request), cells.class_rows).tolist()
    error, low, high = filled(estimate.error, 0), filled(None), filled(None)
    if estimate.trials is not None:
        value = np.clip(value, metric.low, metric.high)
        low, high = wilson(metric, value, estimate.trials)
        top = metric.highest(binary=table.positive is not None)
        low, high = np.maximum(low - error, metric.low), np.minimum(high + error, top)
    changes: list[Any] = [None] * len(value)
    if (champion := estimate.champion) is not None:
        uncertainty = filled(estimate.change_se), filled(estimate.change_spread), filled(estimate.change_error, 0)
        changes = list(map(Change, *(array.tolist() for array in (champion, value - champion, *uncertainty)), rows))
    se, spread, trials = filled(estimate.se), filled(estimate.spread), filled(estimate.trials)
    numbers = [array.tolist() for array in (value, low, high, se, spread, trials, error)]  # as Measurement lists them
    names: Sequence[str | None] = table.slicings[request.by].names if request.by else [None]
    return [Measurement(*request, *fields) for fields in zip(names, rows, *numbers, changes, strict=True)]


def _curves(evidence: Evidence, overall: Cells) -> Curves:
    table, weight = evidence.layout, overall.counts(0).actual[0]
    if len(table.classes) > MAX_CLASSES_WITH_CURVES:
        return {}
    return {
        name: {
            table.classes[code]: curve(evidence, model, code, weight[code], np.delete(weight, code).sum())
            for code in output.scores
        }
        for model, (name, output) in enumerate(zip(("challenger", "champion"), table.outputs, strict=False))
        if output.scores
    }


def _notes(evidence: Evidence, overall: Cells) -> Iterator[str]:
    if evidence.unlabelled:
        yield f"Rows left out because they have no label: {evidence.unlabelled:,}."
    if (cutoff := evidence.layout.outputs[0].cutoff) is not None and np.ptp(overall.predicted[0]) == 0:
        yield f"Every score is on the same side of the cutoff, {cutoff:g}. Does it suit their scale?"
    if evidence.layout.positive is None:
        counts = overall.counts(0)
        occurs, predicted = counts.actual[0] > 0, counts.predicted[0] > 0
        for chosen, text in [
            (occurs & ~predicted, "Never predicted, so counted as precision 0 in averages"),
            (~occurs & predicted, "Predicted but never true, so counted as recall 0 and left out of ranking averages"),
            (~occurs & ~predicted, "Neither in the labels nor predicted, so left out of averages"),
        ]:
            if chosen.any():
                yield f"{text}: {listing(np.array(evidence.layout.classes)[chosen])}."
