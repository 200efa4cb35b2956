"""Find rows that are far more alike than chance allows: copies, near copies, or one row with some values changed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.splitting.identity import hash_column, mix
from holdgate.tables.table import Table, is_text

MOST_COLUMNS = 24
MOST_CANDIDATES = 10_000
_CLOSE = 0.015  # two numbers this near in rank count as agreeing
_ORDINARY = 20  # a row's twentieth most alike shows how alike rows are by chance
_MARGIN = 12  # bits by which a twin stands out from that


@dataclass(frozen=True)
class Twins:
    """For each row that was looked up, positions in the other table."""

    nearest: np.ndarray
    is_twin: np.ndarray
    neighbours: np.ndarray  # a few that are alike only by chance


def find_twins(rows: Table, table: Table, names: Sequence[str], within: np.ndarray) -> Twins:
    """`rows` should be few: each is compared with up to MOST_CANDIDATES of the table's rows `within`."""
    names = most_varied(table, names)[:MOST_COLUMNS]
    candidates = _candidates(rows, table, names, within)
    among = Table(table.arrow.select(list(map(table.find, names)))).take(candidates)
    bits = np.zeros((len(rows), len(among)), np.float32)
    possible = np.zeros(len(rows), np.float32)
    for name in names:
        agreement, at_most = _agreement(rows, among, name)
        bits += agreement
        possible += at_most
    depth = min(_ORDINARY + 5, len(among))
    top = np.argpartition(-bits, depth - 1, axis=1)[:, :depth]
    top = np.take_along_axis(top, np.argsort(-np.take_along_axis(bits, top, 1), axis=1, kind="stable"), 1)
    best, ordinary = (bits[np.arange(len(rows)), top[:, rank]] for rank in (0, max(depth - 6, 0)))
    # Columns that go together also agree together, so standing out is not enough.
    is_twin = (best - ordinary >= _MARGIN) & (best >= 0.5 * possible)
    return Twins(candidates[top[:, 0]], is_twin, candidates[top[:, -5:]])


def shared_columns(rows: Table, twins: Table, names: Sequence[str]) -> list[str]:
    """Those in which nearly every row has exactly its twin's value."""
    return [name for name in names if (hash_column(rows, name) == hash_column(twins, name)).mean() >= 0.8]


def copy_ids(table: Table, names: Sequence[str]) -> np.ndarray:
    """The same number for rows with the same values. A row is dropped from the work as soon as it stands alone."""
    ids, rows = np.zeros(len(table), np.uint64), np.arange(len(table))
    for name in most_varied(table, names):
        column = Table(table.arrow.select([table.find(name)]))
        ids[rows] = mix(ids[rows] + hash_column(column if len(rows) == len(table) else column.take(rows), name))
        if not len(rows := rows[pd.Index(ids[rows]).duplicated(keep=False)]):
            break
    return ids


def most_varied(table: Table, names: Sequence[str]) -> list[str]:
    distinct = {name: len(table.column(name)[:2000].unique()) for name in names}
    return sorted(names, key=lambda name: -distinct[name])


def _candidates(rows: Table, table: Table, names: Sequence[str], within: np.ndarray) -> np.ndarray:
    """In a large table, those that share the most exact values with any of the rows."""
    if len(within) <= MOST_CANDIDATES:
        return within
    shared = np.zeros(len(table), np.float32)
    for name in names[:6]:
        found = pd.Index(hash_column(table, name)).isin(hash_column(rows, name))
        shared -= found * np.float32(np.log(max(found.mean(), 1e-9)))
    return within[np.argpartition(-shared[within], MOST_CANDIDATES)[:MOST_CANDIDATES]]


def _agreement(rows: Table, among: Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    """For every pair, the surprise in bits of their agreeing on this column; and what that is worth to each row."""
    numeric = all(pa.types.is_floating(table.column(name).type) for table in (rows, among))
    ours, theirs = (
        np.nan_to_num(table.column(name).to_numpy(), nan=np.inf) if numeric else hash_column(table, name)
        for table in (rows, among)
    )
    ordered, size = np.sort(theirs), len(theirs)
    first, last = (np.searchsorted(ordered, ours, side) for side in ("left", "right"))
    reach = int(_CLOSE * size) if numeric else 0
    ranks = np.searchsorted(ordered, theirs).astype(np.int16)
    # Ranks are those of each value's first row, so a common value is reached only from itself or just below.
    low, high = (first - reach).astype(np.int16), np.maximum(last, first + reach).astype(np.int16)
    agrees = (ranks >= low[:, None]) & (ranks < high[:, None])
    bits = -np.log2(np.maximum(agrees.sum(1), 1) / size).astype(np.float32)
    varied = len(np.unique(ordered)) > max(50, size / 20)
    if varied and is_text(among.column(name)):
        bits += 10 * _MARGIN  # a repeated text or name is enough by itself
    agreement = agrees * bits[:, None]
    if varied and numeric:  # the very same measurement is rarer still than a close one
        exact = np.log2(size / np.maximum(last - first, 1)).astype(np.float32) + 2 * (last - first < 5)
        np.copyto(agreement, exact[:, None], where=(ranks == first[:, None].astype(np.int16)) & (last > first)[:, None])
    return agreement, bits * agrees.any(1)
