"""Decide what the classes are and which is positive. Nothing is guessed beyond 0/1 and true/false."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from holdgate.errors import InputError, counted, listing
from holdgate.metrics.labels import Coded, encode, in_order, label_key, position, positions, spelling, value_key

MAX_CLASSES = 1_000
# What databases and spreadsheets write for a gap. NA and None are not here, as they often name a class.
_NO_LABEL = {"null", "\\n", "nan", "<na>", "#n/a"}


def encode_labels(values: Any, known_classes: Sequence[str] = ()) -> Coded:
    """Code a column of true labels. Beside two real classes, NULL and the like are missing labels."""
    labels = encode(values)
    real = [name for name in labels.names if label_key(name) not in _NO_LABEL or name in known_classes]
    if len(real) == len(labels.names) or len({*real, *known_classes}) < 2:
        return labels
    return Coded(labels.under(real), real)


def labelled_rows(labels: Coded, name: str, max_unlabelled: float, source_rows: np.ndarray | None = None) -> Any:
    """An index of the rows that have a label. Refuses a column that cannot be a label."""
    if not len(labels.codes):
        raise InputError("the table has no rows.")
    _refuse_non_classes(labels, name)
    if labels.codes.min() >= 0:
        return slice(None)
    missing = labels.codes < 0
    row = missing.argmax() + 1 if source_rows is None else source_rows[missing.argmax()]
    first = f", the first being row {row:,} of the data"
    refuse_too_many_unlabelled(name, int(missing.sum()), len(missing), max_unlabelled, first)
    return ~missing


def refuse_too_many_unlabelled(name: str, unlabelled: int, rows: int, limit: float, first: str = "") -> None:
    if unlabelled / rows > limit or unlabelled == rows:
        raise InputError(
            f"{name} has no label in {counted(unlabelled, 'row')} of {rows:,} ({unlabelled / rows:.1%}){first}. "
            f"Label them, remove them, or raise data.max_unlabelled, which is {limit:g}. "
            "For training rows that are too recent to have one, set data.label_delay."
        )


def _refuse_non_classes(labels: Coded, name: str) -> None:
    distinct, rows = len(labels.names), len(labels.codes)
    if distinct <= 20:
        return
    numbers = pd.to_numeric(pd.Series(labels.names[:1000]).str.replace(",", "."), errors="coerce")
    numeric = numbers.notna().mean() > 0.9
    fractional = numeric and (numbers.dropna() % 1 != 0).any()
    found = f"{name} has {distinct:,} different values in {rows:,} rows, such as {listing(labels.names[:3])}"
    if distinct > 0.9 * rows and not fractional:
        raise InputError(f"{found}: it looks like an id, not a class. Name the column that holds the classes.")
    if fractional or (numeric and (distinct > MAX_CLASSES or _is_sparse(labels, numbers))):
        raise InputError(f"{found}: it looks like a numeric target. holdgate gates classifiers; bin it into classes.")
    if distinct > MAX_CLASSES:
        raise InputError(f"{found}. The limit is {MAX_CLASSES:,} classes.")


def _is_sparse(labels: Coded, numbers: pd.Series) -> bool:
    """Class numbers count up from 0 or 1 or are well filled; ages and prices are neither."""
    counts_up = numbers.min() <= 1 and numbers.max() < 1.1 * len(labels.names)
    return not counts_up and bool((np.bincount(labels.codes[labels.codes >= 0]) < 5).mean() > 0.1)


def choose_classes(
    labelled: Sequence[str], predicted: Sequence[Sequence[str]], scored: Sequence[Sequence[str]], positive: object
) -> tuple[list[str], int | None]:
    """The classes in order, and the position of the positive one if there are two."""
    found = {label_key(name): name for name in reversed(labelled)}
    for names, what in [
        *((names, "predictions") for names in predicted),
        *((names, "score columns") for names in scored),
    ]:
        places = positions(names, list(found.values()))
        new = {label_key(name): spelling(name) for name, place in zip(names, places, strict=True) if place < 0}
        if new and max(places) < 0 and len(new) + len(found) > 2:
            raise InputError(
                f"the {what} ({listing(in_order(names))}) and the labels ({listing(in_order(found.values()))}) "
                "have no class in common. Spell the classes the same way in both."
            )
        found |= new
    classes = in_order(found.values())

    if positive is None:
        if len(classes) > 2:
            return classes, None
        by_value = {value_key(name): name for name in classes}
        if not by_value.keys() <= {"0", "1"} or len(by_value) < len(classes):
            raise InputError(
                f"say which class is positive (--positive, or data.positive in a config). Found: {listing(classes)}."
            )
        positive = by_value.get("1") or _opposite(classes[0])
    if position(positive, classes) is None:
        if len(classes) > 1:
            raise InputError(f"the positive label {str(positive)!r} is none of the classes found: {listing(classes)}.")
        classes.append(spelling(positive))
    if len(classes) > 2:
        raise InputError(
            f"a positive label suits two classes, but there are {len(classes)}: {listing(classes)}. "
            "Mend the stray labels, or leave the positive label out."
        )
    if len(classes) == 1:
        classes.append(_opposite(classes[0]))
    classes = in_order(classes)
    return classes, position(positive, classes)


def _opposite(name: str) -> str:
    return {"0": "1", "1": "0", "true": "False", "false": "True"}.get(name.lower(), f"not {name}")
