"""What an evaluation reads, and the version of it that reads rows in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from holdgate.metrics.cells import Cells, tabulate
from holdgate.metrics.predictions import Predictions
from holdgate.metrics.scores import ScoredRows, ScoredSlice


class Evidence(Protocol):
    @property
    def layout(self) -> Predictions:
        """Names the classes and slices. It need not hold every row."""

    @property
    def rows(self) -> int: ...

    @property
    def unlabelled(self) -> int: ...

    def cells(self, by: str | None) -> Cells: ...

    def scored(self, by: str | None, intervals: bool) -> Iterator[ScoredSlice]: ...

    def at_or_above(self, model: int, code: int, cutoffs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight of the class, and of the rest, that scores at least each cutoff."""


@dataclass(frozen=True)
class InMemory:
    layout: Predictions

    @property
    def rows(self) -> int:
        return len(self.layout.truth)

    @property
    def unlabelled(self) -> int:
        return self.layout.unlabelled

    def cells(self, by: str | None) -> Cells:
        table, weight = self.layout, self.layout.weight
        codes, slices = (table.slicings[by].codes, len(table.slicings[by].names)) if by else (None, 1)
        columns = [table.truth, *(output.predicted for output in table.outputs)]
        # A row that weighs nothing is no evidence.
        amounts = None if weight is None else (weight > 0, weight, weight**2)
        return tabulate(len(table.classes), slices, codes, columns, table.group, amounts)

    def scored(self, by: str | None, intervals: bool) -> Iterator[ScoredRows]:
        table = self.layout
        parts: list[slice | np.ndarray] = [slice(None)]
        if by:
            codes = table.slicings[by].codes
            ends = np.cumsum(np.bincount(codes, minlength=len(table.slicings[by].names)))
            parts = list(np.split(np.argsort(codes, kind="stable"), ends[:-1]))
        for rows in parts:
            truth = table.truth[rows]
            weight = None if table.weight is None else table.weight[rows]
            empty = not len(truth) or (weight is not None and not weight.any())
            scores = [{} if empty else {c: s[rows] for c, s in output.scores.items()} for output in table.outputs]
            group = None if table.group is None else table.group[rows]
            yield ScoredRows(len(table.classes), truth, scores, weight, group, intervals)

    def at_or_above(self, model: int, code: int, cutoffs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        table = self.layout
        scores, sides = table.outputs[model].scores[code], []
        cutoffs = cutoffs.astype(scores.dtype)
        for rows in (table.truth == code, table.truth != code):
            if table.weight is None:
                sides.append(rows.sum() - np.searchsorted(np.sort(scores[rows]), cutoffs))
            else:
                cleared = np.searchsorted(cutoffs, scores[rows], side="right")
                sides.append(np.cumsum(np.bincount(cleared, table.weight[rows], len(cutoffs) + 1)[::-1])[::-1][1:])
        return sides[0].astype(float), sides[1].astype(float)
