"""Measure everything that is wanted, into one long table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from holdgate.errors import InputError, listing
from holdgate.metrics.cells import Cells
from holdgate.metrics.counts import estimate_counts
from holdgate.metrics.curves import curve
from holdgate.metrics.definitions import BINARY, METRICS, MULTICLASS, PER_CLASS, Metric, find_metric
from holdgate.metrics.evidence import Evidence
from holdgate.metrics.intervals import Estimate, wilson
from holdgate.metrics.measurement import MIN_ROWS, Change, Measurement, plain, plain_count
from holdgate.metrics.predictions import Predictions
from holdgate.metrics.scores import estimate_scores

MAX_CLASSES_WITH_CURVES = 10


class Want(NamedTuple):
    """A metric, overall or for every slice of `by`. With two classes, no label means the positive one."""

    metric: str
    label: str | None = None
    by: str | None = None


@dataclass
class Evaluation:
    """The result of `holdgate.evaluate`."""

    rows: int
    classes: list[str]
    positive: str | None
    class_rows: list[int]
    confusion_matrix: list[list[Any]]
    measurements: list[Measurement]
    notes: list[str] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)  # further keys of the JSON document
    min_rows: int = MIN_ROWS

    def __getitem__(self, metric: str) -> float | None:
        """The overall value of a metric, or None where it is undefined."""
        if found := self.find(find_metric(metric).name):
            return found.to_dict()["value"]
        raise KeyError(metric)

    def __repr__(self) -> str:
        values = ", ".join(f"{m.metric}={m.value:.4g}" for m in self.measurements if not m.label and not m.by)
        return f"Evaluation(rows={self.rows}, positive={self.positive!r}, {values})"

    def find(self, metric: str, label: str | None = None) -> Measurement | None:
        return next((m for m in self.measurements if m.place == (metric, label, None, None)), None)

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        whole: dict[str, Any] = {"metrics": {}}
        slices: dict[tuple[str, str | None], dict[str, Any]] = {}
        for m in self.measurements:
            part = slices.setdefault((m.by, m.slice), {"by": m.by, "slice": m.slice, "metrics": {}}) if m.by else whole
            entries = part.setdefault("per_class", {}).setdefault(m.label, {}) if m.label else part["metrics"]
            entries[m.metric] = m.to_dict(self.min_rows)
            if m.by and m.metric == "accuracy":
                part["rows"] = m.rows
        head = {name: getattr(self, name) for name in ("rows", "classes", "positive", "class_rows", "confusion_matrix")}
        return (
            head | whole | ({"slices": list(slices.values())} if slices else {}) | self.extras | {"notes": self.notes}
        )

    def to_stored(self) -> dict[str, Any]:
        def entry(item: Any) -> dict[str, Any]:
            values = {name: getattr(item, name) for name in item.__slots__}
            return {name: plain(value) if isinstance(value, float) else value for name, value in values.items()}

        return vars(self) | {
            "measurements": [entry(m) | {"change": m.change and entry(m.change)} for m in self.measurements]
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Evaluation":
        def restored(kind: type, entry: dict[str, Any]) -> Any:
            optional = ("label", "by", "slice", "change")
            values = {
                name: np.nan if value is None and name not in optional else value for name, value in entry.items()
            }
            if values.get("change"):
                values["change"] = restored(Change, entry["change"])
            return kind(**values)

        return replace(cls(**stored), measurements=[restored(Measurement, entry) for entry in stored["measurements"]])


def default_wants(table: Predictions, names: Sequence[str] | None = None) -> list[Want]:
    """The named metrics, or all that suit the classes; overall, per class and per slice."""
    binary, has_scores = table.positive is not None, bool(table.outputs[0].scores)
    if names is None:
        metrics = [METRICS[name] for name in (BINARY if binary else MULTICLASS + PER_CLASS)]
        metrics = [metric for metric in metrics if metric.formula or has_scores]
    else:
        metrics = [find_metric(name) for name in ([names] if isinstance(names, str) else names)]
    summaries = [metric.name for metric in metrics if binary or not metric.per_class]
    wants = [Want(name, None, by) for by in (None, *table.slicings) for name in summaries]
    return wants + [Want(m.name, label) for label in table.classes for m in metrics if m.name not in summaries]


def measure(evidence: Evidence, wants: Iterable[Want], intervals: bool = True, curves: bool = False) -> Evaluation:
    table, wants = evidence.layout, list(dict.fromkeys(wants))
    if not table.outputs[0].scores and (needy := {w.metric: 0 for w in wants if not METRICS[w.metric].formula}):
        raise InputError(f"{listing(needy)} cannot be computed from predictions alone: give scores too.")

    overall = evidence.cells(None)
    measurements: list[Measurement] = []
    for by in dict.fromkeys(want.by for want in wants):
        own = [want for want in wants if want.by == by]
        cells = evidence.cells(by) if by else overall
        estimates = dict(_estimate(evidence, cells, own, intervals))
        for want in own:
            measurements += _measurements(want, estimates[want], table, cells)

    matrices = [[list(map(plain_count, row)) for row in overall.matrix(m)] for m in range(len(table.outputs))]
    extras: dict[str, Any] = {"cutoff": table.outputs[0].cutoff, "unlabelled": evidence.unlabelled}
    if len(matrices) > 1:
        right, was_right = (predicted == overall.truth for predicted in overall.predicted)
        extras["champion"] = {
            "confusion_matrix": matrices[1],
            "fixed": int(overall.rows[right & ~was_right].sum()),
            "broken": int(overall.rows[~right & was_right].sum()),
        }
    if curves and table.outputs[0].scores:
        extras["curves"] = _curves(evidence, overall)
    positive = None if table.positive is None else table.classes[table.positive]
    class_rows = overall.class_rows[0].tolist()
    notes = list(_notes(evidence, overall))
    return Evaluation(evidence.rows, table.classes, positive, class_rows, matrices[0], measurements, notes, extras)


def _code(table: Predictions, want: Want) -> int | None:
    if not METRICS[want.metric].per_class:
        return None
    return table.positive if want.label is None else table.classes.index(want.label)


def _estimate(evidence: Evidence, cells: Cells, wants: list[Want], intervals: bool) -> Iterator[tuple[Want, Estimate]]:
    table = evidence.layout
    by_label: dict[str | None, list[Want]] = {}
    for want in wants:
        if METRICS[want.metric].formula:
            by_label.setdefault(want.label, []).append(want)
    for label, own in by_label.items():
        view, code = (cells, table.positive) if label is None else (cells.against_rest(table.classes.index(label)), 1)
        yield from zip(own, estimate_counts(view, [METRICS[w.metric] for w in own], code, intervals), strict=True)

    if scored := [want for want in wants if not METRICS[want.metric].formula]:
        wanted = [(METRICS[want.metric], _code(table, want)) for want in scored]
        models = sum(bool(output.scores) for output in table.outputs)
        with np.errstate(divide="ignore", invalid="ignore"):
            estimates = estimate_scores(evidence.scored(scored[0].by, intervals), wanted, models, intervals)
        yield from zip(scored, estimates, strict=True)


def _evidence_rows(metric: Metric, code: int | None, class_rows: np.ndarray) -> np.ndarray:
    """Counted by true label, so that no model can dodge a rule by what it predicts."""
    total = class_rows.sum(1)
    if code is None:
        return class_rows.min(1) if metric.about == "both" and class_rows.shape[1] == 2 else total
    own, rest = class_rows[:, code], total - class_rows[:, code]
    return {"class": own, "rest": rest, "both": np.minimum(own, rest)}[metric.about]


def _measurements(want: Want, estimate: Estimate, table: Predictions, cells: Cells) -> list[Measurement]:
    metric, value = METRICS[want.metric], estimate.value

    def filled(array: np.ndarray | None, default: float = np.nan) -> np.ndarray:
        return np.full(len(value), default) if array is None else np.where(np.isnan(array), default, array)

    rows = _evidence_rows(metric, _code(table, want), cells.class_rows).tolist()
    error, low, high = filled(estimate.error, 0), filled(None), filled(None)
    if estimate.trials is not None:
        value = np.clip(value, metric.low, metric.high)
        low, high = wilson(metric, value, estimate.trials)
        top = 1 if metric.name == "brier" and table.positive is not None else metric.high
        low, high = np.maximum(low - error, metric.low), np.minimum(high + error, top)
    changes: list[Any] = [None] * len(value)
    if (champion := estimate.champion) is not None:
        uncertainty = filled(estimate.change_se), filled(estimate.change_spread), filled(estimate.change_error, 0)
        changes = list(map(Change, *(array.tolist() for array in (champion, value - champion, *uncertainty)), rows))
    numbers = value, low, high, filled(estimate.se), filled(estimate.spread), filled(estimate.trials), error
    names: Sequence[str | None] = table.slicings[want.by].names if want.by else [None]
    columns = zip(names, rows, *(array.tolist() for array in numbers), changes, strict=True)
    return [Measurement(*want, *entry) for entry in columns]


def _curves(evidence: Evidence, overall: Cells) -> dict[str, dict[str, Any]]:
    """Per model, per class."""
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
