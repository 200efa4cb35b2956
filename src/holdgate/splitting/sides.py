"""Decide the side of every row, from the record of sides and what past models have seen."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from holdgate.config import Config
from holdgate.errors import InputError, counted
from holdgate.splitting.dealing import HOLDOUT, TRAIN, UNKNOWN, deal, deal_by_time, look_up
from holdgate.splitting.identity import Hasher, choose_identity, identity_of
from holdgate.splitting.seen import Seen
from holdgate.store.records.run import Identity
from holdgate.store.sides import Addition, SideRecord
from holdgate.tables.dataset import Dataset


@dataclass(frozen=True)
class Sides:
    """For each of today's rows."""

    identity: Identity
    ids: np.ndarray
    units: np.ndarray  # rows that share one stay together: a group, or copies
    held: np.ndarray


def assign_sides(
    config: Config, dataset: Dataset, hasher: Hasher, truth: np.ndarray, seen: Iterable[Seen], imported_ids: np.ndarray
) -> Sides:
    """New sides are added to the record. `imported_ids` are the rows that trained a model elsewhere."""
    known = np.max([np.full(len(truth), UNKNOWN), *(each.sides for each in seen)], axis=0)
    while True:  # a run that loses the race deals again, round the winner's sides
        record = SideRecord(config.name)
        sides, additions = _propose(config, dataset, hasher, truth, known, imported_ids, record)
        if record.append(additions):
            return sides


def _propose(
    config: Config,
    dataset: Dataset,
    hasher: Hasher,
    truth: np.ndarray,
    known: np.ndarray,
    imported_ids: np.ndarray,
    record: SideRecord,
) -> tuple[Sides, list[Addition]]:
    how, recorded = config.split, record.read()
    describing = [*dataset.features, *filter(None, (how.group, how.time))]
    identity = choose_identity(hasher, config.data.key, describing, list(recorded))
    grouping = identity_of("group", [how.group]) if how.group else None
    ids = units = hasher.ids(identity)
    if grouping and how.group:  # a row with no group is a group of one
        units = np.where(dataset.table.series(how.group).isna(), ids, hasher.ids(grouping))

    # Once there is a key, sides recorded by value are passed over: drifting values would misplace rows.
    before = {
        earlier: look_up(hasher.ids(earlier), *recorded[earlier])
        for earlier in recorded
        if earlier in (identity, grouping) or (earlier.by_values and identity.by_values and hasher.can(earlier))
    }
    imported = np.where(pd.Index(ids).isin(imported_ids), TRAIN, UNKNOWN)
    known = np.max([imported, *before.values(), known], axis=0)

    if config.model.trained_here:
        held = _deal(config, dataset, units, truth, known)
        settled = np.ones(len(held), bool)
    else:  # it is judged on every unseen row, and pinning them all would starve later training
        held = _require_some(~pd.Index(units).isin(units[known == TRAIN]))
        settled = ~held

    sides, additions = np.where(held, HOLDOUT, TRAIN), []
    for each in filter(None, (identity, grouping)):
        new = np.flatnonzero((before.get(each, UNKNOWN) != sides) & settled)
        new = new[~pd.Index(hasher.ids(each)[new]).duplicated()]
        additions.append(Addition(each, hasher.ids(each)[new], sides[new]))
    return Sides(identity, ids, units, held), additions


def _deal(config: Config, dataset: Dataset, units: np.ndarray, truth: np.ndarray, known: np.ndarray) -> np.ndarray:
    how = config.split
    if how.time:
        held = _require_some(deal_by_time(_times(dataset, how.time), known, how.holdout))
    else:
        held = _require_some(deal(units, truth, known, how.holdout, how.seed))
    if len(np.unique(truth[~held])) < 2:
        raise InputError("the training rows hold fewer than two classes. Add rows, or change split.")
    return held


def _require_some(held: np.ndarray) -> np.ndarray:
    if not held.any():
        raise InputError("the hold-out is empty: every row that could be in it has trained a model. Add new rows.")
    return held


def _times(dataset: Dataset, name: str) -> np.ndarray:
    times = dataset.table.series(name)
    if (missing := times.isna()).any():
        raise InputError(
            f"column {name!r} has no time in {counted(missing.sum(), 'row')}, the first being row "
            f"{dataset.source_rows[missing.argmax()]:,} of the data. split.time needs a date or a number in every row."
        )
    if times.dtype.kind == "f" and times.between(1, 13).all() and (times % 1).between(0.19, 0.21).all():
        raise InputError(f"column {name!r} looks like month.year, as in {times[0]:.4f}. Write it as 2024-01.")
    return times.to_numpy()
