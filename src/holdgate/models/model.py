"""A fitted model with its cutoff and its way of reading input."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from holdgate.config.schema import Source
from holdgate.errors import HoldgateError, InputError, describe
from holdgate.metrics.labels import label_key
from holdgate.models.features import feature_frame
from holdgate.store.records.card import Card, ScoreKind
from holdgate.tables.sources import ReadContext, origin, read_table
from holdgate.tables.table import Table, about


def score_kind(estimator: Any) -> ScoreKind:
    if hasattr(estimator, "predict_proba"):
        return "probability"
    return "margin" if hasattr(estimator, "decision_function") else "none"


def raw_scores(estimator: Any, frame: pd.DataFrame) -> np.ndarray:
    """A column per class of the estimator."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X (does not have valid|has) feature names|Found unknown categories")
        if score_kind(estimator) == "probability":
            return np.asarray(estimator.predict_proba(frame), float)
        if score_kind(estimator) == "none":
            return np.ravel(estimator.predict(frame))[:, None] == np.asarray(estimator.classes_)
        margin = np.asarray(estimator.decision_function(frame), float)
        return np.column_stack([-margin, margin]) if margin.ndim == 1 else margin


@dataclass(frozen=True)
class Model:
    """What `holdgate.load_champion` returns. Input is a DataFrame, records, or the path of a table."""

    estimator: Any
    card: Card
    version: int | None = None

    def __repr__(self) -> str:
        return f"Model(version={self.version}, classes={self.classes}, cutoff={self.cutoff})"

    @property
    def classes(self) -> list[Any]:
        """In the order of the columns of `predict_proba`."""
        return self._as_labels(self.card.outputs).tolist()

    @property
    def cutoff(self) -> float | None:
        return self.card.cutoff

    def predict(self, data: Any) -> np.ndarray:
        """Labels, by the cutoff that the model was judged with."""
        return self._as_labels(self.card.outputs)[self.choose(self._scores_of(data))]

    def predict_proba(self, data: Any) -> np.ndarray:
        if self.card.score_kind != "probability":
            raise InputError("this model gives no probabilities. Use predict.")
        return self._scores_of(data)

    def outputs(self, table: Table) -> pd.DataFrame:
        """`prediction`, then `score_CLASS` for each class if the model gives scores."""
        scores = self.scores(table)
        frame = pd.DataFrame({"prediction": np.array(self.card.outputs, object)[self.choose(scores)]})
        if self.card.score_kind == "none":
            return frame
        return frame.join(pd.DataFrame(scores, columns=[f"score_{name}" for name in self.card.outputs]))

    def choose(self, scores: np.ndarray) -> np.ndarray:
        if self.card.positive is None or self.card.cutoff is None:
            return scores.argmax(1)
        positive = self.card.outputs.index(self.card.positive)
        return np.where(scores[:, positive] >= self.card.cutoff, positive, 1 - positive)

    def read(self, path: str, sheet: str | None = None, key: Sequence[str] = ()) -> Table:
        source = Source(path=path, sheet=sheet, encoding=self.card.encoding)
        return read_table(source, ReadContext(), [*self.card.features, *key])

    def as_in_training(self, table: Table) -> Table:
        """What a new file leaves in doubt is read as it was in training."""
        day_first = self.card.day_first if table.day_first is None else table.day_first
        return replace(table, decimal=table.decimal or self.card.decimal, day_first=day_first)

    def scores(self, table: Table) -> np.ndarray:
        frame = feature_frame(self.as_in_training(table), self.card.features, self.card.prepared)
        if not len(frame):
            return np.empty((0, len(self.card.outputs)))
        try:
            scores = raw_scores(self.estimator, frame)
        except Exception as error:
            raise HoldgateError(f"the model failed to predict ({describe(error)}). {self.card.saved_with}") from error
        if scores.shape != (len(frame), len(self.card.outputs)) or not np.isfinite(scores).all():
            raise InputError("the model did not give a finite score for every row and class.")
        return scores

    def _scores_of(self, data: Any) -> np.ndarray:
        if not isinstance(data, str | Path):
            one_record = isinstance(data, dict) and all(map(pd.api.types.is_scalar, data.values()))
            return self.scores(Table.of_frame(pd.DataFrame([data] if one_record else data)))
        with about(origin(Source(path=str(data)), ReadContext())):
            return self.scores(self.read(str(data)))

    def _as_labels(self, names: list[str]) -> np.ndarray:
        if self.card.label_type == "text":
            return np.array(names, object)
        return np.array([int(label_key(name)) for name in names], bool if self.card.label_type == "boolean" else int)
