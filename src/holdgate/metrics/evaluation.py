"""All that was measured of one table of predictions."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from holdgate.metrics.catalogue import find_metric, headline_metric
from holdgate.metrics.measurement import Measurement
from holdgate.metrics.summary import Amount, ChampionMatrix, Curves, Figure, LearningCurve, SliceFigures, Summary


@dataclass(kw_only=True)
class Evaluation:
    """The result of `holdgate.evaluate`."""

    rows: int
    classes: list[str]
    positive: str | None
    class_rows: list[int]
    confusion_matrix: list[list[Amount]]
    measurements: list[Measurement]
    cutoff: float | None = None
    unlabelled: int = 0
    champion: ChampionMatrix | None = None  # only where both models' predictions for the same rows are known
    curves: Curves | None = None
    learning_curve: LearningCurve | None = None
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, metric: str) -> float | None:
        """The overall value of a metric, or None where it is undefined."""
        if found := self.find(find_metric(metric).name):
            return found.figure().value
        raise KeyError(metric)

    def __repr__(self) -> str:
        values = ", ".join(f"{m.metric}={m.value:.4g}" for m in self.measurements if not m.label and not m.by)
        return f"Evaluation(rows={self.rows}, positive={self.positive!r}, {values})"

    def find(self, metric: str, label: str | None = None) -> Measurement | None:
        return next((m for m in self.measurements if m.place == (metric, label, None, None)), None)

    @property
    def headline(self) -> Measurement:
        overall = {m.metric: m for m in self.measurements if not m.label and not m.by}
        return overall[headline_metric(overall)]

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        return self.summary().to_dict()

    def summary(self) -> Summary:
        parts: dict[tuple[str | None, str | None], list[Measurement]] = defaultdict(list)
        for m in self.measurements:
            parts[m.by, m.slice].append(m)
        metrics, per_class = _figures(parts.pop((None, None), []))
        slices = [_slice_figures(str(by), name, measurements) for (by, name), measurements in parts.items()]
        always = ("rows", "classes", "positive", "class_rows", "confusion_matrix", "cutoff", "unlabelled", "notes")
        summary = Summary(metrics=metrics, **{name: getattr(self, name) for name in always})
        optional = {"per_class": per_class or None, "slices": slices or None}
        optional |= {name: getattr(self, name) for name in ("champion", "curves", "learning_curve")}
        return summary.model_copy(update={name: value for name, value in optional.items() if value is not None})


def _figures(measurements: list[Measurement]) -> tuple[dict[str, Figure], dict[str, dict[str, Figure]]]:
    """The summaries, and the figures per class."""
    summaries: dict[str, Figure] = {}
    per_class: dict[str, dict[str, Figure]] = {}
    for m in measurements:
        (per_class.setdefault(m.label, {}) if m.label else summaries)[m.metric] = m.figure()
    return summaries, per_class


def _slice_figures(by: str, name: str | None, measurements: list[Measurement]) -> SliceFigures:
    metrics, per_class = _figures(measurements)
    figures = SliceFigures(by=by, slice=name, metrics=metrics)
    if per_class:
        figures.per_class = per_class
    if accuracy := next((m for m in measurements if m.metric == "accuracy"), None):
        figures.rows = accuracy.rows
    return figures
