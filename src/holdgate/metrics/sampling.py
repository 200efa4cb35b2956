"""Sampling variance from each row's influence on a metric, with weights and groups respected."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from holdgate.metrics.counts import ratio


@dataclass(frozen=True)
class Sample:
    """Entries are rows, or cells that stand for many like rows."""

    slices: int
    slice: np.ndarray
    weight: np.ndarray  # the sum of the rows' weights
    square: np.ndarray  # the sum of their squares
    group: np.ndarray | None = None

    def total(self, values: np.ndarray) -> np.ndarray:
        return values.sum(keepdims=True) if self.slices == 1 else np.bincount(self.slice, values, self.slices)

    def variance(self, influence: np.ndarray) -> np.ndarray:
        """Per slice, for a metric that moves by `influence` when an entry gains one unit of weight."""
        if self.group is None:
            terms = np.einsum("i,i,i->" if self.slices == 1 else "i,i,i->i", self.square, influence, influence)
            return self.total(np.atleast_1d(terms))
        unit, unit_slice = self._units
        spare = np.maximum(np.bincount(unit_slice, minlength=self.slices) - 1, 1)
        # Few groups estimate their own spread badly; Student's t allows for that.
        allowance = (spare + 1) / spare * (special.stdtrit(spare, 0.975) / special.ndtri(0.975)) ** 2
        return allowance * np.bincount(unit_slice, np.bincount(unit, self.weight * influence) ** 2, self.slices)

    @cached_property
    def unit_weight(self) -> np.ndarray:
        """The weight of one typical independent draw: 1 for plain rows, a group's size for groups."""
        squares = self.total(self.square)
        if self.group is not None:
            unit, unit_slice = self._units
            squares = np.bincount(unit_slice, np.bincount(unit, self.weight) ** 2, self.slices)
        return np.nan_to_num(ratio(squares, self.total(self.weight)), nan=1.0)

    @cached_property
    def _units(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.group is not None
        keys, unit = np.unique(self.group * self.slices + self.slice, return_inverse=True)
        return unit, keys % self.slices
