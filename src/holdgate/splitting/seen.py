"""Which of today's rows a past version has seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.metrics.measurement import MIN_ROWS
from holdgate.splitting.dealing import HOLDOUT, TRAIN, UNKNOWN, look_up
from holdgate.splitting.identity import Hasher, hash_column, identity_of
from holdgate.store.run import Run
from holdgate.store.sides import sides_in
from holdgate.store.version import Version
from holdgate.tables.table import Table, fold


@dataclass(frozen=True)
class Seen:
    """For each of today's rows."""

    trained: np.ndarray | None  # whether it trained the version; None if that cannot be known
    judged_at: np.ndarray  # its position in the version's stored predictions, or -1
    by_key: bool = False  # otherwise rows were recognised by their values, which may have drifted
    trained_here: bool = True  # a model trained elsewhere had no hold-out of ours to keep

    @property
    def sides(self) -> np.ndarray:
        sides = np.where((self.judged_at >= 0) & self.trained_here, HOLDOUT, UNKNOWN)
        return sides if self.trained is None else np.where(self.trained, TRAIN, sides)


def seen_by(version: Version, hasher: Hasher, key: Sequence[str], features: Sequence[str]) -> Seen:
    record = version.training
    theirs, data, model = record.identity, record.config.data, record.config.model
    ids, sides = sides_in(version.folder.read_table("rows.parquet"))

    if theirs.kind == "key" and not hasher.can(theirs) and len(key) == len(theirs.columns):
        # The key may only have been renamed.
        columns = dict(zip(data.key, map(hasher.table.column, key), strict=True))
        renamed = Hasher(Table(pa.table(columns)), hasher.label)
        if _same_rows(version, hasher.table, _positions(renamed.ids(theirs), ids[sides == HOLDOUT])):
            hasher, key = renamed, ()

    # If a key is new, or a column is gone, the version's own table is hashed again on what both tables have.
    identity, table = theirs, None
    if (key and identity_of("key", key) != theirs) or not hasher.can(theirs):
        table = _frozen_table(version)
    if table is not None:
        shared = [name for name in features if fold(name) in map(fold, record.features)]
        if key and table.has(*key):
            identity = identity_of("key", key)
        elif shared and not hasher.can(theirs):
            identity = identity_of("counted" if theirs.kind == "counted" else "values", shared)
        if identity != theirs:
            ids, sides = Hasher(table, str(data.label)).ids(identity), sides[: len(table)]
    if not hasher.can(identity):
        return Seen(None, np.full(len(hasher.table), -1))

    ours = hasher.ids(identity)
    judged_at = _positions(ours, ids[sides == HOLDOUT])
    trained = look_up(ours, ids, sides) == TRAIN if model.training_rows_known else None
    return Seen(trained, judged_at, identity.kind == "key", model.trained_here)


def _positions(ids: np.ndarray, among: np.ndarray) -> np.ndarray:
    places = pd.Series(np.arange(len(among)), among)
    return places[~places.index.duplicated()].reindex(ids, fill_value=-1).to_numpy()


def _same_rows(version: Version, table: Table, judged_at: np.ndarray) -> bool:
    """Whether rows paired with the version's hold-out agree far beyond chance: any two row numberings pair up."""
    folder, rows = Run(version.name, version.run).folder, np.flatnonzero(judged_at >= 0)[:2000]
    if len(rows) < MIN_ROWS or not folder.has("holdout.parquet"):
        return False
    now, then = table.take(rows), Table(folder.read_table("holdout.parquet")).take(judged_at[rows])
    agree = []
    for name in filter(now.has, then.names):
        ours, theirs = hash_column(now, name), hash_column(then, name)
        if (chance := (pd.Series(theirs).value_counts(normalize=True) ** 2).sum()) < 0.9:
            agree.append((ours == theirs).mean() > (1 + chance) / 2)
    return bool(agree) and sum(agree) >= len(agree) / 2


def _frozen_table(version: Version) -> Table | None:
    """In the order of rows.parquet."""
    folder, names = Run(version.name, version.run).folder, ("holdout.parquet", "train.parquet")
    return Table(pa.concat_tables(map(folder.read_table, names))) if all(map(folder.has, names)) else None
