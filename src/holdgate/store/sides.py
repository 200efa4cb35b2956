"""The append-only record of which side each of a model's rows is on: about nine bytes a row."""

import json
import uuid

import numpy as np
import pyarrow as pa

from holdgate.store.folder import store_root
from holdgate.store.records.run import Identity

Sides = tuple[np.ndarray, np.ndarray]  # row hashes, and the side of each


class SideRecord:
    def __init__(self, name: str) -> None:
        self._folder = store_root() / "models" / name / "sides"

    def read(self) -> dict[Identity, Sides]:
        parts: dict[Identity, list[pa.Table]] = {}
        for name in self._folder.names():
            if name.endswith(".parquet"):
                table = self._folder.read_table(name)
                kind, columns = json.loads(table.schema.metadata[b"identity"])
                parts.setdefault(Identity(kind, tuple(columns)), []).append(table)
        return {identity: sides_in(pa.concat_tables(tables)) for identity, tables in parts.items()}

    def append(self, identity: Identity, ids: np.ndarray, sides: np.ndarray) -> None:
        """Each call writes a file of its own, so runs never overwrite one another."""
        if len(ids):
            meta = {"identity": json.dumps(identity)}
            self._folder.write_table(f"{uuid.uuid4().hex}.parquet", sides_table(ids, sides), meta=meta)


def sides_table(ids: np.ndarray, sides: np.ndarray) -> pa.Table:
    return pa.table({"id": ids, "side": sides.astype(np.int8)})


def sides_in(table: pa.Table) -> Sides:
    return table["id"].to_numpy(), table["side"].to_numpy()
