"""What identifies a row, as a 64-bit hash.

The hashes are stored, so they are defined here and depend on no library's version. They see values, not types:
7, 7.0 and " 7" are the same, in any file format.
"""

from collections.abc import Sequence
from hashlib import blake2b, sha256

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.metrics.labels import value_key
from holdgate.store.records.run import Identity, IdentityKind
from holdgate.tables.table import GAP_MARKS, Table, fold

_GAP = np.uint64(0x9E3779B97F4A7C15)
_GAP_MARKS = frozenset(GAP_MARKS)


def identity_of(kind: IdentityKind, columns: Sequence[str]) -> Identity:
    return Identity(kind, tuple(sorted(fold(name) for name in columns)))


class Hasher:
    """Hashes one table's rows under any identity."""

    def __init__(self, table: Table, label: str) -> None:
        self.table, self.label = table, label
        self._known: dict[Identity, np.ndarray] = {}

    def ids(self, identity: Identity) -> np.ndarray:
        if identity not in self._known:
            self._known[identity] = self._compute(identity)
        return self._known[identity]

    def can(self, identity: Identity) -> bool:
        return set(identity.columns) <= set(map(fold, self.table.names))

    def _compute(self, identity: Identity) -> np.ndarray:
        if identity.kind != "counted":
            wanted = set(identity.columns)
            names = [name for name in self.table.names if fold(name) in wanted]
            return hash_rows(self.table, names, exact=not identity.by_values)
        # The n-th row with these values and this label. Such rows are interchangeable.
        alike = mix(self.ids(Identity("values", identity.columns)) + hash_column(self.table, self.label, exact=True))
        return mix(alike + pd.Series(alike).groupby(alike).cumcount().to_numpy(np.uint64))


def choose_identity(hasher: Hasher, key: Sequence[str], columns: Sequence[str], known: Sequence[Identity]) -> Identity:
    if key:
        return identity_of("key", key)
    values = identity_of("values", columns)
    if before := [identity for identity in known if identity.by_values and identity.columns == values.columns]:
        return before[0]
    rows, distinct = len(hasher.table), len(pd.unique(hasher.ids(values)))
    if distinct > rows / 2:
        return values
    chance_copies = float(rows)
    for name in columns:
        chance_copies *= (pd.Series(hash_column(hasher.table, name)).value_counts(normalize=True) ** 2).sum()
    return Identity("counted", values.columns) if chance_copies > 0.2 or distinct < 50 else values


def data_hash(table: Table, names: Sequence[str]) -> str:
    """The same for the same values in any order of rows and columns."""
    return sha256(np.sort(hash_rows(table, names, exact=True)).astype("<u8").tobytes()).hexdigest()


def hash_rows(table: Table, names: Sequence[str], exact: bool) -> np.ndarray:
    total = np.zeros(len(table), np.uint64)
    for name in names:
        hashes = hash_column(table, name, exact)
        hashes += np.uint64(_hash_text(fold(name)))
        total += mix(hashes)
    return total


def hash_column(table: Table, name: str, exact: bool = False) -> np.ndarray:
    column = table.column(name)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        moments = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64()).fill_null(-1)
        return moments.to_numpy().astype(np.uint64)
    if pa.types.is_floating(column.type):
        return _hash_numbers(column.to_numpy(), exact)
    codes, distinct = pd.factorize(table.series(name))
    keys = [text if _is_plain(text) else value_key(text) for text in map(str.lower, map(str, distinct.tolist()))]
    hashes = np.array([_hash_text(key) for key in keys] + [_GAP], np.uint64)
    numeric = [index for index, key in enumerate(keys) if _is_exact_number(key)]
    hashes[numeric] = _hash_numbers(np.array([float(keys[index]) for index in numeric]), exact)
    hashes[[index for index, key in enumerate(keys) if key == "" or (not exact and key in _GAP_MARKS)]] = _GAP
    return hashes[codes]


def mix(values: np.ndarray) -> np.ndarray:
    """The SplitMix64 finaliser."""
    values = values ^ (values >> 30)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> 27
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> 31
    return values


def _is_plain(text: str) -> bool:
    """Most keys need no tidying, and tidying a million of them is slow."""
    if not text.isascii():
        return False
    if text.isdigit():
        return text[0] != "0"
    return text.replace("-", "").replace("_", "").isalnum() and text[0] != "-" and text not in ("true", "false")


def _is_exact_number(key: str) -> bool:
    digits = key.removeprefix("-")
    if digits.isascii() and digits.isdigit():
        return len(digits) < 17 and int(digits) <= 2**53
    return digits.isascii() and digits.replace(".", "", 1).isdigit()


def _hash_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little")


def _hash_numbers(numbers: np.ndarray, exact: bool) -> np.ndarray:
    values = np.add(numbers, 0.0, dtype=np.float64)  # a copy, with -0.0 as 0.0
    if not exact:
        # Fractions are compared in single precision: parsers and formats disagree about the last digits.
        with np.errstate(over="ignore"):
            np.copyto(values, values.astype(np.float32), where=values != np.rint(values))
    hashes = values.view(np.uint64)
    hashes[np.isnan(values)] = _GAP
    return hashes
