"""Labels and what one or two models said about them, checked and coded once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from holdgate.errors import InputError, counted, listing
from holdgate.metrics.classes import MAX_CLASSES, choose_classes, encode_labels, labelled_rows
from holdgate.metrics.labels import Coded, encode, factorize, in_order, positions

MAX_SLICES = 10_000
MISSING_SLICE = "(missing)"


@dataclass(frozen=True)
class Output:
    """What one model said. Two classes need only the positive class's scores."""

    predicted: np.ndarray
    scores: dict[int, np.ndarray]
    cutoff: float | None  # None unless the predictions were cut from the scores


@dataclass(frozen=True)
class Predictions:
    classes: list[str]
    positive: int | None  # None when there are more than two classes
    truth: np.ndarray
    outputs: list[Output]  # the challenger, then the champion if there is one
    weight: np.ndarray | None = None
    group: np.ndarray | None = None
    slicings: dict[str, Coded] = field(default_factory=dict)
    unlabelled: int = 0

    @property
    def positive_class(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]


@dataclass(frozen=True)
class RawOutput:
    """A model's scores or predictions as the user gave them."""

    scores: Any = None
    predictions: Any = None
    cutoff: float = 0.5


def build_predictions(
    labels: Any,
    models: Sequence[RawOutput],
    *,
    positive: object = None,
    weights: Any = None,
    groups: Any = None,
    slices: Mapping[str, Sequence[Any]] | None = None,
    max_unlabelled: float = 0.05,
    known_classes: Sequence[str] = (),
) -> Predictions:
    """Check raw columns and code them. `slices` maps a name to the columns whose values are crossed."""
    labels = _column(labels, "labels")
    size = len(labels)
    truth = encode_labels(labels, known_classes)
    keep = labelled_rows(truth, _name(labels, "labels"), max_unlabelled)
    scores = [_scores_by_class(model.scores, labels) for model in models]
    guesses = [_guesses(model.predictions, [*known_classes, *truth.names], size, keep) for model in models]
    if any(score is None and guess is None for score, guess in zip(scores, guesses, strict=True)):
        raise InputError("there is nothing to measure: give scores, predictions or both.")

    scored = [list(map(str, score)) for score in scores if isinstance(score, dict)]
    guessed = [guess.names for guess in guesses if guess]
    classes, index = choose_classes([*known_classes, *truth.names], guessed, scored, positive)
    codes = truth.under(classes)[keep]
    outputs = [
        _output(score, guess, model.cutoff, classes, index, codes, size, keep)
        for score, guess, model in zip(scores, guesses, models, strict=True)
    ]
    if index is not None and not known_classes:  # a part of a table is too little to tell by
        for output, model in zip(outputs, models, strict=True):
            _refuse_confidence(output, index, _name(model.scores, "scores"), classes[index])
    return Predictions(
        classes,
        index,
        codes,
        outputs,
        None if weights is None else _weights(weights, size, keep),
        None if groups is None else _group_codes(_column(groups, "groups", size))[keep],
        {name: cross(name, columns, size).take(keep) for name, columns in (slices or {}).items()},
        size - len(codes),
    )


