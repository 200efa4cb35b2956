"""Measure predictions, wherever they are. Imports no scikit-learn, and GX only for data checks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from holdgate.config import Job, Loaded
from holdgate.data.predictions import columns_needed, predictions_for, predictions_in
from holdgate.data.sources import Setting, origin, parquet_dataset, read_table
from holdgate.data.table import Table, about, fold, release_memory
from holdgate.errors import InputError
from holdgate.metrics.evaluation import Evaluation, Want, default_wants, measure
from holdgate.metrics.evidence import Evidence, InMemory
from holdgate.metrics.labels import position
from holdgate.metrics.measurement import Measurement
from holdgate.metrics.predictions import Said
from holdgate.rules import Rule, rate_of

STREAM_ABOVE = 20_000_000


def measure_evidence(
    evidence: Evidence,
    rules: Sequence[Rule] = (),
    metrics: Sequence[str] | None = None,
    intervals: bool = True,
    curves: bool = False,
) -> Evaluation:
    """The usual metrics, and whatever else the rules need."""
    layout = evidence.layout
    positive = None if layout.positive is None else layout.classes[layout.positive]
    wants = default_wants(layout, metrics)
    for rule in rules:
        labels = rule.labels(layout.classes, positive)
        wants += [Want(rule.metric, label, by) for by in (None, rule.slicing) for label in labels]
        wants += [Want(rate_of(rule.metric), label) for label in labels]
    return measure(evidence, wants, intervals, curves)


def measure_source(
    job: Job, setting: Setting, data: Any = None, vet: Callable[[Table], None] | None = None, **options: Any
) -> Evaluation:
    """A table of predictions: `data` (a pandas or Spark DataFrame), or else the source that the job names.

    `vet` is shown the whole of that source first.
    """
    needed = columns_needed(job)
    if data is not None:
        evidence = _partitioned(data, job) if hasattr(data, "mapInArrow") else _in_frame(data, job)
        return measure_evidence(evidence, job.rules, **options)
    if not (job.data.path or job.data.query):
        raise InputError("name the table of predictions: a file, or data.path or data.query in a config.")
    with about(origin(job.data, setting)):
        if (parts := _too_large(job, setting)) is not None:
            if vet:
                raise InputError("data.key and suites.data are checked in memory. Remove them, or do not stream.")
            return measure_evidence(_partitioned(parts, job), job.rules, **options)
        table = read_table(job.data, setting, needed, only_expected=not vet)
        if vet:
            vet(table)
        evidence, notes = InMemory(predictions_in(table, job)), table.notes
        del table
        release_memory()
        evaluation = measure_evidence(evidence, job.rules, **options)
        return replace(evaluation, notes=notes + evaluation.notes)


def measure_checked(loaded: Loaded, setting: Setting, curves: bool) -> tuple[Evaluation, list[str]]:
    """Measure the config's table of predictions once it has passed the config's data checks, with their warnings."""
    config, warnings = loaded.config, []

    def vet(table: Table) -> None:
        from holdgate.gate.data_checks import check_predictions
        from holdgate.gate.suites import read_suite

        suites = [read_suite(loaded.folder / path) for path in config.suites.data]
        warnings.extend(check_predictions(table, str(config.data.label), config.data.key, suites))

    has_checks = config.suites.data or config.data.key
    return measure_source(config, setting, vet=vet if has_checks else None, curves=curves), warnings


def measure_outputs(
    table: Table,
    job: Job,
    classes: Sequence[str],
    outputs: Sequence[pd.DataFrame],
    cutoff: float | None = None,
    **options: Any,
) -> Evaluation:
    """What holdgate's own models said about a table: the challenger, then a champion."""
    said = []
    for frame in outputs:
        scores = {name.removeprefix("score_"): frame[name] for name in frame.columns[1:]}
        # A class that a model never met gets no probability from it.
        unmet = {name: np.zeros(len(frame)) for name in classes if scores and position(name, list(scores)) is None}
        said.append(Said(scores | unmet or None, frame["prediction"]))
    predictions = predictions_for(table, job, said, classes)
    first = replace(predictions.outputs[0], cutoff=cutoff)
    return measure_evidence(
        InMemory(replace(predictions, outputs=[first, *predictions.outputs[1:]])), job.rules, **options
    )


def headline(evaluation: Evaluation) -> Measurement:
    found = evaluation.find("roc_auc") or evaluation.find("balanced_accuracy")
    assert found, "balanced accuracy is always measured"
    return found


def measure_headline(table: Table, job: Job, classes: Sequence[str], outputs: Sequence[pd.DataFrame]) -> Measurement:
    return headline(measure_outputs(table, job.model_copy(update={"rules": [], "slices": []}), classes, outputs))


def rivals_in(evaluation: Evaluation, rules: Sequence[Rule]) -> dict[str, Evaluation] | None:
    """The champion columns are the only past champion known here, so they are the best one too."""
    names = ["champion", *(rule.rival for rule in rules)]
    return dict.fromkeys(names, evaluation) if "champion" in evaluation.extras else None


def _in_frame(data: Any, job: Job) -> Evidence:
    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
    wanted = {fold(name) for name in columns_needed(job)}
    if len(used := [name for name in frame.columns if fold(name) in wanted]) >= len(wanted):
        frame = frame[used]
    return InMemory(predictions_in(Table.of_frame(frame), job))


def _too_large(job: Job, setting: Setting) -> Any:
    """A Spark DataFrame or a Parquet dataset to take a part at a time; None to read the source whole."""
    how, location = job.predictions, setting.locate(job.data.path or "")
    if how.spark:
        from holdgate.data.spark import read_with_spark

        return read_with_spark(location, how.spark)
    dataset = parquet_dataset(location) if job.data.path and how.stream is not False else None
    if dataset is None and how.stream:
        raise InputError("only Parquet can be streamed.")
    limit = 0 if how.stream else math.inf if job.split.group else STREAM_ABOVE
    return dataset if dataset is not None and dataset.count_rows() > limit else None


def _partitioned(parts: Any, job: Job) -> Evidence:
    from holdgate.data.lake import ParquetPartitions, tally_partitions
    from holdgate.data.spark import SparkPartitions

    kind = SparkPartitions if hasattr(parts, "mapInArrow") else ParquetPartitions
    return tally_partitions(kind.of(parts, job), job)
