"""A run's hold-out, measured beside past champions in the fairest way that can be had."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from holdgate.comparison.measuring import measure_headline, measure_outputs
from holdgate.comparison.rivals import figures_at_promotion, stored_predictions
from holdgate.comparison.unpaired import compare_unpaired
from holdgate.config import Config
from holdgate.errors import HoldgateError, InputError
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.labels import label_key
from holdgate.metrics.measurement import MIN_ROWS, TOLERANCE, Place
from holdgate.metrics.predictions import cross
from holdgate.store.records.assessment import Drift
from holdgate.store.run import Run
from holdgate.store.version import Version
from holdgate.tables.table import Table

MIN_SHARED = 0.25


class Comparison(NamedTuple):
    evaluation: Evaluation
    caveat: str | None = None  # why it is not the usual, paired one


class Holdout:
    def __init__(self, run: Run, config: Config, cutoff: float | None, curves: bool) -> None:
        self._run, self._config, self._cutoff, self._curves = run, config, cutoff, curves
        self._table = Table(run.folder.read_table("holdout.parquet"))
        self._ids = run.folder.read_table("holdout_ids.parquet").to_pandas()
        self._challenger = run.folder.read_table("predictions.parquet").to_pandas()
        if not config.split.group and self._ids["unit"].duplicated().mean() > 0.05:
            # Copies are not fresh evidence, so intervals take each set of them as a group.
            arrow = self._table.arrow.append_column("holdgate copies", [pd.factorize(self._ids["unit"])[0]])
            split = config.split.model_copy(update={"group": "holdgate copies"})
            self._table, self._config = Table(arrow), config.model_copy(update={"split": split})

    def measure(self, *others: pd.DataFrame, rows: np.ndarray | None = None) -> Evaluation:
        table, challenger = (
            (self._table, self._challenger) if rows is None else (self._table.take(rows), self._challenger.iloc[rows])
        )
        classes, curves = self._run.training.classes, self._curves and rows is None
        return measure_outputs(table, self._config, classes, [challenger, *others], self._cutoff, curves=curves)

    def compare(self, version: Version, failure: str | None) -> Comparison:
        """The best comparison that can be had. `failure` says why the version could not be scored."""
        try:
            if failure is None:
                return Comparison(self.measure(self._predictions_of(version)))
        except InputError as error:  # it knows other classes
            failure = str(error)
        evaluation, basis = self._compare_as_promoted(version)
        cause = f"version {version.version} could not be scored ({failure.rstrip('.')})"
        return Comparison(evaluation, f"{cause}, so it is compared by {basis}")

    def _compare_as_promoted(self, version: Version) -> tuple[Evaluation, str]:
        """Compare with what the version did at its promotion, and say on what basis."""
        alone = self.measure()
        if (shared := self._on_stored_predictions(version)) is None:
            return compare_unpaired(alone, figures_at_promotion(version)), "its figures at promotion, unpaired"
        changes = {m.place: m.change for m in shared.measurements}
        for m in alone.measurements:
            m.change = changes.get(m.place)
        alone.champion = shared.champion
        return alone, f"its stored predictions for the {shared.rows:,} hold-out rows both share"

    def repeats(self, version: Version) -> bool:
        """Whether the challenger is a version of the same data over again, by its settings or its predictions."""
        return version.recipe == self._run.training.recipe or np.array_equal(
            stored_predictions(version), self._challenger
        )

    def champion_on_new_rows(self, champion: Version) -> Drift | None:
        """Its score on rows that look new to it, beside its figure at promotion."""
        rows, then = np.flatnonzero(self._judged_at(champion) < 0), figures_at_promotion(champion).headline
        if len(rows) < MIN_ROWS:
            return None
        outputs = [self._predictions_of(champion).iloc[rows]]
        now = measure_headline(self._table.take(rows), self._config, self._run.training.classes, outputs)
        if (
            now.metric != then.metric
            or now.rows < MIN_ROWS
            or math.isnan(spread := math.hypot(now.spread, then.spread))
        ):
            return None
        return Drift(metric=then.metric, now=now.value, then=then.value, spread=spread)

    def only_aged(self, place: Place) -> bool:
        """Whether a slice has left a hold-out of the newest rows only to join the training rows."""
        _, _, by, name = place
        return bool(self._config.split.time) and label_key(name) in self._training_slices.get(by or "", ())

    @cached_property
    def _training_slices(self) -> dict[str, set[str]]:
        table = Table(self._run.folder.read_table("train.parquet"))
        return {
            by: set(map(label_key, cross(by, list(map(table.series, columns)), len(table)).names))
            for by, columns in self._config.slicings.items()
        }

    def _on_stored_predictions(self, version: Version) -> Evaluation | None:
        judged_at = self._judged_at(version)
        rows = np.flatnonzero(judged_at >= 0)
        if len(rows) < max(MIN_ROWS, MIN_SHARED * len(self._table)):
            return None
        try:
            shared = self.measure(stored_predictions(version).iloc[judged_at[rows]], rows=rows)
        except HoldgateError:  # it knows other classes, or its predictions are lost
            return None
        return None if shared.positive and min(shared.class_rows) < MIN_ROWS else shared

    def _judged_at(self, version: Version) -> np.ndarray:
        return self._ids[f"judged_at_{version.version}"].to_numpy()

    def _predictions_of(self, version: Version) -> pd.DataFrame:
        return self._run.folder.read_table(f"predictions_{version.version}.parquet").to_pandas()


def fall_since_promotion(evaluation: Evaluation, champion: Version) -> str | None:
    """A warning, not a block: when the world has got harder, the retrain is still the better model."""
    m = compare_unpaired(evaluation, figures_at_promotion(champion)).headline
    if m.change and not math.isnan(m.change.spread) and m.change.bounds(0.01)[1] < -TOLERANCE:
        then = f"the {m.change.champion:.3f} that version {champion.version} had at its promotion"
        return f"{m.metric} is {m.value:.3f}, well below {then}: has the data changed?"
    return None