def cross(name: str, columns: Sequence[Any], size: int) -> Coded:
    """One slice per combination of values that occurs. Missing values are a slice of their own."""
    codes, names = np.zeros(size, np.int64), [""]
    for step, column in enumerate(columns):
        coded = encode(_column(column, name, size))
        if len(coded.names) > MAX_SLICES:
            names = coded.names
            break
        values = [*in_order(coded.names), MISSING_SLICE]
        places = coded.under(values[:-1]).astype(np.int64) % len(values)
        codes, pairs = pd.factorize(codes * len(values) + places, sort=True)
        names = [names[p // len(values)] + (" / " if step else "") + values[p % len(values)] for p in pairs]
    if len(names) > MAX_SLICES:
        raise InputError(
            f"slicing by {name!r} gives over {MAX_SLICES:,} slices, the limit. Slice by a column with fewer values."
        )
    return Coded(codes.astype(np.int16), names)


def _name(values: Any, fallback: str) -> str:
    name = getattr(values, "name", None)
    return f"column {name!r}" if isinstance(name, str) else repr(fallback)


def _column(values: Any, what: str, size: int | None = None) -> Any:
    if not isinstance(values, pd.Series | np.ndarray):
        if isinstance(values, str) or not hasattr(values, "__len__"):
            raise InputError(f"{what} must be a list, an array or a Series, not {type(values).__name__}.")
        # Through pandas, because numpy would turn a NaN among strings into the label "nan".
        values = np.asarray(values) if hasattr(values, "__array__") else pd.Series(list(values)).to_numpy()
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"{what} must be one column, but has the shape {values.shape}.")
    if size is not None and len(values) != size:
        raise InputError(f"there are {size:,} labels but {len(values):,} {what}.")
    return values


def _numbers(values: Any, what: str, size: int, keep: Any) -> np.ndarray:
    column = _column(values, what, size)
    if column.dtype.kind not in "fiub" or not isinstance(column.dtype, np.dtype):
        numbers = pd.to_numeric(pd.Series(column), errors="coerce").to_numpy(float, na_value=np.nan)
    else:
        numbers = np.asarray(column, np.float32 if column.dtype == np.float32 else np.float64)
    if not np.isfinite(numbers[keep]).all():
        bad = np.arange(size)[keep][~np.isfinite(numbers[keep])]
        raise InputError(
            f"{_name(values, what)} has {counted(len(bad), 'missing, NaN or infinite value')}, the first in "
            f"row {bad[0] + 1:,} of the data. Give every row a number; holdgate drops none silently."
        )
    return np.ascontiguousarray(numbers[keep])


def _weights(values: Any, size: int, keep: Any) -> np.ndarray:
    weight = _numbers(values, "weights", size, keep).astype(np.float64, copy=False)
    if weight.min() < 0 or not 1e-50 < weight.max() < 1e50:
        raise InputError(f"{_name(values, 'weights')} must be zero or more in every row, and not zero in all.")
    return weight


def _group_codes(values: Any) -> np.ndarray:
    codes = encode(values).codes.astype(np.int64)
    # A row with no group is a group of one.
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def _guesses(values: Any, classes: Sequence[str], size: int, keep: Any) -> Coded | None:
    if values is None:
        return None
    coded = encode(_column(values, "predictions", size))
    name = _name(values, "predictions")
    if len(coded.names) > MAX_CLASSES or any(_is_fraction(text) and text not in classes for text in coded.names):
        raise InputError(f"{name} holds values such as {listing(coded.names[:3])}, not classes. Are they scores?")
    if coded.codes[keep].min() < 0:
        bad = np.arange(size)[keep][coded.codes[keep] < 0]
        raise InputError(
            f"{name} has {counted(len(bad), 'missing value')}, the first in row {bad[0] + 1:,} of the data."
        )
    return coded.take(keep)


def _is_fraction(text: str) -> bool:
    return text.startswith("0.") and text[2:].isdigit() and text != "0.5"


def _scores_by_class(scores: Any, labels: Any) -> Any:
    """One column as it is, or a dict from class to column."""
    if isinstance(scores, Mapping) or (isinstance(scores, pd.DataFrame) and scores.shape[1] > 1):
        return dict(scores.items())
    if isinstance(scores, list | tuple) and scores and np.ndim(scores[0]) == 0:
        return scores
    if np.ndim(scores) != 2 or np.shape(scores)[1] == 1:
        return scores
    # The columns of predict_proba follow the raw labels, sorted.
    names, matrix = list(factorize(labels)[1]), np.asarray(scores)
    if len(names) != matrix.shape[1] or len({isinstance(name, str) for name in names}) > 1:
        raise InputError(
            f"the scores have {matrix.shape[1]} columns, which cannot be matched to the labels {listing(names)}. "
            "Name the columns: scores={class: column, ...}."
        )
    return dict(zip(sorted(names), matrix.T, strict=True))


def _output(
    scores: Any,
    guess: Coded | None,
    cutoff: float,
    classes: list[str],
    positive: int | None,
    truth: np.ndarray,
    size: int,
    keep: Any,
) -> Output:
    if not np.isfinite(cutoff):
        raise InputError(f"the cutoff must be a number, not {cutoff}.")
    columns: dict[Any, Any] = {}
    if isinstance(scores, dict):
        columns = dict(zip(positions(scores, classes), scores.values(), strict=True))
        needed = np.flatnonzero(np.bincount(truth)).tolist() if positive is None else [positive]
        if lacking := [classes[code] for code in needed if code not in columns]:
            raise InputError(f"there are no scores for {listing(lacking)}. Give one CLASS=COLUMN for each class.")
        if positive is not None:
            columns = {positive: columns[positive]}
    elif scores is not None:
        if positive is None:
            raise InputError(
                f"one column of scores suits two classes, but there are {len(classes)}: {listing(classes)}. "
                "Mend the stray labels, or give one CLASS=COLUMN for each class. "
                "If it is the predicted class's probability, give the predictions alone."
            )
        columns = {positive: scores}
    numbers = {code: _numbers(columns[code], "scores", size, keep) for code in sorted(columns)}

    if guess:
        return Output(guess.under(classes), numbers, None)
    if positive is not None:
        is_positive = numbers[positive] >= float(cutoff)
        return Output((is_positive if positive else ~is_positive).view(np.int8), numbers, float(cutoff))
    return Output(_highest(numbers), numbers, None)


def _refuse_confidence(output: Output, positive: int, name: str, label: str) -> None:
    """Some tools export how sure the model is of its answer, whichever that is."""
    scores = output.scores.get(positive)
    if output.cutoff is not None or scores is None or scores.min() < 0.5 or scores.max() > 1:
        return
    yes, no = scores[output.predicted == positive], scores[output.predicted != positive]
    if min(len(yes), len(no)) >= 5 and np.median(no) > yes.min() and no.max() > np.median(yes):
        raise InputError(
            f"{name} contradicts the predictions: it is never under 0.5, whichever class is predicted, so it looks "
            f"like the predicted class's probability. Give the probability of {label!r} (1 minus this score where "
            "the other class is predicted), or give the predictions alone."
        )


def _highest(scores: dict[int, np.ndarray]) -> np.ndarray:
    (first, top), *others = scores.items()
    best = np.full(len(top), first, np.int16)
    for code, column in others:
        best += (column > top) * (code - best)
        top = np.maximum(top, column)
    return best
