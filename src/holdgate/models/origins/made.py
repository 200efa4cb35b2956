"""A model that is ready to be sealed."""

import re
from dataclasses import dataclass

from holdgate.config.schema import ColumnKind
from holdgate.errors import InputError
from holdgate.metrics.summary import LearningCurve
from holdgate.models.trust import trusted_by
from holdgate.store.records.card import Card, LabelType, ScoreKind
from holdgate.store.run import Run
from holdgate.store.seal import CODE, SealedModel
from holdgate.tables.reading import TableReading
from holdgate.tables.table import fold

_USUAL_CUTOFF = {"probability": 0.5, "margin": 0.0, "none": None}


@dataclass(kw_only=True)
class Made:
    content: bytes
    model_format: str
    score_kind: ScoreKind
    outputs: list[str]  # the class that each column of its scores stands for
    features: dict[str, ColumnKind]
    cutoff: float | None = None  # if one was chosen for it
    warning: str | None = None
    learning_curve: LearningCurve | None = None

    def sealed(self, run: Run, code: bytes) -> SealedModel:
        record, config = run.training, run.config
        card = Card(
            outputs=self.outputs,
            positive=record.positive,
            cutoff=self._cutoff(run),
            score_kind=self.score_kind,
            label_type=_label_type(record.classes),
            features=self.features,
            prepared=not config.model.brings_preprocessing,
            encoding=config.data.encoding,
            reading=self._reading(record.reading),
            libraries=record.libraries,
            trust=trusted_by(config.model),
            run=run.id,
            model_format=self.model_format,
            files={},
        )
        return SealedModel.of(card, {f"model.{self.model_format}": self.content} | ({CODE: code} if code else {}))

    def _reading(self, reading: TableReading) -> TableReading:
        """Under the model's own names for its columns, which an imported one may spell differently."""
        by_fold = {fold(name): column for name, column in reading.columns.items()}
        found = {name: reading.columns.get(name) or by_fold.get(fold(name)) for name in self.features}
        return reading.model_copy(update={"columns": {name: column for name, column in found.items() if column}})

    def _cutoff(self, run: Run) -> float | None:
        if not (stated := run.config.cutoff):
            return None if run.training.positive is None else _USUAL_CUTOFF[self.score_kind]
        if self.score_kind == "none":
            raise InputError(
                "cutoff: this estimator has neither predict_proba nor decision_function. Remove the cutoff."
            )
        return self.cutoff if stated.fixed is None else stated.fixed


def _label_type(classes: list[str]) -> LabelType:
    if {name.lower() for name in classes} == {"true", "false"}:
        return "boolean"
    return "integer" if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes) else "text"
