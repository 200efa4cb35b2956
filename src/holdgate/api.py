"""The Python API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from holdgate.config import Config, Job, load_config, parse_config
from holdgate.data.sources import Setting
from holdgate.data.table import find_column
from holdgate.errors import InputError
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.evidence import InMemory
from holdgate.metrics.predictions import Said, build_predictions
from holdgate.steps.measuring import measure_evidence, measure_source

if TYPE_CHECKING:
    from holdgate.training.model import Model


@dataclass(frozen=True)
class Verdict:
    """The result of `check` and `run`. It is true only when approved."""

    document: dict[str, Any]

    def __bool__(self) -> bool:
        return self.verdict == "approved"

    def __repr__(self) -> str:
        return f"Verdict({self.verdict}: {self.reason})"

    @property
    def verdict(self) -> str:
        return self.document["verdict"]

    @property
    def reason(self) -> str:
        return self.document["reason"]

    def to_dict(self) -> dict[str, Any]:
        return self.document


def evaluate(
    labels: Any,
    scores: Any = None,
    predictions: Any = None,
    positive: Any = None,
    cutoff: float = 0.5,
    metrics: Sequence[str] | None = None,
    intervals: bool = True,
    *,
    weights: Any = None,
    groups: Any = None,
    slices: Any = None,
    champion_scores: Any = None,
    champion_predictions: Any = None,
    champion_cutoff: float | None = None,
    curves: bool = False,
    data: Any = None,
    _rules: Sequence[Any] = (),
) -> Evaluation:
    """Measure a classifier's predictions.

    Columns are lists, arrays or Series, and `slices` is a dict or DataFrame of them. With several classes,
    `scores` is a dict from class to column, or the matrix from `predict_proba`.

    With `data` (a pandas or Spark DataFrame, or the path of a table) every column is given by name instead.
    """
    options: dict[str, Any] = {"metrics": metrics, "intervals": intervals, "curves": curves}
    if data is not None:
        path = str(data) if isinstance(data, str | Path) else None
        document = {
            "data": {
                "path": path,
                "label": labels,
                "positive": None if positive is None else str(positive),
                "weight": weights,
            },
            "predictions": {
                "score": scores,
                "prediction": predictions,
                "champion_score": champion_scores,
                "champion_prediction": champion_predictions,
                "champion_cutoff": champion_cutoff,
            },
            "split": {"group": groups},
            "cutoff": float(cutoff),
            "slices": [slices] if isinstance(slices, str) else slices or [],
            "rules": _rules,
        }
        return measure_source(parse_config(Job, document), Setting(), None if path else data, **options)

    if isinstance(slices, pd.Series):
        slices = {slices.name or "slice": slices}
    if not isinstance(slices, Mapping | pd.DataFrame | None):
        raise InputError("slices must be a dict from name to column, a DataFrame or a Series.")
    columns = {} if slices is None else {str(name): column for name, column in slices.items()}
    slicings = {name: [column] for name, column in columns.items()}
    for rule in filter(lambda rule: rule.by, _rules):
        slicings[rule.slicing] = [columns[find_column(name, list(columns))] for name in rule.by]
    models = [Said(scores, predictions, cutoff)]
    if champion_scores is not None or champion_predictions is not None:
        models.append(
            Said(champion_scores, champion_predictions, cutoff if champion_cutoff is None else champion_cutoff)
        )
    table = build_predictions(labels, models, positive=positive, weights=weights, groups=groups, slices=slicings)
    return measure_evidence(InMemory(table), _rules, **options)


def check(
    labels: Any,
    scores: Any = None,
    predictions: Any = None,
    *,
    rules: Sequence[Mapping[str, Any]],
    waive: Sequence[str] = (),
    **options: Any,
) -> Verdict:
    """Measure as `evaluate` does, then judge by `rules`, which are written as in a config."""
    from holdgate.steps.check import check as judge

    config = parse_config(Config, {"rules": rules, "waive": waive})
    evaluation = evaluate(labels, scores, predictions, metrics=None, intervals=True, _rules=config.rules, **options)
    return Verdict(judge(evaluation, config))


def run(config: str | Path) -> Verdict:
    """The six steps for one config, in this process."""
    from holdgate.steps.pipeline import run_pipeline

    return Verdict(run_pipeline(load_config(config)))


def load_champion(name: str) -> "Model":
    """The promoted model, with its cutoff and its way of reading input."""
    from holdgate.steps.past import open_version
    from holdgate.store.registry import Registry

    return open_version(Registry().require_champion(name))
