"""Recognise a version's rows when what should identify them does not: a key that moves, or values that change."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from holdgate.splitting.identity import Hasher, hash_column, hash_rows
from holdgate.splitting.likeness import find_twins, most_varied, shared_columns
from holdgate.splitting.seen import Seen, frozen_table, positions, seen_by
from holdgate.store.version import Version
from holdgate.tables.table import Table

_PILOT_ROWS = 100
_FEWEST = 10


def key_has_moved(version: Version, table: Table, key: Sequence[str], features: Sequence[str]) -> bool:
    """Whether rows that the version had are here under other keys, as when the key is a row number."""
    record = version.training
    if record.identity.by_values and record.config.data.key == list(key):  # it had already, and may again
        return True
    earlier = frozen_table(version, ["holdout"])
    if earlier is None or not earlier.has(*key):
        return False
    names = most_varied(earlier, [name for name in features if earlier.has(name)])
    earlier = earlier.take(range(min(len(earlier), 2000)))
    if not names or not len(found := _sharing_values(table, earlier, names)):
        return False
    then, now = hash_rows(earlier, names, exact=False), hash_rows(found, names, exact=False)
    is_here = pd.Index(then).isin(now)
    with_its_key = pd.Index(then + hash_rows(earlier, key, exact=True)).isin(now + hash_rows(found, key, exact=True))
    moved = (is_here & ~with_its_key).sum()
    # In a coarse table a row that has gone has lookalikes among those that have come.
    by_chance = pd.Index(then).duplicated(keep=False).mean() * len(table) / len(earlier)
    return bool(moved >= _FEWEST and moved > max(0.1 * is_here.sum(), min(by_chance, 0.9) * (~with_its_key).sum()))


def recognise(version: Version, hasher: Hasher, key: Sequence[str], features: Sequence[str]) -> Seen:
    """As `seen_by`; and where there is no key, rows in which some values have changed are known by the rest."""
    return _recognise_changed(seen_by(version, hasher, key, features), version, hasher.table, features)


def _recognise_changed(seen: Seen, version: Version, table: Table, features: Sequence[str]) -> Seen:
    unknown = np.flatnonzero(seen.known_at < 0)
    if seen.by_key or seen.trained is None or min(len(unknown), seen.missing.sum()) < _FEWEST:
        return seen
    # The hold-out alone often shows that nothing will be found, for a fifth of the reading.
    enough_held = seen.missing[: seen.holdout_rows].sum() >= _PILOT_ROWS
    first = frozen_table(version, ["holdout"] if enough_held else ["holdout", "train"])
    if first is None or not (unchanged := _unchanged_columns(table, unknown, first, seen.missing, features)):
        return seen
    if (earlier := frozen_table(version)) is None:
        return seen
    # A row that could be on either side is taken to have trained, which is always safe.
    lost = np.flatnonzero(seen.missing[: len(earlier)])[::-1]
    places = positions(
        hash_rows(table, unchanged, exact=False)[unknown], hash_rows(earlier, unchanged, exact=False)[lost]
    )
    found = np.where(places < 0, -1, lost[places])
    known_at, trained, missing = seen.known_at.copy(), seen.trained.copy(), seen.missing.copy()
    known_at[unknown] = found
    trained[unknown] = found >= seen.holdout_rows
    missing[found[found >= 0]] = False
    return replace(seen, known_at=known_at, trained=trained, missing=missing)


def _sharing_values(table: Table, earlier: Table, names: Sequence[str]) -> Table:
    """A quick first cut, on the most varied column."""
    return table.take(np.flatnonzero(pd.Index(hash_column(table, names[0])).isin(hash_column(earlier, names[0]))))


def _unchanged_columns(
    table: Table, unknown: np.ndarray, earlier: Table, missing: np.ndarray, features: Sequence[str]
) -> list[str]:
    """Those that a few missing rows share with their twins among the unknown ones, if they tell rows apart."""
    names, lost = [name for name in features if earlier.has(name)], np.flatnonzero(missing[: len(earlier)])
    if not names or len(lost) < _FEWEST:
        return []
    pilot = earlier.take(lost[:: 1 + len(lost) // _PILOT_ROWS])
    twins = find_twins(pilot, table, names, unknown)
    if twins.is_twin.sum() < max(5, len(pilot) / 10):
        return []
    unchanged = shared_columns(
        pilot.take(np.flatnonzero(twins.is_twin)), table.take(twins.nearest[twins.is_twin]), names
    )
    by_those, by_all = (len(pd.unique(hash_rows(earlier, each, exact=False))) for each in (unchanged, names))
    return unchanged if by_those >= 0.8 * by_all else []
