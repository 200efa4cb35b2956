"""A labelled table made ready for training: typed, with its classes and features known."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from holdgate.config.schema import ColumnKind, Config, LabelDelay
from holdgate.errors import InputError, listing
from holdgate.metrics.classes import encode_labels, labelled_rows
from holdgate.metrics.labels import Coded
from holdgate.tables.columns import apply_kinds, infer_kind, refuse_lost_slices, type_where_possible
from holdgate.tables.dates import date_share, read_dates
from holdgate.tables.learning import learn_reading
from holdgate.tables.reading import TableReading
from holdgate.tables.table import Table, fold, is_text, without_gaps


@dataclass(frozen=True)
class Dataset:
    table: Table  # labelled rows only
    labels: Coded
    features: dict[str, ColumnKind]
    source_rows: np.ndarray  # each row's number in the source, from 1
    reading: TableReading


def code_columns(config: Config) -> list[str]:
    """The columns that a file must give as they are written, since 3.10 may not be 3.1 there."""
    data = config.data
    stated = [name for name, kind in data.types.items() if kind != "number"]
    return [str(data.label), *data.key, *filter(None, [config.split.group]), *config.slice_columns, *stated]


def prepare(table: Table, config: Config) -> Dataset:
    data, split = config.data, config.split
    label = table.find(str(data.label))
    table, labels, numbers = _labelled(table, label, config)
    notes, slices = list(table.notes), {table.find(name) for name in config.slice_columns}

    stated = {table.find(name): kind for name, kind in data.types.items()}
    roles = {table.find(name) for name in [*data.key, data.weight, split.group, split.time] if name}
    ignored = {table.find(name) for name in data.ignore}
    kinds: dict[str, ColumnKind] = {}
    for name in sorted(set(table.names) - {label} - roles - ignored, key=lambda name: (fold(name), name)):
        if table.column(name).null_count == len(table):
            notes.append(f"Column {name!r} is empty, so it is not a feature.")
        else:
            kinds[name] = stated.get(name) or infer_kind(table, name, name in slices)

    features = {name: kind for name, kind in kinds.items() if kind != "text" or config.model.brings_preprocessing}
    if unused := [name for name in kinds if name not in features]:
        notes.append(f"Not features, as they look like identifiers or free text: {listing(unused)}. See data.types.")
    if not features:
        raise InputError("no column is left for the model to learn from. See data.ignore and data.types.")

    if guessed := [name for name, kind in features.items() if kind == "number" and _is_declared_text(table, name)]:
        notes.append(f"Stored as text, but read as the numbers that they hold: {listing(guessed)}. See data.types.")

    # Past models and row identities may use the ignored columns, so they are typed too, but never stop a run.
    unseen = {name: stated.get(name) for name in sorted(ignored - roles - {label})}
    unseen |= {name: infer_kind(table, name, True) for name in slices & unseen.keys() - stated.keys()}
    typed = type_where_possible(apply_kinds(replace(table, notes=notes), features | role_kinds(table, config)), unseen)
    refuse_lost_slices(table, typed, config.slice_columns)
    return Dataset(typed, labels, features, numbers, learn_reading(table, typed, features))


def role_kinds(table: Table, config: Config) -> dict[str, ColumnKind]:
    kinds: dict[str, ColumnKind] = {}
    for name in map(table.find, filter(None, [*config.data.key, config.split.group])):
        column = table.column(name)
        if date_share(column[:1000]) and date_share(without_gaps(column) if is_text(column) else column) == 1:
            kinds[name] = "date"
    if time := config.split.time:
        kinds[table.find(time)] = "date" if date_share(table.column(time)) > 0.95 else "number"
    if config.data.weight:
        kinds[table.find(config.data.weight)] = "number"
    return kinds


def _is_declared_text(table: Table, name: str) -> bool:
    return name in table.declared and is_text(table.column(name))


def _labelled(table: Table, label: str, config: Config) -> tuple[Table, Coded, np.ndarray]:
    """The rows that have a label, their labels, and their numbers in the source."""
    labels, numbers, notes = encode_labels(table.series(label)), np.arange(1, len(table) + 1), list(table.notes)
    if delay := config.data.label_delay:
        due = _label_is_due(table, delay)
        labels, numbers = labels.take(due), numbers[due]
        notes.append(f"Rows left out as too recent to be labelled (data.label_delay): {(~due).sum():,}.")
    keep = labelled_rows(labels, f"column {label!r}", config.data.max_unlabelled, numbers)
    if len(missing := numbers[labels.codes < 0]):
        marks = table.take(missing - 1).series(label).dropna().unique()
        written = f" (written {listing(marks, 3)})" if len(marks) else ""
        notes.append(f"Rows left out because they have no label: {len(missing):,}{written}.")
    if len(numbers := numbers[keep]) < len(table):
        table = table.take(numbers - 1)
        labels = encode_labels(table.series(label), labels.names)
    return replace(table, notes=notes), labels, numbers


def _label_is_due(table: Table, delay: LabelDelay) -> np.ndarray:
    """A recent row is left out even if it has a label: the labels that come early are not a fair sample."""
    times = read_dates(table, delay.column).moments.to_numpy()
    past = times[times <= np.datetime64(datetime.now(UTC).replace(tzinfo=None))]
    if not len(past):
        raise InputError(f"data.label_delay: column {delay.column!r} holds no date in the past.")
    due = ~(times > past.max() - np.timedelta64(round(delay.days * 86_400), "s"))
    if not due.any():
        raise InputError(f"data.label_delay: every row is within {delay.days:g} days of the newest. Add older rows.")
    return due
