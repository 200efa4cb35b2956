"""The counts of a confusion matrix, which formulas are written over."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Counts:
    """Each class against the rest, shaped (..., classes). Leading axes are slices, cutoffs or nudges."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray

    @cached_property
    def actual(self) -> np.ndarray:
        return self.tp + self.fn

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.tp + self.fp

    @cached_property
    def total(self) -> np.ndarray:
        return self.actual.sum(-1, keepdims=True)

    @cached_property
    def tn(self) -> np.ndarray:
        rest = self.total - self.actual - self.fp
        # With weights the subtraction leaves dust, which would turn 0/0 into a number.
        return abs(rest) * (rest > 1e-13 * self.total)


def ratio(top: np.ndarray | float, bottom: np.ndarray | float) -> np.ndarray:
    """Divide, with 0/0 as NaN."""
    import numpy as np

    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(top, bottom)
