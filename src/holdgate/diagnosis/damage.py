"""Broken columns handicap the champion too, which would make any challenger look good."""

import numpy as np
import pandas as pd

from holdgate.comparison.measuring import measure_headline
from holdgate.comparison.rivals import stored_predictions
from holdgate.errors import listing
from holdgate.metrics.measurement import TOLERANCE
from holdgate.models.model import Model
from holdgate.store.run import Run
from holdgate.store.version import Version
from holdgate.tables.table import Table, fold


def find_damage(run: Run, table: Table, champion: Version, model: Model, outputs: pd.DataFrame) -> str | None:
    """A sign of damage, if there is one. `outputs` are the champion's for `table`, today's hold-out."""
    now, then = (set(map(fold, each.constant)) for each in (run.training, champion.training))
    collapsed = [name for name in model.card.features if fold(name) in now - then]
    if collapsed and _relies_on(collapsed, table, champion, model):
        return f"columns that the champion relies on now hold one value or none ({listing(collapsed)})"

    judged_at = run.folder.read_table("holdout_ids.parquet")[f"judged_at_{champion.version}"].to_numpy()
    rows = np.flatnonzero(judged_at >= 0)
    today, stored = outputs.iloc[rows], stored_predictions(champion).iloc[judged_at[rows]]
    if np.array_equal(today, stored):
        return None
    m = measure_headline(table.take(rows), run.config, run.training.classes, [today, stored])
    if m.change and m.change.bounds(0.05)[1] < -TOLERANCE:
        fall = f"from {m.change.champion:.3f} to {m.value:.3f}"
        return f"the values of known rows have changed, and the champion's {m.metric} on them fell {fall}"
    return None


def _relies_on(names: list[str], today: Table, champion: Version, model: Model) -> bool:
    """Whether the champion would have done worse on its own hold-out, had those columns been as they are today."""
    run = Run(champion.name, champion.run)
    table = Table(run.folder.read_table("holdout.parquet"))
    arrow = table.arrow
    for name in names:
        place = table.names.index(table.find(name))
        arrow = arrow.set_column(place, name, today.column(name).take(np.zeros(len(table), int)))
    outputs = [model.outputs(Table(arrow)), stored_predictions(champion)]
    change = measure_headline(table, run.config, run.training.classes, outputs).change
    return not (change and change.value >= -TOLERANCE)
