"""A hold-out figure that is too good to be true: it rests on a leak, or on rows that are on both sides."""

import numpy as np
import pandas as pd

from holdgate.diagnosis.relations import strength
from holdgate.diagnosis.rows import Rows
from holdgate.diagnosis.signs import beyond_noise
from holdgate.diagnosis.since import Since
from holdgate.metrics.measurement import TOLERANCE, Measurement
from holdgate.splitting.frozen import FrozenRows
from holdgate.splitting.identity import hash_column
from holdgate.splitting.likeness import find_twins
from holdgate.store.records.diagnosis import Cause
from holdgate.store.records.profile import ColumnProfile, Profile
from holdgate.store.records.run import TrainingRecord
from holdgate.tables.table import Table, fold

_PILOT_ROWS = 160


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


def copies_across_the_split(record: TrainingRecord, frozen: FrozenRows, rows: Rows) -> list[Cause]:
    """Hold-out rows have twins in training, which give away their labels as no ordinary neighbour would."""
    held = frozen.holdout_rows
    if record.config.split.time or len(rows) - held < 50:  # by time, meeting an entity again is what will happen
        return []
    pilot, training = rows.take(rows.balanced(_PILOT_ROWS, np.arange(held))), rows.truth[held:]
    twins = find_twins(pilot.table, Table(rows.table.arrow[held:]), list(record.features))
    if (found := int(twins.is_twin.sum())) < max(10, 0.15 * len(pilot)):
        return []
    truth = pilot.truth[twins.is_twin]
    same = float((training[twins.nearest[twins.is_twin]] == truth).mean())
    usual = float((training[twins.neighbours[twins.is_twin]] == truth[:, None]).mean())
    if (
        same < 0.85
        or (same - usual) * found / len(pilot) < 0.05
        or not beyond_noise(same, found, usual, 2 * found, z=3)
    ):
        return []
    count = round(found / len(pilot) * held)
    entity = _entity(
        record, pilot.table.take(np.flatnonzero(twins.is_twin)), rows.table.take(held + twins.nearest[twins.is_twin])
    )
    advice = f"set split.group to {entity!r}" if entity else "remove them, or name what they share in split.group"
    text = f"about {count:,} of {held:,} hold-out rows have a near copy in training, which flatters the model: {advice}"
    return [Cause(kind="near copies", column=entity, rows=count, effect=None, text=text)]


def _entity(record: TrainingRecord, rows: Table, twins: Table) -> str | None:
    """A column that twins share and other rows do not, and that is no measurement."""
    for name in sorted(rows.names, key=lambda name: name in record.features):
        ours, theirs = hash_column(rows, name), hash_column(twins, name)
        names_something = record.features.get(name) in (None, "category", "text") and name != record.config.split.group
        if names_something and (ours == theirs).mean() > 0.9 and len(pd.unique(ours)) > 0.6 * len(ours):
            return name
    return None


def _gives_a_class_away(column: ColumnProfile) -> bool:
    """Some of its values mark a good part of one class, and next to nothing else."""
    counts = np.array(column.with_label or [[0]])
    class_rows = counts.sum(0)
    pure = (counts >= 20) & (counts >= 0.99 * counts.sum(1, keepdims=True)) & (class_rows < 0.6 * class_rows.sum())
    return bool(((counts * pure).sum(0) > 0.1 * class_rows).any())


def _far_stronger(column: ColumnProfile, old: ColumnProfile) -> bool:
    now, before = (strength(np.array(each.with_label or [[0]]), even_columns=True) for each in (column, old))
    return now > max(0.5, 3 * before)
