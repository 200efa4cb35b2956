"""All that was measured of one table of predictions."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from holdgate.metrics.catalogue import find_metric, headline_metric
from holdgate.metrics.measurement import Measurement
from holdgate.metrics.summary import Amount, ChampionMatrix, Curves, LearningCurve, Summary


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

    def summary(self) -> Summary:
        return Summary.model_validate(self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints. It is built directly, as it may hold a hundred thousand figures."""
        parts: dict[tuple[str | None, str | None], list[Measurement]] = defaultdict(list)
        for m in self.measurements:
            parts[m.by, m.slice].append(m)
        document = {
            name: getattr(self, name) for name in ("rows", "classes", "positive", "class_rows", "confusion_matrix")
        }
        document |= _figures(parts.pop((None, None), []))
        if parts:
            document["slices"] = [{"by": by, "slice": name} | _figures(each) for (by, name), each in parts.items()]
        records = {
            name: value
            for name in ("champion", "curves", "learning_curve")
            if (value := getattr(self, name)) is not None
        }
        return (
            document
            | Summary(
                rows=self.rows, cutoff=self.cutoff, unlabelled=self.unlabelled, notes=self.notes, **records
            ).to_dict()
        )


def _figures(measurements: list[Measurement]) -> dict[str, object]:
    """Of the whole table, or of one slice."""
    summaries: dict[str, object] = {}
    per_class: dict[str, dict[str, object]] = {}
    figures: dict[str, object] = {"metrics": summaries}
    for m in measurements:
        (per_class.setdefault(m.label, {}) if m.label else summaries)[m.metric] = m.fields()
        if m.by and m.metric == "accuracy":
            figures["rows"] = m.rows
    return figures | ({"per_class": per_class} if per_class else {})
