"""Which of today's rows a past version has seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.errors import HoldgateError
from holdgate.metrics.measurement import MIN_ROWS
from holdgate.splitting.dealing import HOLDOUT, TRAIN, UNKNOWN, look_up
from holdgate.splitting.identity import Hasher, hash_column, identity_of
from holdgate.store.run import Run, Side
from holdgate.store.sides import sides_in
from holdgate.store.version import Version
from holdgate.tables.table import Table, fold


@dataclass(frozen=True, kw_only=True)
class Seen:
    """A version's rows are numbered from its hold-out, in the order of its stored predictions, to its training rows."""

    known_at: np.ndarray  # for each of today's rows, its number among those, or -1
    trained: np.ndarray | None  # for each of today's, whether it trained the version; None if that cannot be known
    missing: np.ndarray  # for each of the version's, whether it has gone
    holdout_rows: int = 0
    by_key: bool = False  # otherwise rows were recognised by their values, which may have drifted
    trained_here: bool = True  # a model trained elsewhere had no hold-out of ours to keep

    @property
    def judged_at(self) -> np.ndarray:
        return np.where(self.known_at < self.holdout_rows, self.known_at, -1)

    @property
    def sides(self) -> np.ndarray:
        sides = np.where((self.judged_at >= 0) & self.trained_here, HOLDOUT, UNKNOWN)
        return sides if self.trained is None else np.where(self.trained, TRAIN, sides)


def seen_by(version: Version, hasher: Hasher, key: Sequence[str], features: Sequence[str]) -> Seen:
    record = version.training
    theirs, data, model = record.identity, record.config.data, record.config.model
    unknown = Seen(known_at=np.full(len(hasher.table), -1), trained=None, missing=np.zeros(0, bool))
    try:
        ids, sides = sides_in(version.read_table("rows.parquet"))
    except HoldgateError:  # the record of sides still keeps its training rows out of the hold-out
        return unknown

    if theirs.kind == "key" and not hasher.can(theirs) and len(key) == len(theirs.columns):
        # The key may only have been renamed.
        columns = dict(zip(data.key, map(hasher.table.column, key), strict=True))
        renamed = Hasher(Table(pa.table(columns)), hasher.label)
        if _same_rows(version, hasher.table, positions(renamed.ids(theirs), ids[sides == HOLDOUT])):
            hasher, key = renamed, data.key

    # If a key is new or given up, or a column is gone, the version's table is hashed again on what both tables have.
    identity, wanted = theirs, identity_of("key", key) if key else None
    fits = hasher.can(theirs) and (theirs == wanted if wanted else theirs.by_values)
    if not fits and (table := frozen_table(version)) is not None:
        shared = [name for name in features if fold(name) in map(fold, record.features)]
        if wanted and table.has(*key):
            identity = wanted
        elif shared and not (hasher.can(theirs) and (wanted or theirs.by_values)):
            identity = identity_of("counted" if theirs.kind == "counted" else "values", shared)
        if identity != theirs:
            ids, sides = Hasher(table, str(data.label)).ids(identity), sides[: len(table)]
    if not hasher.can(identity):
        return unknown

    ours = hasher.ids(identity)
    return Seen(
        known_at=positions(ours, ids),
        trained=look_up(ours, ids, sides) == TRAIN if model.training_rows_known else None,
        missing=~pd.Index(ids).isin(ours),
        holdout_rows=int((sides == HOLDOUT).sum()),
        by_key=identity.kind == "key",
        trained_here=model.trained_here,
    )


def positions(ids: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Where each id first occurs, or -1."""
    places = pd.Series(np.arange(len(among)), among)
    return places[~places.index.duplicated()].reindex(ids, fill_value=-1).to_numpy()


def frozen_table(version: Version, sides: Sequence[Side] = ("holdout", "train")) -> Table | None:
    """The version's rows in their order, or None if they have been pruned or cannot be read."""
    folder = Run(version.name, version.run).folder
    try:
        return Table(pa.concat_tables(folder.read_table(f"{side}.parquet") for side in sides))
    except HoldgateError:
        return None


def _same_rows(version: Version, table: Table, judged_at: np.ndarray) -> bool:
    """Whether rows paired with the version's hold-out agree far beyond chance: any two row numberings pair up."""
    rows = np.flatnonzero(judged_at >= 0)[:2000]
    if len(rows) < MIN_ROWS or (holdout := frozen_table(version, ["holdout"])) is None:
        return False
    now, then = table.take(rows), holdout.take(judged_at[rows])
    agree = []
    for name in filter(now.has, then.names):
        ours, theirs = hash_column(now, name), hash_column(then, name)
        if (chance := (pd.Series(theirs).value_counts(normalize=True) ** 2).sum()) < 0.9:
            agree.append((ours == theirs).mean() > (1 + chance) / 2)
    return bool(agree) and sum(agree) >= len(agree) / 2
