"""A fitted model with its cutoff and its way of reading input."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from holdgate.config.schema import ColumnKind, Source
from holdgate.errors import HoldgateError, InputError, describe
from holdgate.metrics.labels import Coded, label_key
from holdgate.models.features import Feature, as_frame, prepare_features, read_features
from holdgate.models.one_row import OneRow
from holdgate.models.scoring import raw_scores
from holdgate.models.shortcut import Shortcut, find_shortcut
from holdgate.models.unfamiliar import ReliedOn, unfamiliar_columns
from holdgate.store.records.card import Card
from holdgate.tables.conforming import conform
from holdgate.tables.json_rows import table_of_rows
from holdgate.tables.sources import ReadContext, origin, read_table
from holdgate.tables.table import Table, about
from holdgate.tables.wanted import Wanted


@dataclass(frozen=True)
class Model:
    """What `holdgate.load_champion` returns. Input is a DataFrame, records, or the path of a table."""

    estimator: Any
    card: Card
    version: int | None = None
    relied_on: ReliedOn | None = None

    def __repr__(self) -> str:
        return f"Model(version={self.version}, classes={self.classes}, cutoff={self.cutoff})"

    @property
    def classes(self) -> list[Any]:
        """In the order of the columns of `predict_proba`."""
        return self._labels.tolist()

    @property
    def cutoff(self) -> float | None:
        return self.card.cutoff

    def predict(self, data: Any) -> np.ndarray:
        """Labels, by the cutoff that the model was judged with."""
        return self._labels[self.card.choose(self._scores_of(data))]

    def predict_proba(self, data: Any) -> np.ndarray:
        if self.card.score_kind != "probability":
            raise InputError("this model gives no probabilities. Use predict.")
        return self._scores_of(data)

    def scores(self, table: Table, notes: list[str] | None = None) -> np.ndarray:
        """What is worth saying about the table is added to `notes`."""
        columns = self._features(table, self.card.features, notes)
        if not len(table):
            return np.empty((0, len(self.card.outputs)))
        try:
            if self._shortcut:
                scores = self._shortcut.of_columns(columns, len(table))
            else:
                scores = raw_scores(self.estimator, as_frame(columns, self.card.prepared))
        except Exception as error:
            raise HoldgateError(f"the model failed to predict ({describe(error)}). {self.card.saved_with}") from error
        if scores.shape != (len(table), len(self.card.outputs)) or not np.isfinite(scores).all():
            raise InputError("the model did not give a finite score for every row and class.")
        return scores

    def outputs(self, table: Table, notes: list[str] | None = None) -> pd.DataFrame:
        """`prediction`, then `score_CLASS` for each class if the model gives scores."""
        scores = self.scores(table, notes)
        frame = pd.DataFrame({"prediction": np.array(self.card.outputs, object)[self.card.choose(scores)]})
        if self.card.score_kind == "none":
            return frame
        return frame.join(pd.DataFrame(scores, columns=[f"score_{name}" for name in self.card.outputs]))

    def read(self, source: Source, context: ReadContext, others: Sequence[str] = (), to_predict: bool = True) -> Table:
        """A source that should have the model's columns, and `others`."""
        features, reading = self.card.features, self.card.reading
        numbers = [name for name, kind in features.items() if kind == "number" and not reading.of(name).thousands]
        source = source.model_copy(update={"encoding": source.encoding or self.card.encoding})
        wanted = Wanted([*others, *features], numbers, every_row=to_predict)
        return read_table(source, context, wanted, may_be_empty=not to_predict)

    def _features(self, table: Table, kinds: Mapping[str, ColumnKind], notes: list[str] | None) -> dict[str, Feature]:
        reading = self.card.reading
        typed = conform(replace(table.select(kinds), notes=[]), kinds, reading)
        columns = read_features(typed, kinds, reading)
        if notes is not None:
            notes += [*typed.notes, *unfamiliar_columns(columns, reading, self.relied_on)]
        return prepare_features(columns, reading) if self.card.prepared else columns

    def _scores_of(self, data: Any) -> np.ndarray:
        notes: list[str] = []
        if isinstance(data, str | Path):
            with about(origin(source := Source(path=str(data)), ReadContext())):
                scores = self.scores(self.read(source, ReadContext()), notes)
        elif (row := _only_row(data)) is None:
            scores = self.scores(_as_table(data, self.card), notes)
        elif (scores := self._scores_of_row(row, notes)) is None:
            scores = self.scores(_as_table(data if isinstance(data, pd.DataFrame) else [row], self.card), notes := [])
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return scores

    def _scores_of_row(self, row: Mapping[str, object], notes: list[str]) -> Any:
        """None if anything about it is unusual, for the way of tables to handle or to explain."""
        if not (self._shortcut and self.card.features.keys() <= row.keys()):
            return None
        features, left = self._one_row.read(row)
        if left:
            kinds = {name: self.card.features[name] for name in left}
            for name, column in self._features(Table.of_columns([(n, [row[n]]) for n in left]), kinds, notes).items():
                features[name] = column.names[column.codes[0]] if isinstance(column, Coded) else column[0]
        try:
            scores = self._shortcut.of_row(features)
        except Exception:
            return None
        return scores if np.isfinite(scores).all() else None

    @cached_property
    def _shortcut(self) -> Shortcut | None:
        return find_shortcut(self.estimator) if self.card.prepared else None

    @cached_property
    def _one_row(self) -> OneRow:
        return OneRow(self.card)

    @cached_property
    def _labels(self) -> np.ndarray:
        names = self.card.outputs
        if self.card.label_type == "text":
            return np.array(names, object)
        return np.array([int(label_key(name)) for name in names], bool if self.card.label_type == "boolean" else int)


def _only_row(data: Any) -> Mapping[str, object] | None:
    if isinstance(data, pd.DataFrame):
        if len(data) != 1 or not data.columns.is_unique:
            return None
        return dict(zip(data.columns.tolist(), data.to_numpy(object)[0].tolist(), strict=True))
    row = data[0] if isinstance(data, list) and len(data) == 1 else data
    return (
        row if isinstance(row, dict) and (row is not data or all(map(pd.api.types.is_scalar, row.values()))) else None
    )


def _as_table(data: Any, card: Card) -> Table:
    if isinstance(data, list) and data and all(isinstance(row, dict) for row in data):
        return table_of_rows(data)  # pandas would make floats of a column of codes that has a gap
    return Table.of_frame(data if isinstance(data, pd.DataFrame) else pd.DataFrame(data), card.features)
