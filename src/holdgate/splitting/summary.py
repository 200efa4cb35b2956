"""How a split came out: its counts, and any rows on both sides."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from holdgate.config.schema import Split
from holdgate.errors import counted
from holdgate.metrics.predictions import Predictions
from holdgate.splitting.dealing import holdout_quota
from holdgate.splitting.seen import Seen
from holdgate.splitting.sides import Sides
from holdgate.store.records.run import ClassSplit, SplitSummary


def split_summary(how: Split, layout: Predictions, held: np.ndarray) -> SplitSummary:
    train, holdout = (np.bincount(layout.truth[side], minlength=len(layout.classes)) for side in (~held, held))
    quota = holdout_quota(layout.truth, how.holdout)
    stratified = not (how.time or how.group)
    shortfall = np.maximum(quota - holdout, 0).sum() if stratified else max(quota.sum() - held.sum(), 0)
    classes = {name: ClassSplit(train=train[code], holdout=holdout[code]) for code, name in enumerate(layout.classes)}
    return SplitSummary(train=train.sum(), holdout=holdout.sum(), shortfall=shortfall, classes=classes)


def shortfall_warnings(summary: SplitSummary) -> list[str]:
    if summary.shortfall <= max(len(summary.classes), 0.05 * summary.holdout):
        return []
    return [f"the hold-out is {counted(summary.shortfall, 'row')} short of its share, as rows keep their sides"]


def count_overlap(how: Split, sides: Sides, seen: Mapping[int, Seen]) -> dict[str, int | None]:
    """How many hold-out rows trained each model. Counted afresh, so that the guard does not trust the dealing."""
    held = sides.held
    shared = pd.Index(sides.ids[held]).isin(sides.ids[~held])
    if how.group:
        shared |= pd.Index(sides.units[held]).isin(sides.units[~held])
    overlap: dict[str, int | None] = {"the challenger": int(shared.sum())}
    for number, each in seen.items():
        overlap[f"version {number}"] = None if each.trained is None else int(each.trained[held].sum())
    return overlap
