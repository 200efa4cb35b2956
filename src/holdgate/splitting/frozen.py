"""The two sides of a run, as files in its folder."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from holdgate.metrics.labels import encode, position
from holdgate.splitting.dealing import HOLDOUT, TRAIN
from holdgate.splitting.seen import Seen
from holdgate.splitting.sides import Sides
from holdgate.store.run import Run, Side
from holdgate.store.sides import sides_table
from holdgate.tables.table import Table


@dataclass(frozen=True)
class SideRows:
    table: Table
    classes: list[str]  # those present, with the positive one last so that estimators see it as 1
    target: np.ndarray  # positions in them
    units: np.ndarray


def write_sides(
    run: Run, table: Table, truth: np.ndarray, sides: Sides, seen: Mapping[int, Seen], imported_ids: np.ndarray
) -> None:
    ids = sides.ids
    order = np.argsort(ids + truth.astype(np.uint64))  # the source's own order must not shape the model
    holdout, train = order[sides.held[order]], order[~sides.held[order]]
    judged_at = {f"judged_at_{number}": each.judged_at[holdout] for number, each in seen.items()}
    for side, rows, extra in [("holdout", holdout, judged_at), ("train", train, {})]:
        run.folder.write_table(f"{side}.parquet", table.arrow, rows)
        run.folder.write_table(f"{side}_ids.parquet", pa.table({"id": ids[rows], "unit": sides.units[rows], **extra}))

    absent = np.setdiff1d(imported_ids, ids) if len(imported_ids) else imported_ids
    every_id = np.concatenate([ids[holdout], ids[train], absent])
    every_side = np.repeat([HOLDOUT, TRAIN], [len(holdout), len(train) + len(absent)])
    run.folder.write_table("rows.parquet", sides_table(every_id, every_side))


def read_side(run: Run, side: Side) -> SideRows:
    table, record = Table(run.folder.read_table(f"{side}.parquet")), run.training
    labels = encode(table.series(str(record.config.data.label)))
    present = [name for name in record.classes if position(name, labels.names) is not None]
    classes = sorted(present, key=lambda name: name == record.positive)
    units = run.folder.read_table(f"{side}_ids.parquet", ["unit"])["unit"].to_numpy()
    return SideRows(table, classes, labels.under(classes).astype(np.intp), units)
