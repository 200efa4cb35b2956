"""A hold-out figure that is too good to be true: it rests on a leak, or on rows that are on both sides."""

import numpy as np

from holdgate.diagnosis.relations import strength
from holdgate.diagnosis.since import Since
from holdgate.metrics.measurement import TOLERANCE, Measurement
from holdgate.store.records.diagnosis import Cause
from holdgate.store.records.profile import ColumnProfile, Profile
from holdgate.store.records.run import TrainingRecord
from holdgate.tables.table import fold


def leaking_columns(since: Since, profile: Profile, challenger: Measurement, champion: float) -> list[Cause]:
    """A large gain rests on a column that is new or has changed. `champion` is its best figure, now or at promotion."""
    gain = challenger.value - champion
    if not gain > max(2 * TOLERANCE, 2 * challenger.se):
        return []
    errors_removed, causes = gain / (1 - champion), []
    earlier = {fold(name): name for name in since.profile.columns}
    for name, column in profile.columns.items():
        old_name = earlier.get(fold(name))
        old = since.profile.columns[old_name] if old_name else None
        newly_certain = _gives_a_class_away(column) and not (old and _gives_a_class_away(old))
        if old and not (newly_certain or since.changed.get(str(old_name), 0) > 0.02 or _far_stronger(column, old)):
            continue
        rests_on_it = column.reliance - (old.reliance if old else 0) > gain / 2
        if rests_on_it and errors_removed > (0.15 if newly_certain else 0.5):
            rise = f"{challenger.metric} from {champion:.2f} to {challenger.value:.2f}"
            text = (
                f"column {name!r} {'has changed' if old else 'is new'} and lifts {rise}: is it known before the label?"
            )
            causes.append(Cause(kind="leak", column=name, rows=profile.rows, effect=gain, text=text))
    return sorted(causes, key=lambda cause: -profile.columns[str(cause.column)].reliance)


def copies_across_the_split(record: TrainingRecord) -> list[Cause]:
    if not (copies := record.near_copies) or copies.moved:
        return []
    found = f"about {copies.rows:,} of {record.split.holdout:,} hold-out rows have a near copy in training"
    advice = f"set split.group to {copies.entity!r}" if copies.entity else "name what they share in split.group"
    text = f"{found}, which flatters the model: {advice}"
    return [Cause(kind="near copies", column=copies.entity, rows=copies.rows, effect=None, text=text)]


def _gives_a_class_away(column: ColumnProfile) -> bool:
    """Some of its values mark a good part of one class, and next to nothing else."""
    counts = np.array(column.with_label or [[0]])
    class_rows = counts.sum(0)
    pure = (counts >= 20) & (counts >= 0.99 * counts.sum(1, keepdims=True)) & (class_rows < 0.6 * class_rows.sum())
    return bool(((counts * pure).sum(0) > 0.1 * class_rows).any())


def _far_stronger(column: ColumnProfile, old: ColumnProfile) -> bool:
    now, before = (strength(np.array(each.with_label or [[0]]), even_columns=True) for each in (column, old))
    return now > max(0.5, 3 * before)
