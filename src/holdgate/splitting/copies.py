"""Hold-out rows that have a copy, or a near copy, in training. A model can learn their labels by heart."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from holdgate.config import Config
from holdgate.splitting.identity import hash_column, hash_rows
from holdgate.splitting.likeness import find_twins, shared_columns
from holdgate.splitting.sides import Sides
from holdgate.store.records.run import NearCopies
from holdgate.tables.dataset import Dataset
from holdgate.tables.table import Table

_PILOT_ROWS = 160
_FEWEST = 8
_TOLERATED = 0.15  # of the hold-out: so few twins may be chance


def part_copies(config: Config, dataset: Dataset, truth: np.ndarray, sides: Sides) -> tuple[Sides, NearCopies | None]:
    """Move such rows to training. If they are most of the hold-out, or cannot all be found, report them instead."""
    table, features = dataset.table, list(dataset.features)
    holdout, training = np.flatnonzero(sides.held), np.flatnonzero(~sides.held)
    if config.split.time or len(training) < 50:  # by time, meeting an entity again is what will really happen
        return sides, None
    pilot = _pilot(holdout[np.argsort(sides.ids[holdout])], truth)
    twins = find_twins(table.take(pilot), table, features, training[np.argsort(sides.ids[training])])
    ours, theirs = pilot[twins.is_twin], twins.nearest[twins.is_twin]
    if not _give_labels_away(truth[ours], truth[theirs], truth[twins.neighbours[twins.is_twin]], len(pilot)):
        return sides, None

    pairs = table.take(ours), table.take(theirs)
    ids = hash_rows(table, shared_columns(*pairs, features), exact=False)
    copied = sides.held & pd.Index(ids).isin(ids[training])
    copied = sides.held & pd.Index(sides.units).isin(sides.units[copied])  # a group moves as one
    still_held = (~copied[ours]).sum() / len(pilot)
    if 0 < copied.sum() < len(holdout) / 2 and still_held < _TOLERATED and config.model.trained_here:
        return replace(sides, held=sides.held & ~copied), NearCopies(rows=copied.sum(), moved=True)
    if len(ours) < _TOLERATED * len(pilot):
        return sides, None
    rows = round(len(ours) / len(pilot) * len(holdout))
    return sides, NearCopies(rows=rows, moved=False, entity=_entity(config, dataset, *pairs))


def _pilot(rows: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """As many of each class, so that a rare one counts."""
    place_in_class = pd.Series(truth[rows]).groupby(truth[rows]).cumcount().to_numpy()
    return rows[np.argsort(place_in_class, kind="stable")[:_PILOT_ROWS]]


def _give_labels_away(truth: np.ndarray, of_twins: np.ndarray, of_neighbours: np.ndarray, looked_at: int) -> bool:
    """Twins share their labels far more often than rows that are merely alike."""
    if len(truth) < _FEWEST:
        return False
    same, usual = (truth == of_twins).mean(), (truth[:, None] == of_neighbours).mean()
    noise = math.sqrt(usual * (1 - usual) / len(truth))
    return bool(same >= 0.85 and same - usual > 3 * noise and (same - usual) * len(truth) / looked_at >= 0.03)


def _entity(config: Config, dataset: Dataset, rows: Table, twins: Table) -> str | None:
    """A column that twins share and other rows do not, and that is no measurement."""
    for name in sorted(rows.names, key=lambda name: name in dataset.features):
        ours, theirs = hash_column(rows, name), hash_column(twins, name)
        names_something = dataset.features.get(name) in (None, "category", "text") and name != config.split.group
        if names_something and (ours == theirs).mean() > 0.9 and len(pd.unique(ours)) > 0.6 * len(ours):
            return name
    return None
