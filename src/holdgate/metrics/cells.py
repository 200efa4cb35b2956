"""Rows reduced to the cells of the (slice, truth, challenger, champion) table.

Every count metric and its interval comes from these, so their cost does not grow with the rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from holdgate.metrics.counts import Counts
from holdgate.metrics.sampling import Sample


@dataclass(frozen=True)
class Cells:
    classes: int
    sample: Sample
    rows: np.ndarray
    truth: np.ndarray
    predicted: list[np.ndarray]  # per model

    def by_class(self, codes: np.ndarray, amount: np.ndarray) -> np.ndarray:
        """Sum an amount into the shape (slices, classes)."""
        index = self.sample.slice * self.classes + codes
        return np.bincount(index, amount, self.sample.slices * self.classes).reshape(-1, self.classes)

    def counts(self, model: int, amount: np.ndarray | None = None) -> Counts:
        amount = self.sample.weight if amount is None else amount
        right = self.truth == self.predicted[model]
        return Counts(
            tp=self.by_class(self.truth, amount * right),
            fp=self.by_class(self.predicted[model], amount * ~right),
            fn=self.by_class(self.truth, amount * ~right),
        )

    def matrix(self, model: int) -> np.ndarray:
        index = self.truth * self.classes + self.predicted[model]
        return np.bincount(index, self.sample.weight, self.classes**2).reshape(self.classes, -1)

    @cached_property
    def class_rows(self) -> np.ndarray:
        return self.by_class(self.truth, self.rows).astype(np.int64)

    def against_rest(self, code: int) -> "Cells":
        """The two-class table in which class 1 is `code` and class 0 is every other."""
        sample = self.sample
        columns = [column == code for column in (self.truth, *self.predicted)]
        amounts = (self.rows, sample.weight, sample.square)
        return tabulate(2, sample.slices, sample.slice, columns, sample.group, amounts)

    def __add__(self, other: "Cells") -> "Cells":
        def parts(cells: "Cells") -> list[np.ndarray]:
            sample = cells.sample
            return [cells.rows, sample.weight, sample.square, sample.slice, cells.truth, *cells.predicted]

        joined = [np.concatenate(pair) for pair in zip(parts(self), parts(other), strict=True)]
        return tabulate(self.classes, self.sample.slices, joined[3], joined[4:], None, joined[:3])


def tabulate(
    classes: int,
    slices: int,
    slice_codes: np.ndarray | None,
    columns: Sequence[np.ndarray],
    group: np.ndarray | None = None,
    amounts: Sequence[np.ndarray] | None = None,
) -> Cells:
    """Collapse like entries. `columns` are the truth and each model's predictions.

    `amounts` are each entry's rows, weight and squared weight; by default all three are 1.
    """
    keys, shape = list(columns), [classes] * len(columns)
    for codes, size in [(slice_codes, slices), (group, 0 if group is None else int(group.max()) + 1)]:
        if codes is not None:
            keys.append(codes)
            shape.append(size)
    size = math.prod(shape)
    index = keys[0].astype(np.min_scalar_type(-size - 1))
    for codes, length in zip(keys[1:], shape[1:], strict=True):
        index *= length
        np.add(index, codes, out=index, casting="unsafe")

    cells = None
    if size > max(len(index), 4096):
        cells, index = np.unique(index, return_inverse=True)
        size = len(cells)
    if amounts is not None:
        index = index.astype(np.intp, copy=False)
        sums = [np.bincount(index, amount, size) for amount in amounts]
    elif size <= 8:
        sums = [np.array([np.count_nonzero(index == cell) for cell in range(size)], float)] * 3
    else:
        sums = [np.bincount(index, minlength=size).astype(float)] * 3

    filled = np.flatnonzero(sums[0])
    rows, weight, square = (amount[filled] for amount in sums)
    parts = list(np.unravel_index(filled if cells is None else cells[filled], shape))
    cell_group = None if group is None else parts.pop()
    cell_slice = np.zeros(len(filled), np.intp) if slice_codes is None else parts.pop()
    return Cells(classes, Sample(slices, cell_slice, weight, square, cell_group), rows, parts[0], parts[1:])
