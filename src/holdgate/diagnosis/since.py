"""Today's rows beside a past version's: all that the searches for causes are given."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from holdgate.comparison.rivals import stored_predictions
from holdgate.comparison.scoring import Scorer, ignored_among
from holdgate.diagnosis.pricing import PRICED_ROWS, Trial
from holdgate.diagnosis.profile import build_profile
from holdgate.diagnosis.rows import Rows, sample_size, spread, truth_under
from holdgate.diagnosis.values import differs, read_values
from holdgate.errors import HoldgateError
from holdgate.splitting.frozen import FrozenRows, read_frozen
from holdgate.splitting.seen import frozen_table
from holdgate.store.records.card import Card
from holdgate.store.records.profile import Profile
from holdgate.store.records.run import TrainingRecord
from holdgate.store.run import Run
from holdgate.store.version import Version
from holdgate.tables.table import Table


def profile_of(version: Version, scorer: Scorer | None) -> Profile | None:
    """The one that was kept with it, or else one derived from its rows."""
    with suppress(HoldgateError):
        return version.load(Profile)
    with suppress(HoldgateError):
        if scorer:
            run, card = Run(version.name, version.run), scorer.model.card
            frozen = read_frozen(run, whole=run.folder.has("train.parquet"))
            rows = Rows(frozen.table, truth_under(frozen.table, run.training, card.outputs, card.positive))
            profile = build_profile(frozen, rows, Scorer(scorer.model))
            scale = (run.training.split.train + run.training.split.holdout) / profile.rows
            profile.rows, profile.classes = (
                round(profile.rows * scale),
                {k: round(n * scale) for k, n in profile.classes.items()},
            )
            return profile
    return None


@dataclass(frozen=True)
class Since:
    """What has become of a version's table."""

    version: Version
    then: TrainingRecord
    profile: Profile
    scorer: Scorer | None  # None if its model no longer loads
    now: TrainingRecord
    frozen: FrozenRows

    @cached_property
    def features(self) -> list[str]:
        """Those of its model that still count."""
        ignored = ignored_among(list(self.profile.columns), self.now.config)
        return [name for name in self.profile.columns if name not in ignored]

    @cached_property
    def today(self) -> Rows:
        return Rows(self.frozen.table, self._truth(self.frozen.table, self.now))

    @cached_property
    def earlier(self) -> Rows | None:
        """The version's rows from the first on: its hold-out, and if that is small, whatever more is still stored."""
        is_small = self.then.split.holdout < sample_size(self.frozen.table)
        table = (frozen_table(self.version) if is_small else None) or frozen_table(self.version, ["holdout"])
        return None if table is None else Rows(table, self._truth(table, self.then))

    @cached_property
    def trial(self) -> Trial | None:
        if not (self.scorer and self.earlier):
            return None
        trial = Trial(
            self.scorer, self.earlier.take(self.earlier.balanced(PRICED_ROWS, np.arange(self.then.split.holdout)))
        )
        with suppress(HoldgateError):  # a model may load and yet not predict
            return trial if len(trial.sound) else None
        return None

    @cached_property
    def known_at(self) -> np.ndarray:
        return self.frozen.known_at[self.version.version]

    @cached_property
    def paired(self) -> np.ndarray:
        """Today's rows whose earlier values are at hand."""
        return np.flatnonzero((self.known_at >= 0) & (self.known_at < len(self.earlier or ())))

    @cached_property
    def judged(self) -> np.ndarray:
        """Enough of those to price a change on: ones that the version was judged on, with classes that it knows."""
        held = self.paired[self.known_at[self.paired] < self.then.split.holdout]
        return self.today.balanced(
            PRICED_ROWS, held[self.earlier.truth[self.known_at[held]] >= 0] if self.earlier else held
        )

    @cached_property
    def card(self) -> Card:
        return self.scorer.model.card if self.scorer else self.version.load(Card)

    @cached_property
    def stored_scores(self) -> np.ndarray | None:
        """What it made of its own hold-out."""
        try:
            outputs, classes = stored_predictions(self.version), self.card.outputs
        except HoldgateError:
            return None
        if self.card.score_kind == "none":
            return outputs[["prediction"]].to_numpy() == np.array(classes, object)
        return outputs[[f"score_{name}" for name in classes]].to_numpy()

    @cached_property
    def changed(self) -> dict[str, float]:
        """The share of the known rows in which each column has another value."""
        if not (self.earlier and len(self.paired)):
            return {}
        rows = spread(self.paired, sample_size(self.today.table))
        now, then = self.today.take(rows), self.earlier.take(self.known_at[rows])
        shares = {
            name: float(differs(self.values(now, name), self.values(then, name)).mean()) for name in self.features
        }
        return {name: share for name, share in shares.items() if share}

    @cached_property
    def new(self) -> np.ndarray:
        """Rows that the version never saw. Known rows count too when most of their columns have moved on."""
        moved_on = sum(share > 0.5 for share in self.changed.values()) > len(self.features) / 2
        return np.flatnonzero((self.known_at < 0) | moved_on)

    def values(self, rows: Rows, name: str) -> np.ndarray:
        return read_values(rows.table, name, self.profile.columns[name].kind, self.profile.exact_spelling)

    def where(self, share: float, rows: np.ndarray) -> tuple[int, str]:
        """How many that share of these rows is, and the words for it."""
        count = round(share * len(rows))
        if len(rows) == len(self.today):
            return count, f"in all {count:,} rows" if count == len(rows) else f"in {count:,} of {len(rows):,} rows"
        return count, f"in {count:,} new rows" if count == len(rows) else f"in {count:,} of {len(rows):,} new rows"

    def _truth(self, table: Table, record: TrainingRecord) -> np.ndarray:
        return truth_under(table, record, list(self.profile.classes), self.then.positive)
