"""The Python API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from holdgate.comparison.measuring import measure_for_rules
from holdgate.config import Config, Job, Overrides, load_config, parse_config
from holdgate.errors import InputError
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.evidence import InMemory
from holdgate.metrics.predictions import RawOutput, build_predictions
from holdgate.store.records.result import Result
from holdgate.tables.evidence import evidence_in
from holdgate.tables.sources import ReadContext
from holdgate.tables.table import find_column
from holdgate.workflows.predictions import assessment_of, measure_source

if TYPE_CHECKING:
    from holdgate.models.model import Model


@dataclass(frozen=True)
class Verdict:
    """The result of `check` and `run`. It is true only when approved."""

    result: Result

    def __bool__(self) -> bool:
        return self.result.approved

    def __repr__(self) -> str:
        return f"Verdict({self.verdict}: {self.reason})"

    @property
    def verdict(self) -> str:
        return str(self.result.verdict)

    @property
    def reason(self) -> str:
        return self.result.reason

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict()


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
        named = Overrides(
            path=str(data) if isinstance(data, str | Path) else None,
            label=labels,
            positive=None if positive is None else str(positive),
            weight=weights,
            score=scores,
            prediction=predictions,
            champion_score=champion_scores,
            champion_prediction=champion_predictions,
            champion_cutoff=champion_cutoff,
            group=groups,
            cutoff=float(cutoff),
            slices=slices,
            rules=_rules,
        )
        job = parse_config(Job, {}, overrides=named)
        if named.path:
            return measure_source(job, ReadContext(), **options)
        return measure_for_rules(evidence_in(data, job), job.rules, **options)

    if isinstance(slices, pd.Series):
        slices = {slices.name or "slice": slices}
    if not isinstance(slices, Mapping | pd.DataFrame | None):
        raise InputError("slices must be a dict from name to column, a DataFrame or a Series.")
    columns = {} if slices is None else {str(name): column for name, column in slices.items()}
    slicings = {name: [column] for name, column in columns.items()}
    for rule in filter(lambda rule: rule.by, _rules):
        slicings[rule.slicing] = [columns[find_column(name, list(columns))] for name in rule.by]
    models = [RawOutput(scores, predictions, cutoff)]
    if champion_scores is not None or champion_predictions is not None:
        models.append(
            RawOutput(champion_scores, champion_predictions, cutoff if champion_cutoff is None else champion_cutoff)
        )
    table = build_predictions(labels, models, positive=positive, weights=weights, groups=groups, slices=slicings)
    return measure_for_rules(InMemory(table), _rules, **options)


def check(
    labels: Any,
    scores: Any = None,
    predictions: Any = None,
    *,
    rules: Sequence[Mapping[str, object]],
    waive: Sequence[str] = (),
    **options: Any,
) -> Verdict:
    """Measure as `evaluate` does, then judge by `rules`, which are written as in a config.

    What the rules and guards need is measured, whatever `metrics` names.
    """
    from holdgate.workflows.check import check as judge

    config = parse_config(Config, {"rules": rules, "waive": waive})
    if not options.get("intervals", True):
        raise InputError("a check needs its intervals, as the guards judge by them. Leave intervals out.")
    evaluation = evaluate(labels, scores, predictions, _rules=config.rules, **options)
    return Verdict(judge(assessment_of(evaluation, config.rules), config))


def run(config: str | Path) -> Verdict:
    """The steps of one config, in this process."""
    from holdgate.workflows.retrain import run_plan

    return Verdict(run_plan(load_config(config)))


def load_champion(name: str, version: int | None = None) -> "Model":
    """The promoted model, or an earlier version of it, with its cutoff and its way of reading input."""
    from holdgate.workflows.predict import load_version

    return load_version(name, version)
