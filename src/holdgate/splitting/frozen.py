"""The two sides of a run, as files in its folder."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.metrics.labels import encode, position
from holdgate.splitting.dealing import HOLDOUT, TRAIN
from holdgate.splitting.likeness import copy_ids
from holdgate.splitting.seen import Seen
from holdgate.splitting.sides import Sides
from holdgate.store.run import Run, Side
from holdgate.store.sides import sides_table
from holdgate.tables.table import Table

_KNOWN_AT = "known_at_"


@dataclass(frozen=True)
class SideRows:
    table: Table
    classes: list[str]  # those present, with the positive one last so that estimators see it as 1
    target: np.ndarray  # positions in them
    units: np.ndarray


@dataclass(frozen=True)
class FrozenRows:
    """Both sides, the hold-out first."""

    table: Table
    holdout_rows: int
    ids: np.ndarray
    source_rows: np.ndarray | None  # each one's place in the source; format 1 did not keep it
    time: str | None  # the column that the split went by
    known_at: dict[int, np.ndarray]  # each one's number among the rows of a past version, or -1
    distinct: float  # the share that has no copy


def write_sides(
    run: Run, table: Table, truth: np.ndarray, sides: Sides, seen: Mapping[int, Seen], imported_ids: np.ndarray
) -> None:
    ids = sides.ids
    order = np.argsort(ids + truth.astype(np.uint64))  # the source's own order must not shape the model
    holdout, train = order[sides.held[order]], order[~sides.held[order]]
    judged_at = {f"judged_at_{number}": each.judged_at[holdout] for number, each in seen.items()}
    for side, rows, extra in [("holdout", holdout, judged_at), ("train", train, {})]:
        run.folder.write_table(f"{side}.parquet", table.arrow, rows)
        columns = {"id": ids[rows], "unit": sides.units[rows], "source_row": rows, **extra}
        columns |= {f"{_KNOWN_AT}{number}": each.known_at[rows] for number, each in seen.items()}
        run.folder.write_table(f"{side}_ids.parquet", pa.table(columns))

    absent = np.setdiff1d(imported_ids, ids) if len(imported_ids) else imported_ids
    every_id = np.concatenate([ids[holdout], ids[train], absent])
    every_side = np.repeat([HOLDOUT, TRAIN], [len(holdout), len(train) + len(absent)])
    run.folder.write_table("rows.parquet", sides_table(every_id, every_side))


def read_frozen(run: Run, whole: bool = True) -> FrozenRows:
    """With `whole` off, only the hold-out."""
    sides = ("holdout", "train") if whole else ("holdout",)
    table = Table(pa.concat_tables(run.folder.read_table(f"{side}.parquet") for side in sides))
    ids = pa.concat_tables((run.folder.read_table(f"{side}_ids.parquet") for side in sides), promote_options="default")
    known = [name for name in ids.column_names if name.startswith(_KNOWN_AT)]
    has_a_copy = pd.Index(copy_ids(table, list(run.training.features))).duplicated(keep=False)
    return FrozenRows(
        table=table,
        holdout_rows=run.training.split.holdout,
        ids=ids["id"].to_numpy(),
        source_rows=ids["source_row"].to_numpy() if "source_row" in ids.column_names else None,
        time=run.training.config.split.time,
        known_at={int(name.removeprefix(_KNOWN_AT)): ids[name].to_numpy() for name in known},
        distinct=float(1 - has_a_copy.mean()),
    )


def read_side(run: Run, side: Side) -> SideRows:
    table, record = Table(run.folder.read_table(f"{side}.parquet")), run.training
    labels = encode(table.series(str(record.config.data.label)))
    present = [name for name in record.classes if position(name, labels.names) is not None]
    classes = sorted(present, key=lambda name: name == record.positive)
    units = run.folder.read_table(f"{side}_ids.parquet", ["unit"])["unit"].to_numpy()
    return SideRows(table, classes, labels.under(classes).astype(np.intp), units)
