"""Measure what the rules and the guards will read. Imports no scikit-learn and no GX."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from holdgate.config import Job
from holdgate.config.rules import Rule
from holdgate.metrics.catalogue import BINARY, HEADLINES, METRICS, MULTICLASS, headline_metric
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.evidence import Evidence, InMemory
from holdgate.metrics.labels import position
from holdgate.metrics.measurement import Measurement
from holdgate.metrics.measuring import Request, default_requests, measure
from holdgate.metrics.predictions import Predictions, RawOutput
from holdgate.tables.predictions import predictions_for
from holdgate.tables.table import Table


def measure_for_rules(
    evidence: Evidence,
    rules: Sequence[Rule] = (),
    metrics: Sequence[str] | None = None,
    intervals: bool = True,
    curves: bool = False,
) -> Evaluation:
    """The named metrics or else the usual ones, and whatever more the rules and guards need."""
    layout = evidence.layout
    requests = default_requests(layout, metrics)
    if rules:
        requests += _headline_requests(layout)
    for rule in rules:
        labels = rule.labels(layout.classes, layout.positive_class)
        requests += [Request(rule.metric, label, by) for by in (None, rule.slicing) for label in labels]
        requests += [Request(rule.definition.rate, label) for label in labels]
    return measure(evidence, requests, intervals, curves)


def measure_outputs(
    table: Table,
    job: Job,
    classes: Sequence[str],
    outputs: Sequence[pd.DataFrame],
    cutoff: float | None = None,
    curves: bool = False,
) -> Evaluation:
    """What holdgate's own models said about a table: the challenger, then a rival."""
    predictions = _predictions(table, job, classes, outputs)
    challenger, *rival = predictions.outputs
    evidence = InMemory(replace(predictions, outputs=[replace(challenger, cutoff=cutoff), *rival]))
    return measure_for_rules(evidence, job.rules, curves=curves)


def measure_headline(table: Table, job: Job, classes: Sequence[str], outputs: Sequence[pd.DataFrame]) -> Measurement:
    predictions = _predictions(table, job.model_copy(update={"rules": [], "slices": []}), classes, outputs)
    return measure(InMemory(predictions), [headline_request(predictions)]).headline


def headline_request(layout: Predictions) -> Request:
    return Request(headline_metric([request.metric for request in _headline_requests(layout)]))


def _headline_requests(layout: Predictions) -> list[Request]:
    suited = [name for name in HEADLINES if name in (MULTICLASS if layout.positive is None else BINARY)]
    return [Request(name) for name in suited if layout.outputs[0].scores or not METRICS[name].needs_scores]


def _predictions(table: Table, job: Job, classes: Sequence[str], outputs: Sequence[pd.DataFrame]) -> Predictions:
    raw = []
    for frame in outputs:
        scores = {name.removeprefix("score_"): frame[name] for name in frame.columns[1:]}
        # A class that a model never met gets no probability from it.
        unmet = {name: np.zeros(len(frame)) for name in classes if scores and position(name, list(scores)) is None}
        raw.append(RawOutput(scores | unmet or None, frame["prediction"]))
    return predictions_for(table, job, raw, classes)
