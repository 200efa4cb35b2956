"""The rows that trained a model elsewhere, from the table of their keys."""

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.config import Config
from holdgate.config.schema import Source
from holdgate.splitting.identity import Hasher, identity_of
from holdgate.tables.columns import apply_kinds
from holdgate.tables.sources import ReadContext, origin, read_table
from holdgate.tables.table import about
from holdgate.tables.wanted import Wanted


def imported_training_ids(config: Config, context: ReadContext, hasher: Hasher) -> tuple[np.ndarray, list[str]]:
    """Their ids, and a warning if none of them is among today's rows."""
    if not (config.model.trained_on and config.data.key):
        return np.empty(0, np.uint64), []
    table, key = hasher.table, identity_of("key", config.data.key)
    source = Source(path=config.model.trained_on, day_first=table.day_first)
    keys = read_table(source, context, Wanted(config.data.key, only=True))
    dated = [name for name in config.data.key if pa.types.is_timestamp(table.column(name).type)]
    with about(origin(source, context)):
        ids = Hasher(apply_kinds(keys, dict.fromkeys(dated, "date")), "").ids(key)
    if pd.Index(hasher.ids(key)).isin(ids).any():
        return ids, []
    return ids, [f"none of the {len(ids):,} keys in model.trained_on is in the table: are they spelt alike?"]
