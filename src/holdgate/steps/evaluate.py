"""Step 4: the confusion matrix and the metrics, beside those of past champions."""

from dataclasses import dataclass, field
from typing import Any

from holdgate.config import Config
from holdgate.metrics.evaluation import Evaluation
from holdgate.rules import AS_PROMOTED
from holdgate.steps.comparing import Holdout, fall_since_promotion
from holdgate.store.run import Run
from holdgate.store.version import Version


@dataclass
class Assessment:
    """All that the gate reads. Stored as evaluation.json."""

    evaluation: Evaluation
    rivals: dict[str, Evaluation] | None = None  # by rival; the champion's is `evaluation` itself
    facts: dict[str, Any] | None = None  # for the guards that need training rows
    warnings: list[str] = field(default_factory=list)
    seal: str | None = None  # of the model that was scored

    def save(self, run: Run) -> None:
        own = self.evaluation
        rivals = {name: None if each is own else each.to_stored() for name, each in (self.rivals or {}).items()}
        run.folder.write_json("evaluation.json", vars(self) | {"evaluation": own.to_stored(), "rivals": rivals})

    @classmethod
    def load(cls, run: Run) -> "Assessment":
        stored = run.folder.read_json("evaluation.json")
        own = Evaluation.from_stored(stored.pop("evaluation"))
        rivals = {name: Evaluation.from_stored(each) if each else own for name, each in stored.pop("rivals").items()}
        return cls(own, rivals or None, **stored)


def evaluate(run: Run) -> Evaluation:
    assessment = assess(run, run.config, curves=True)
    assessment.save(run)
    return assessment.evaluation


def assess(run: Run, config: Config, curves: bool = False) -> Assessment:
    """Measure a run's stored predictions for these rules: its own, or others in a replay."""
    frozen, scoring = run.frozen, run.folder.read_json("score.json")
    training = run.folder.read_json("training.json")
    holdout = Holdout(run, config, scoring["cutoff"], curves)
    warnings = [*frozen["warnings"], *filter(None, [training.get("warning")])]
    facts = {"overlap": frozen["overlap"], "strongest_columns": training["strongest_columns"]}
    facts |= {"unchanged": scoring["unchanged"], "withdrawn": None}
    if not scoring["unchanged"]:
        withdrawn = [Version(**stored) for stored in frozen["withdrawn"]]
        facts["withdrawn"] = max((version.version for version in withdrawn if holdout.repeats(version)), default=None)

    if scoring["unchanged"] or not frozen["rivals"]:
        evaluation, rivals = holdout.measure(), None
    else:
        versions = {name: Version(**stored) for name, stored in frozen["rivals"].items()}
        champion, compared, caveats = versions["champion"], {}, {}
        for version in dict.fromkeys(versions.values()):
            compared[version], caveats[version] = holdout.beside(version, scoring["failures"].get(str(version.version)))
            if version != champion:
                compared[version].extras["rival"] = f"version {version.version}'s"
        rivals = {name: compared[version] for name, version in versions.items()}
        evaluation = rivals["champion"]
        warnings += filter(None, caveats.values())
        if not caveats[champion]:
            facts["drift"] = None if frozen["champion_by_key"] else holdout.champion_on_new_rows(champion)
            if damage := scoring["damage"]:
                rivals[AS_PROMOTED], basis = holdout.beside_as_promoted(champion)
                rivals[AS_PROMOTED].extras["rival"] = "the champion's earlier"
                warnings.append(f"{damage}, so the regression guard also compares with {basis}")
            else:
                warnings += filter(None, [fall_since_promotion(evaluation, champion)])
    evaluation.notes[:0] = frozen["notes"]
    if curve := training.get("learning_curve"):
        evaluation.extras["learning_curve"] = curve
    return Assessment(evaluation, rivals, facts, warnings, scoring["seal"])
