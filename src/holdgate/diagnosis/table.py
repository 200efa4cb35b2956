"""Faults of the table as a whole: stale, cut short, fanned out, or with rows lost unevenly."""

from contextlib import suppress

import numpy as np
import pandas as pd

from holdgate.comparison.scoring import Scorer
from holdgate.diagnosis.labels import label_cause
from holdgate.diagnosis.pricing import Price, price_between
from holdgate.diagnosis.signs import beyond_noise
from holdgate.diagnosis.since import Since
from holdgate.diagnosis.values import MOST_BINS, bins_of
from holdgate.errors import HoldgateError, counted
from holdgate.metrics.labels import position
from holdgate.store.records.diagnosis import Cause
from holdgate.store.registry import Registry
from holdgate.store.version import Version

_VERSIONS_BACK = 12


def stale(since: Since) -> list[Cause]:
    """The rows of a version before the champion have come back."""
    now, champion = since.now, since.version
    if now.data_hash == since.then.data_hash or (_kept(since) > 0.98 and not since.changed):
        return []
    versions = Registry().versions(champion.name)
    previous = champion.previous
    for _ in range(_VERSIONS_BACK):
        if previous is None:
            break
        with suppress(HoldgateError):
            if _has_the_same_rows(since, versions[previous]):
                text = f"the table is that of version {previous} again, which version {champion.version} replaced"
                return [Cause(kind="stale", column=None, rows=len(since.today), effect=None, text=text)]
        previous = versions[previous].previous
    return []


def cut_short(since: Since) -> list[Cause]:
    """Far fewer rows; or somewhat fewer, with hardly a new one among them."""
    rows, earlier = len(since.today), since.profile.rows
    if rows >= earlier * (0.8 if len(since.new) < 0.02 * rows else 0.45):
        return []
    text = f"the table has {counted(rows, 'row')}, where version {since.version.version} had {earlier:,}"
    return [Cause(kind="cut short", column=None, rows=earlier - rows, effect=None, text=text)]


def fanned_out(since: Since) -> list[Cause]:
    """Far more rows have copies than the table's growth explains."""
    rows, before, now = len(since.today), since.profile.distinct, since.frozen.distinct
    expected = before ** max(rows / since.profile.rows, 1)
    lost_columns = not all(map(since.today.table.has, since.features)) or len(since.features) < len(
        since.profile.columns
    )
    if lost_columns or now > min(expected - 0.1, 0.8 * expected):
        return []
    count = round((1 - now) * rows)
    text = f"{count:,} of {rows:,} rows have a copy, against {1 - before:.0%} before, as if a join had fanned out"
    return [Cause(kind="copies", column=None, rows=count, effect=None, text=text)]


def lost_class(since: Since) -> list[Cause]:
    """The known rows of one class have gone, while those of another have stayed."""
    if not since.earlier or not len(since.paired):
        return []
    learnt = since.earlier.truth >= 0
    truth, stayed = since.earlier.truth[learnt], _stayed(since)[learnt]
    rows = np.bincount(truth)
    kept = np.bincount(truth, stayed) / np.maximum(rows, 1)
    judged = np.flatnonzero(rows >= 20)
    if len(judged) < 2:
        return []
    worst, best = judged[kept[judged].argmin()], judged[kept[judged].argmax()]
    if (
        kept[best] < 0.7
        or kept[worst] > 0.6 * kept[best]
        or not beyond_noise(kept[worst], rows[worst], kept[best], rows[best])
    ):
        return []
    name, earlier = list(since.profile.classes.items())[worst]
    count = round((1 - kept[worst]) * earlier)
    return [
        label_cause(since, "class share", count, None, f"has lost {count:,} of its {earlier:,} rows of class {name!r}")
    ]


def lost_segment(since: Since, challenger: Scorer) -> list[Cause]:
    """Some values of a column have all but gone, and the challenger does worse on the rows that the champion had."""
    profile, sample, gone = since.profile, since.today.sample(), {}
    for name in since.features:
        column = profile.columns[name]
        # Values also go when they are overwritten, which is a matter for the signs.
        if (
            column.with_label
            and not column.moves_with_time
            and sample.table.has(name)
            and since.changed.get(name, 0) < 0.5
        ):
            before = np.sum(column.with_label, axis=1) / profile.sampled
            now = np.bincount(bins_of(since.values(sample, name), column), minlength=MOST_BINS) / len(sample)
            gone[name] = sum(
                share - left
                for share, left in zip(before[:-1], now, strict=False)
                if left < share / 4 and share > 0.02 and beyond_noise(left, len(sample), share, profile.sampled, z=4)
            )
    if not any(gone.values()):
        return []
    # Columns that go with the one that was filtered on lose values too, but no more of them.
    name = max(gone, key=lambda name: (round(gone[name], 2), profile.columns[name].reliance))
    price = _challengers_loss(since, challenger) or Price(profile.columns[name].reliance)
    if not (price.proven or (price.plausible and profile.columns[name].reliance > 0.01)):
        return []
    name, count = since.today.table.find(name), round(gone[name] * profile.rows)
    text = f"column {name!r} has lost values that {gone[name]:.0%} of the rows had, as if those rows had been dropped"
    return [Cause(kind="segment", column=name, rows=count, effect=-max(price.cost, 0), text=text)]


def _challengers_loss(since: Since, challenger: Scorer) -> Price | None:
    """On the champion's own hold-out, whose rows have kept their side."""
    if not (trial := since.trial):
        return None
    card = trial.scorer.model.card
    places = [position(name, challenger.model.card.outputs) for name in card.outputs]
    if None not in places:
        with suppress(HoldgateError):
            return price_between(
                card, trial.rows.truth, challenger.scores(trial.rows.table)[:, np.array(places)], trial.sound
            )
    return None


def _stayed(since: Since) -> np.ndarray:
    stayed = np.zeros(len(since.earlier or ()), bool)
    stayed[since.known_at[since.paired]] = True
    return stayed


def _kept(since: Since) -> float:
    return float(_stayed(since).mean()) if since.earlier else 0.0


def _has_the_same_rows(since: Since, version: Version) -> bool:
    record, rows = version.training, len(since.today)
    if record.data_hash == since.now.data_hash:
        return True
    if (
        record.identity != since.now.identity
        or record.split.train + record.split.holdout != rows
        or _kept(since) > 0.98
    ):
        return False
    return bool(pd.Index(since.frozen.ids).isin(version.read_table("rows.parquet")["id"].to_numpy()).all())
