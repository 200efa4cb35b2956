"""What the train, score and evaluate steps find, on the way to the gate."""

from typing import NamedTuple

from pydantic import Field

from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.measurement import Place
from holdgate.metrics.summary import LearningCurve
from holdgate.record import Record
from holdgate.store.records.diagnosis import Cause
from holdgate.store.records.stored import Document, Stored


class ColumnStrength(NamedTuple):
    column: str
    balanced_accuracy: float  # of that column alone, cross-validated


class FitRecord(Stored):
    file = "training.json"

    strongest_columns: list[ColumnStrength]
    warning: str | None = None
    learning_curve: LearningCurve | None = None


class ScoringRecord(Stored):
    file = "score.json"

    seal: str  # of the model that was scored
    cutoff: float | None
    unchanged: bool  # it is the champion's own model
    failures: dict[int, str] = Field(default_factory=dict)  # why a past version could not be scored
    causes: list[Cause] | None = None  # None if none were looked for
    failed_before: list[str] = Field(default_factory=list)  # rules and guards, in tries with other seeds


class Drift(Record):
    """The champion's figure on rows that look new to it, beside its figure at promotion."""

    metric: str
    now: float
    then: float
    spread: float


class TrainingFacts(Record):
    """What only a run that has training rows can tell the guards."""

    overlap: dict[str, int | None]
    strongest_columns: list[ColumnStrength]
    unchanged: bool
    withdrawn: int | None = None  # the rolled-back version that this model repeats
    drift: Drift | None = None
    run: str = ""  # its name and id, as commands take them
    causes: list[Cause] | None = None
    failed_before: list[str] = Field(default_factory=list)
    vanished: list[Place] = Field(default_factory=list)  # measurements of the champion's that have lost their rows
    earlier_warnings: list[str] = Field(default_factory=list)  # of the champion's own run


class Rival(Record):
    whose: str = "the champion's"
    evaluation: Evaluation | None = None  # with its changes from this rival; by default the assessment's own


class Assessment(Stored):
    """All that the gate reads."""

    file = "evaluation.json"

    evaluation: Evaluation
    rivals: dict[str, Rival] = Field(default_factory=dict)
    facts: TrainingFacts | None = None
    warnings: list[str] = Field(default_factory=list)
    seal: str | None = None  # of the model that was scored
    baseline: int | None = None  # the version that retrains of this one must also match; by default this one

    def beside(self, rival: str) -> Evaluation | None:
        return (self.rivals[rival].evaluation or self.evaluation) if rival in self.rivals else None

    @property
    def why_alone(self) -> str:
        """Why nothing is compared, or nothing if something is."""
        if self.rivals:
            return ""
        unchanged = self.facts and self.facts.unchanged
        return "this is the champion itself" if unchanged else "there is no champion to compare with"

    @classmethod
    def from_format_1(cls, document: Document) -> Document:
        def flattened(evaluation: Document) -> Document:
            return evaluation | evaluation["extras"]

        def rival(evaluation: Document | None) -> Document:
            if evaluation is None:
                return {}
            return {"whose": evaluation["extras"].get("rival", Rival().whose), "evaluation": flattened(evaluation)}

        rivals = {name: rival(each) for name, each in document["rivals"].items()}
        return document | {"evaluation": flattened(document["evaluation"]), "rivals": rivals}
