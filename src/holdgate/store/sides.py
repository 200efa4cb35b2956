"""The append-only record of which side each of a model's rows is on: about nine bytes a row."""

import json
import uuid
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from holdgate.store.database import Database
from holdgate.store.records.run import Identity
from holdgate.store.version import model_folder

Sides = tuple[np.ndarray, np.ndarray]  # row hashes, and the side of each


class Addition(NamedTuple):
    identity: Identity
    ids: np.ndarray
    sides: np.ndarray


class SideRecord:
    """As it stood when this object was made."""

    def __init__(self, name: str) -> None:
        self._name, self._folder = name, model_folder(name) / "sides"
        self._files = self._listing()

    def read(self) -> dict[Identity, Sides]:
        parts: dict[Identity, list[pa.Table]] = {}
        for table in map(self._folder.read_table, self._files):
            kind, columns = json.loads(table.schema.metadata[b"identity"])
            parts.setdefault(Identity(kind, tuple(columns)), []).append(table)
        return {identity: sides_in(pa.concat_tables(tables)) for identity, tables in parts.items()}

    def append(self, additions: Sequence[Addition]) -> bool:
        """Adds nothing, and says so, if another run has added to the record meanwhile: the two could disagree."""
        with Database().locking(self._name):
            if self._listing() != self._files:
                return False
            for identity, ids, sides in additions:
                if len(ids):
                    meta = {"identity": json.dumps(identity)}
                    self._folder.write_table(f"{uuid.uuid4().hex}.parquet", sides_table(ids, sides), meta=meta)
        return True

    def _listing(self) -> list[str]:
        return [name for name in self._folder.names() if name.endswith(".parquet")]


def sides_table(ids: np.ndarray, sides: np.ndarray) -> pa.Table:
    return pa.table({"id": ids, "side": sides.astype(np.int8)})


def sides_in(table: pa.Table) -> Sides:
    return table["id"].to_numpy(), table["side"].to_numpy()
