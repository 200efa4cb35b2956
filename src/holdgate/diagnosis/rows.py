"""Labelled rows, and samples of them. The diagnosis works on samples, so its cost hardly grows with the table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holdgate.metrics.labels import encode
from holdgate.store.records.run import TrainingRecord
from holdgate.tables.table import Table

_MOST_ROWS, _MOST_CELLS = 20_000, 4_000_000


@dataclass(frozen=True)
class Rows:
    table: Table
    truth: np.ndarray  # positions in a model's outputs; -1 for a class that it does not know

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.table.take(rows), self.truth[rows])

    def sample(self, among: np.ndarray | None = None) -> "Rows":
        return self.take(spread(np.arange(len(self)) if among is None else among, sample_size(self.table)))

    def balanced(self, most: int, among: np.ndarray | None = None) -> np.ndarray:
        """Up to `most` rows, with all that there are of the rarer classes. Ranking metrics do not mind the shares."""
        rows = np.arange(len(self)) if among is None else among
        rows = rows[self.truth[rows] >= 0]
        if len(rows) <= most:
            return rows
        rows = rows[np.argsort(self.truth[rows], kind="stable")]
        by_class = sorted(np.split(rows, np.flatnonzero(np.diff(self.truth[rows])) + 1), key=len)
        chosen: list[np.ndarray] = []
        for place, members in enumerate(by_class):
            chosen.append(spread(members, max(2, (most - sum(map(len, chosen))) // (len(by_class) - place))))
        return np.sort(np.concatenate(chosen))


def sample_size(table: Table) -> int:
    return int(np.clip(_MOST_CELLS // len(table.names), 2_000, _MOST_ROWS))


def spread(rows: np.ndarray, most: int) -> np.ndarray:
    """At even steps, which is at random: a run's rows are in the order of their hashes."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def truth_under(table: Table, record: TrainingRecord, outputs: Sequence[str], positive: str | None) -> np.ndarray:
    """The labels of a run's table as positions in some model's outputs."""
    labels = encode(table.series(str(record.config.data.label)))
    if record.positive and positive and len(outputs) == 2:  # two classes may be spelt anew
        negative = next(name for name in record.classes if name != record.positive)
        outputs = [record.positive if name == positive else negative for name in outputs]
    return labels.under(outputs).astype(np.intp)
