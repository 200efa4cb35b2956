"""Step 4: the confusion matrix and the metrics, beside those of past champions."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from holdgate.config import Config
from holdgate.data.table import Table
from holdgate.errors import InputError
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.measurement import MIN_ROWS
from holdgate.steps.measuring import measure_outputs
from holdgate.steps.past import beside_figures, figures_at_promotion
from holdgate.store.run import Run
from holdgate.store.version import Version

MIN_SHARED = 0.25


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
    holdout = _Holdout(run, config, scoring["cutoff"], curves)
    warnings = [*frozen["warnings"], *filter(None, [training.get("warning")])]
    facts = {"overlap": frozen["overlap"], "strongest_columns": training["strongest_columns"]}
    facts["withdrawn"] = None if scoring["unchanged"] else frozen["withdrawn"]

    if scoring["unchanged"] or not frozen["rivals"]:
        evaluation, rivals = holdout.measure(), None
    else:
        versions = {name: Version(**stored) for name, stored in frozen["rivals"].items()}
        compared = {}
        for version in dict.fromkeys(versions.values()):
            compared[version], caveat = holdout.beside(version, scoring["failures"].get(str(version.version)))
            warnings += filter(None, [caveat])
            if version == versions["champion"] and not caveat and not config.data.key:
                facts["drift"] = holdout.champion_on_new_rows(version)
        rivals = {name: compared[version] for name, version in versions.items()}
        evaluation = rivals["champion"]
    evaluation.notes[:0] = frozen["notes"]
    if curve := training.get("learning_curve"):
        evaluation.extras["learning_curve"] = curve
    return Assessment(evaluation, rivals, facts, warnings, scoring["seal"])


class _Holdout:
    def __init__(self, run: Run, config: Config, cutoff: float | None, curves: bool) -> None:
        self._run, self._config, self._cutoff, self._curves = run, config, cutoff, curves
        self._table = Table(run.folder.read_table("holdout.parquet"))
        self._ids = run.folder.read_table("holdout_ids.parquet").to_pandas()
        self._own = run.folder.read_table("predictions.parquet").to_pandas()
        if not config.split.group and self._ids["unit"].duplicated().mean() > 0.05:
            # Copies are not fresh evidence, so intervals take each set of them as a group.
            arrow = self._table.arrow.append_column("holdgate copies", [pd.factorize(self._ids["unit"])[0]])
            split = config.split.model_copy(update={"group": "holdgate copies"})
            self._table, self._config = Table(arrow), config.model_copy(update={"split": split})

    def measure(self, *others: pd.DataFrame, rows: np.ndarray | None = None) -> Evaluation:
        table, own = (self._table, self._own) if rows is None else (self._table.take(rows), self._own.iloc[rows])
        classes, curves = self._run.frozen["classes"], self._curves and rows is None
        return measure_outputs(table, self._config, classes, [own, *others], self._cutoff, curves=curves)

    def beside(self, version: Version, failure: str | None) -> tuple[Evaluation, str | None]:
        """The best comparison that can be had, and a warning if it is not the usual one."""
        try:
            if failure is None:
                return self.measure(self._predictions_of(version)), None
        except InputError as error:  # it knows other classes
            failure = str(error)
        alone, lead = self.measure(), f"version {version.version} could not be scored ({failure.rstrip('.')}), so"
        if (shared := self._on_stored_predictions(version)) is None:
            caveat = f"{lead} the comparison is unpaired, with its figures at promotion"
            return beside_figures(alone, figures_at_promotion(version)), caveat
        changes = {m.place: m.change for m in shared.measurements}
        for m in alone.measurements:
            m.change = changes.get(m.place)
        alone.extras["champion"] = shared.extras["champion"]
        return (
            alone,
            f"{lead} the comparison uses its stored predictions for the {shared.rows:,} hold-out rows both share",
        )

    def champion_on_new_rows(self, champion: Version) -> dict[str, Any] | None:
        """Its score on rows that look new to it, beside its figure at promotion."""
        rows, figures = np.flatnonzero(self._judged_at(champion) < 0), figures_at_promotion(champion)
        then = figures.find("roc_auc") or figures.find("balanced_accuracy")
        if then is None or len(rows) < MIN_ROWS:
            return None
        job, outputs = self._config.model_copy(update={"rules": [], "slices": []}), self._predictions_of(champion)
        now = measure_outputs(self._table.take(rows), job, self._run.frozen["classes"], [outputs.iloc[rows]]).find(
            then.metric
        )
        if now is None or now.rows < MIN_ROWS or math.isnan(spread := math.hypot(now.spread, then.spread)):
            return None
        return {"metric": then.metric, "now": now.value, "then": then.value, "spread": spread}

    def _on_stored_predictions(self, version: Version) -> Evaluation | None:
        judged_at = self._judged_at(version)
        rows = np.flatnonzero(judged_at >= 0)
        if len(rows) < max(MIN_ROWS, MIN_SHARED * len(judged_at)):
            return None
        stored = version.folder.read_table("predictions.parquet").to_pandas()
        try:
            shared = self.measure(stored.iloc[judged_at[rows]], rows=rows)
        except InputError:
            return None
        return None if shared.positive and min(shared.class_rows) < MIN_ROWS else shared

    def _judged_at(self, version: Version) -> np.ndarray:
        return self._ids[f"judged_at_{version.version}"].to_numpy()

    def _predictions_of(self, version: Version) -> pd.DataFrame:
        return self._run.folder.read_table(f"predictions_{version.version}.parquet").to_pandas()
