"""Decide the side of every row, from the record of sides and what past models have seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.config import Config
from holdgate.config.schema import Source
from holdgate.data.columns import apply_kinds
from holdgate.data.dataset import Dataset
from holdgate.data.identity import Hasher, Identity, choose_identity
from holdgate.data.sources import Setting, origin, read_table
from holdgate.data.split import HOLDOUT, TRAIN, UNKNOWN, deal, deal_by_time, holdout_quota, look_up
from holdgate.data.table import about
from holdgate.errors import InputError, counted
from holdgate.metrics.predictions import Predictions
from holdgate.steps.seen import Seen
from holdgate.store.sides import SideRecord


def foreign_training_ids(config: Config, setting: Setting, dataset: Dataset, key: Identity) -> np.ndarray:
    if not (config.model.trained_on and config.data.key):
        return np.empty(0, np.uint64)
    source = Source(path=config.model.trained_on, day_first=dataset.table.day_first)
    keys = read_table(source, setting, config.data.key, only_expected=True)
    dated = [name for name in config.data.key if pa.types.is_timestamp(dataset.table.column(name).type)]
    with about(origin(source, setting)):
        return Hasher(apply_kinds(keys, dict.fromkeys(dated, "date")), "").ids(key)


def deal_rows(
    config: Config,
    dataset: Dataset,
    hasher: Hasher,
    layout: Predictions,
    seen: Mapping[int, Seen],
    foreign_ids: np.ndarray,
) -> tuple[Identity, np.ndarray, np.ndarray]:
    """The rows' identity, their units, and which are held out. New sides are added to the record."""
    table, how, record = dataset.table, config.split, SideRecord(config.name)
    recorded = record.read()
    describing = [*dataset.features, *filter(None, (how.group, how.time))]
    identity = choose_identity(hasher, config.data.key, describing, list(recorded))
    grouping = Identity.of("group", [how.group]) if how.group else None
    ids, units = hasher.ids(identity), hasher.ids(grouping or identity)
    if how.group:  # a row with no group is a group of one
        units = np.where(table.series(how.group).isna(), ids, units)

    # Once there is a key, sides recorded by value are passed over: drifting values would misplace rows.
    usable = [
        own
        for own in recorded
        if own in (identity, grouping) or (own.by_values and identity.by_values and hasher.can(own))
    ]
    before = {own: look_up(hasher.ids(own), *recorded[own]) for own in usable}
    foreign = np.where(pd.Index(ids).isin(foreign_ids), TRAIN, UNKNOWN)
    known = np.max([foreign, *before.values(), *(each.sides for each in seen.values())], axis=0)

    if config.model.file:
        held = ~pd.Index(units).isin(units[known == TRAIN])
    elif how.time:
        held = deal_by_time(_times(dataset, how.time), known, how.holdout)
    else:
        held = deal(units, layout.truth, known, how.holdout, how.seed)
    if not held.any():
        raise InputError("the hold-out is empty: every row that could be in it has trained a model. Add new rows.")
    if not config.model.file and len(np.unique(layout.truth[~held])) < 2:
        raise InputError("the training rows hold fewer than two classes. Add rows, or change split.")

    sides = np.where(held, HOLDOUT, TRAIN)
    for own in filter(None, (identity, grouping)):
        # A model trained elsewhere is judged on every unseen row; pinning them all would starve later training.
        new = np.flatnonzero((before.get(own, UNKNOWN) != sides) & ~(held & bool(config.model.file)))
        new = new[~pd.Index(hasher.ids(own)[new]).duplicated()]
        record.append(own, hasher.ids(own)[new], sides[new])
    return identity, units, held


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


def split_summary(config: Config, layout: Predictions, held: np.ndarray) -> dict[str, Any]:
    rows = [np.bincount(layout.truth[side], minlength=len(layout.classes)) for side in (~held, held)]
    quota = holdout_quota(layout.truth, config.split.holdout)
    stratified = not (config.split.time or config.split.group)
    short = np.maximum(quota - rows[1], 0).sum() if stratified else max(quota.sum() - held.sum(), 0)
    return {
        "train": int((~held).sum()),
        "holdout": int(held.sum()),
        "shortfall": int(short),
        "classes": {
            name: {"train": int(a), "holdout": int(b)} for name, a, b in zip(layout.classes, *rows, strict=True)
        },
    }


def shortfall_warning(summary: Mapping[str, Any]) -> list[str]:
    if summary["shortfall"] <= max(len(summary["classes"]), 0.05 * summary["holdout"]):
        return []
    return [f"the hold-out is {counted(summary['shortfall'], 'row')} short of its share, as rows keep their sides"]
