"""A labelled table made ready for training: typed, with its classes and features known."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from holdgate.config.schema import ColumnKind, Config
from holdgate.errors import InputError, listing
from holdgate.metrics.classes import labelled_rows
from holdgate.metrics.labels import Coded, encode
from holdgate.tables.columns import apply_kinds, infer_kind
from holdgate.tables.dates import date_share
from holdgate.tables.reading import TableReading
from holdgate.tables.table import Table, fold


@dataclass(frozen=True)
class Dataset:
    table: Table  # labelled rows only
    labels: Coded
    features: dict[str, ColumnKind]
    source_rows: np.ndarray  # each row's number in the source, from 1

    @property
    def reading(self) -> TableReading:
        return TableReading(decimal=self.table.decimal, day_first=self.table.day_first)


def prepare(table: Table, config: Config) -> Dataset:
    data, split = config.data, config.split
    label = table.find(str(data.label))
    labels = encode(table.series(label))
    keep = labelled_rows(labels, f"column {label!r}", data.max_unlabelled)
    numbers, notes = np.arange(1, len(table) + 1)[keep], list(table.notes)
    if unlabelled := len(table) - len(numbers):
        notes.append(f"Rows left out because they have no label: {unlabelled:,}.")
        table, labels = table.take(numbers - 1), labels.take(keep)

    stated = {table.find(name): kind for name, kind in data.types.items()}
    roles = {table.find(name) for name in [*data.key, data.weight, split.group, split.time] if name}
    ignored = {table.find(name) for name in data.ignore}
    kinds: dict[str, ColumnKind] = {}
    for name in sorted(set(table.names) - {label} - roles - ignored, key=lambda name: (fold(name), name)):
        if table.column(name).null_count == len(table):
            notes.append(f"Column {name!r} is empty, so it is not a feature.")
        else:
            kinds[name] = stated.get(name) or infer_kind(table, name)

    features = {name: kind for name, kind in kinds.items() if kind != "text" or config.model.brings_preprocessing}
    if unused := [name for name in kinds if name not in features]:
        notes.append(f"Not features, as they look like identifiers or free text: {listing(unused)}. See data.types.")
    if not features:
        raise InputError("no column is left for the model to learn from. See data.ignore and data.types.")

    kinds = features | role_kinds(table, config)
    table = apply_kinds(replace(table, notes=notes), kinds)
    # Past models and row identities may use the ignored columns, so they are typed too, but never stop a run.
    for name in sorted(ignored - roles - {label}):
        with suppress(InputError):
            table = replace(apply_kinds(table, {name: stated.get(name) or infer_kind(table, name)}), notes=table.notes)
    return Dataset(table, labels, features, numbers)


def role_kinds(table: Table, config: Config) -> dict[str, ColumnKind]:
    kinds: dict[str, ColumnKind] = {}
    for name in map(table.find, filter(None, [*config.data.key, config.split.group, config.split.time])):
        if date_share(table.column(name)) > 0.95:
            kinds[name] = "date"
    if config.split.time:
        kinds.setdefault(table.find(config.split.time), "number")
    if config.data.weight:
        kinds[table.find(config.data.weight)] = "number"
    return kinds
