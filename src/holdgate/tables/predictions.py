"""Pick the predictions out of a table."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from holdgate.config import Job
from holdgate.errors import InputError
from holdgate.metrics.predictions import Predictions, RawOutput, build_predictions
from holdgate.tables.numbers import read_numbers
from holdgate.tables.table import Table
from holdgate.tables.vectors import holds_vectors, read_vectors
from holdgate.tables.wanted import Wanted


def columns_needed(job: Job) -> Wanted:
    columns = job.predictions
    if not job.data.label:
        raise InputError("name the column of true labels: --label, or data.label in a config.")
    if not (columns.score or columns.prediction):
        raise InputError("name a column of scores or predictions: --score or --prediction, or predictions in a config.")
    numbers = [job.data.weight]
    for score in (columns.score, columns.champion_score):
        numbers += score.values() if isinstance(score, dict) else [score]
    labels = list(filter(None, [job.data.label, columns.prediction, columns.champion_prediction]))
    names = [*labels, *filter(None, [job.split.group, *numbers]), *job.slice_columns]
    return Wanted(names, list(filter(None, numbers)), labels, only=True)


def predictions_in(table: Table, job: Job, known_classes: Sequence[str] = ()) -> Predictions:
    """The predictions that `job.predictions` points at."""
    columns = job.predictions
    if job.cutoff and job.cutoff.fixed is None and not columns.prediction:
        raise InputError("a cutoff is chosen on training rows, never on those judged. Give it as a number (--cutoff).")
    cutoff = job.cutoff.fixed if job.cutoff and job.cutoff.fixed is not None else 0.5
    models = [(columns.score, columns.prediction, cutoff)]
    if columns.champion_score or columns.champion_prediction:
        own_cutoff = cutoff if columns.champion_cutoff is None else columns.champion_cutoff
        models.append((columns.champion_score, columns.champion_prediction, own_cutoff))
    for score, prediction, _ in models:
        outputs = [prediction, *(score.values() if isinstance(score, dict) else [score])]
        if table.find(str(job.data.label)) in map(table.find, filter(None, outputs)):
            raise InputError(f"column {job.data.label!r} is named both as the label and as a model's output.")
    raw = []
    for score, guess, cut in models:
        if isinstance(score, str) and holds_vectors(table.stored(score)):
            scores = read_vectors(table, score, str(job.data.label), known_classes)
        else:
            scores = _scores(table, score)
        raw.append(RawOutput(scores, table.series(guess) if guess else None, cut))
    return predictions_for(table, job, raw, known_classes)


def predictions_for(
    table: Table, job: Job, models: Sequence[RawOutput], known_classes: Sequence[str] = ()
) -> Predictions:
    """What the models said, beside the table's labels, weights, groups and slices."""
    data = job.data
    return build_predictions(
        table.series(str(data.label)),
        models,
        positive=data.positive,
        weights=_scores(table, data.weight),
        groups=table.series(job.split.group) if job.split.group else None,
        slices={name: [table.series(column) for column in by] for name, by in job.slicings.items()},
        max_unlabelled=data.max_unlabelled,
        known_classes=known_classes,
    )


def _scores(table: Table, names: str | dict[str, str] | None) -> Any:
    if isinstance(names, dict):
        return {label: _scores(table, name) for label, name in names.items()}
    return pd.Series(read_numbers(table, names), name=table.find(names), copy=False) if names else None
