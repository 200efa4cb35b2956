"""Step 4: the confusion matrix and the metrics, beside those of past champions."""

from collections.abc import Mapping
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
    if scoring["unchanged"] or not frozen["rivals"]:
        assessment = Assessment(holdout.measure())
    else:
        assessment = _beside_rivals(holdout, frozen, scoring)
    assessment.seal = scoring["seal"]
    assessment.facts = (assessment.facts or {}) | {
        "overlap": frozen["overlap"],
        "strongest_columns": training["strongest_columns"],
        "unchanged": scoring["unchanged"],
    }
    assessment.warnings[:0] = [*frozen["warnings"], *filter(None, [training.get("warning")])]
    assessment.evaluation.notes[:0] = frozen["notes"]
    if curve := training.get("learning_curve"):
        assessment.evaluation.extras["learning_curve"] = curve
    return assessment


def _beside_rivals(holdout: Holdout, frozen: Mapping[str, Any], scoring: Mapping[str, Any]) -> Assessment:
    versions = {name: Version(**stored) for name, stored in frozen["rivals"].items()}
    champion, compared, caveats = versions["champion"], {}, {}
    for version in dict.fromkeys(versions.values()):
        compared[version], caveats[version] = holdout.beside(version, scoring["failures"].get(str(version.version)))
        if version != champion:
            compared[version].extras["rival"] = f"version {version.version}'s"
    rivals, warnings = {name: compared[version] for name, version in versions.items()}, list(caveats.values())
    repeated = [stored["version"] for stored in frozen["withdrawn"] if holdout.repeats(Version(**stored))]
    facts: dict[str, Any] = {"withdrawn": max(repeated, default=None)}

    if not caveats[champion]:  # it was scored on today's rows, which may flatter or handicap it
        facts["drift"] = None if frozen["champion_by_key"] else holdout.champion_on_new_rows(champion)
        if scoring["damage"]:
            rivals[AS_PROMOTED], basis = holdout.beside_as_promoted(champion)
            rivals[AS_PROMOTED].extras["rival"] = "the champion's earlier"
            warnings.append(f"{scoring['damage']}, so the regression guard also compares with {basis}")
        else:
            warnings.append(fall_since_promotion(compared[champion], champion))
    return Assessment(compared[champion], rivals, facts, list(filter(None, warnings)))
