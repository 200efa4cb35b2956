"""Find what has broken since the champion. Causes that would only be symptoms of others are not looked for."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from holdgate.comparison.rivals import figures_at_promotion
from holdgate.comparison.scoring import Scorer
from holdgate.config.rules import BASELINE
from holdgate.diagnosis import columns, flattery, labels, table
from holdgate.diagnosis.pricing import as_predictions, headline_of
from holdgate.diagnosis.profile import build_profile
from holdgate.diagnosis.rows import Rows, truth_under
from holdgate.diagnosis.signs import FEWEST_ROWS
from holdgate.diagnosis.since import Since, profile_of
from holdgate.errors import HoldgateError
from holdgate.metrics.catalogue import chance_level
from holdgate.metrics.measurement import TOLERANCE, Measurement
from holdgate.splitting.frozen import FrozenRows, read_frozen
from holdgate.store.records.diagnosis import Cause
from holdgate.store.records.profile import Profile
from holdgate.store.run import Run
from holdgate.store.version import Version
from holdgate.tables.table import fold

_JUDGED_ROWS = 20_000
_NEVER_DRIFT = ("gaps", "one value")


@dataclass
class _Accepted:
    """A change to the whole table becomes the norm. One that comes with new rows will come with the next ones too."""

    earlier: dict[str, float]
    ongoing: dict[str, float] = field(default_factory=dict)  # should this run be promoted

    def sift(self, causes: list[Cause]) -> list[Cause]:
        """Those that were not accepted, or not at this size."""
        unaccepted = []
        for cause in causes:
            share = 1.0 if cause.kind == "near copies" else cause.share_of_new_rows
            if share:
                self.ongoing[cause.signature] = max(share, self.earlier.get(cause.signature, 0))
            if not 0 < share <= 1.5 * self.earlier.get(cause.signature, 0):
                unaccepted.append(cause)
        return unaccepted


def diagnose(run: Run, challenger: Scorer, past: Mapping[Version, Scorer]) -> tuple[Profile, list[Cause]]:
    """The run's own profile, and the causes with the most harmful first. `past` has the versions that still load."""
    record, card, frozen = run.training, challenger.model.card, read_frozen(run)
    rows = Rows(frozen.table, truth_under(frozen.table, record, card.outputs, card.positive))
    known = set(map(fold, record.champion.training.features)) if record.champion else set()
    profile = build_profile(
        frozen, rows, challenger, [name for name in card.features if known and fold(name) not in known]
    )

    causes, accepted = [], _Accepted({})
    if record.champion and (since := _since(record.champion, run, frozen, past)):
        accepted = _Accepted(since.profile.accepted)
        if len(since.new) < FEWEST_ROWS:  # nothing shows whether they go on
            accepted.ongoing |= accepted.earlier
        causes = _since_the_champion(since, challenger, rows, profile, accepted)
    elif record.champion:
        text = f"version {record.champion.version} has no profile, and no model or rows left to make one from"
        causes = [Cause(kind="unknown", column=None, rows=len(rows), effect=None, text=text)]
    if not any(cause.kind == "copies" for cause in causes):
        causes += accepted.sift(flattery.copies_across_the_split(record))
    if not causes and (baseline := record.rivals.get(BASELINE)) and (since := _since(baseline, run, frozen, past)):
        causes = _since_the_baseline(since, challenger, rows)
    profile.accepted = accepted.ongoing
    return profile, causes


def _since(version: Version, run: Run, frozen: FrozenRows, past: Mapping[Version, Scorer]) -> Since | None:
    profile = profile_of(version, past.get(version))
    if profile is None:
        return None
    return Since(version, version.training, profile, past.get(version), run.training, frozen)


def _since_the_champion(
    since: Since, challenger: Scorer, rows: Rows, profile: Profile, accepted: _Accepted
) -> list[Cause]:
    if obvious := labels.another_target(since) or table.stale(since):
        return obvious
    leaks = _leaks(since, challenger, rows, profile)
    found = _worst_first(accepted.sift(columns.broken_columns(since))) + _worst_first(columns.spoilt_columns(since))
    found = _one_per_column(leaks + _worst_first(_one_per_column(found) + labels.spoilt_labels(since)))
    if not found:
        found = table.fanned_out(since) or accepted.sift(_lost_rows(since, challenger))
        found = found or accepted.sift(labels.unrelated_labels(since))
    return found + table.cut_short(since)


def _lost_rows(since: Since, challenger: Scorer) -> list[Cause]:
    """Dropping a segment thins out a class, and dropping a class a segment. Whichever has gone wholly is the cause."""
    of_a_class, segments = (
        table.lost_class(since) or labels.lopsided_classes(since),
        table.lost_segment(since, challenger),
    )
    a_class_is_gone = len(np.unique(since.today.truth[since.today.truth >= 0])) < len(since.profile.classes)
    return of_a_class + segments if a_class_is_gone else segments + of_a_class


def _since_the_baseline(since: Since, challenger: Scorer, rows: Rows) -> list[Cause]:
    """What was too little to matter in any one retrain. Slow drift in new rows is no fault, and is left alone."""
    found = [cause for cause in columns.broken_columns(since) if cause.kind in _NEVER_DRIFT]
    found += columns.spoilt_columns(since, 2 * TOLERANCE) + labels.spoilt_labels(since)
    if found or len(since.features) < len(since.profile.columns):  # its figure rests on a column now ignored
        return _one_per_column(_worst_first(found))
    now, then = _figure(challenger, rows, since.frozen), figures_at_promotion(since.version).headline
    chance = chance_level(now.metric, len(since.profile.classes))
    if now.metric != then.metric or not now.value + 2.5 * math.hypot(now.se, then.se / 2) < (then.value + chance) / 2:
        return []
    text = f"{now.metric} has crept down to {now.value:.2f}, from {then.value:.2f} in version {since.version.version}"
    return [Cause(kind="creep", column=None, rows=len(rows), effect=now.value - then.value, text=text)]


def _leaks(since: Since, challenger: Scorer, rows: Rows, profile: Profile) -> list[Cause]:
    now, then = _figure(challenger, rows, since.frozen), figures_at_promotion(since.version).headline
    if now.metric != then.metric or not now.value > then.value + 2 * TOLERANCE:
        return []
    best = then.value
    with suppress(HoldgateError):  # in a world that has got easier, the champion gains as much
        best = np.fmax(best, _figure(since.scorer, since.today, since.frozen).value) if since.scorer else best
    return flattery.leaking_columns(since, profile, now, best)


def _figure(scorer: Scorer, rows: Rows, frozen: FrozenRows) -> Measurement:
    held = rows.take(rows.balanced(_JUDGED_ROWS, np.arange(frozen.holdout_rows)))
    return headline_of(as_predictions(scorer.model.card, held.truth, scorer.scores(held.table)))


def _worst_first(causes: list[Cause]) -> list[Cause]:
    return sorted(causes, key=lambda cause: -math.inf if cause.effect is None else cause.effect)


def _one_per_column(causes: list[Cause]) -> list[Cause]:
    first: dict[str | None, Cause] = {}
    for cause in causes:
        first.setdefault(cause.column, cause)
    return list(first.values())
