"""model.json: all that serving needs besides the model's own files."""

from typing import Literal

import numpy as np

from holdgate.config.schema import ColumnKind
from holdgate.record import Record
from holdgate.store.records.stored import Document, Stored
from holdgate.tables.reading import TableReading

ScoreKind = Literal["probability", "margin", "none"]
LabelType = Literal["text", "integer", "boolean"]


class UnsealedCode(Record):
    """Format 1 kept no copy of the user's code, only where it was and a hash of each function and class."""

    folder: str | None
    hashes: dict[str, str]


class Card(Stored):
    file = "model.json"

    outputs: list[str]  # the class that each of the estimator's classes_ stands for
    positive: str | None
    cutoff: float | None
    score_kind: ScoreKind
    label_type: LabelType
    features: dict[str, ColumnKind]
    prepared: bool
    encoding: str | None
    reading: TableReading
    libraries: dict[str, str]
    trust: list[str]
    run: str
    model_format: str
    files: dict[str, str]  # the hash of each
    unsealed_code: UnsealedCode | None = None

    @property
    def saved_with(self) -> str:
        return f"It was saved with {', '.join(map(' '.join, self.libraries.items()))}."

    def choose(self, scores: np.ndarray) -> np.ndarray:
        """Each row's predicted class, as a position in `outputs`."""
        if self.positive is None or self.cutoff is None:
            return scores.argmax(1)
        positive = self.outputs.index(self.positive)
        return np.where(scores[:, positive] >= self.cutoff, positive, 1 - positive)

    @classmethod
    def from_format_1(cls, document: Document) -> Document:
        code = UnsealedCode(folder=document["code_folder"], hashes=document["code"])
        files = {"model.skops": document["sha256"]}
        reading = TableReading(decimal=document["decimal"], day_first=document["day_first"], merges_categories=True)
        return document | {"model_format": "skops", "files": files, "unsealed_code": code, "reading": reading}
