"""What a metric declares. Its class is its kind, and the kind names the code that estimates it.

Configs are checked against metrics while DAGs are parsed, so no definition imports numpy until it is called.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from holdgate.metrics.counts import Counts, ratio

if TYPE_CHECKING:
    import numpy as np

    from holdgate.metrics.cells import Cells
    from holdgate.metrics.evidence import Evidence
    from holdgate.metrics.intervals import Estimate
    from holdgate.metrics.ranking import Ranking

Average = Literal["macro", "weighted"]
Formula = Callable[[Counts], "np.ndarray"]
Target = tuple[Any, int | None]  # a metric, and the class it is about if it is about one
# The estimates of several metrics of one kind, for every slice of a column, with or without intervals.
Estimator = Callable[["Evidence", "Cells", str | None, Sequence[Target], bool], list["Estimate"]]

ONE_CLASS = "the labels hold only one class"


@dataclass(frozen=True)
class Metric:
    name: str
    text: str  # the formula for people; {tp} and the like are filled in from a run
    _: KW_ONLY
    higher_is_better: bool = True
    low: float = 0.0
    high: float = 1.0
    high_if_binary: float | None = None
    per_class: bool = True
    evidence: Literal["class", "rest", "both", "all"] = "class"  # whose rows count as evidence
    undefined: str = "no row is of this class"
    average: Average | None = None

    needs_scores: ClassVar[bool] = False
    is_count: ClassVar[bool] = False  # exact, so it has no interval

    def __post_init__(self) -> None:
        if not (self.is_count or math.isfinite(self.high - self.low)):
            raise ValueError(f"{self.name} needs a finite range, as its interval is drawn within it.")

    @property
    def estimator(self) -> Estimator:
        raise NotImplementedError

    @property
    def base(self) -> str:
        """The metric that this one averages."""
        return self.name.removesuffix(f"_{self.average}")

    @property
    def rate(self) -> str:
        """What to judge where an interval is needed."""
        return self.name

    def highest(self, binary: bool) -> float:
        return self.high_if_binary if binary and self.high_if_binary else self.high

    def averaged(self, average: Average) -> Self:
        weighting = ", weighted by its rows" if average == "weighted" else ""
        return replace(
            self,
            name=f"{self.name}_{average}",
            text=f"mean of each class's {self.name}{weighting}",
            per_class=False,
            evidence="both",
            undefined=ONE_CLASS,
            average=average,
        )


@dataclass(frozen=True, kw_only=True)
class MatrixMetric(Metric):
    """A formula over the confusion matrix. Its interval is exact if it has trials, and else by the delta method."""

    formula: Formula
    trials: Formula | None = None  # a rate's denominator

    @property
    def estimator(self) -> Estimator:
        from holdgate.metrics.matrix_estimates import estimate_from_matrix

        return estimate_from_matrix

    def averaged(self, average: Average) -> Self:
        def formula(c: Counts) -> np.ndarray:
            worst = self.low if self.higher_is_better else self.high
            # A class that is neither true nor predicted has no share.
            shares = c.actual if average == "weighted" else c.actual + c.predicted > 0
            return ratio((defined_or(self.formula(c), worst) * shares).sum(-1), shares.sum(-1))

        return replace(super().averaged(average), formula=formula, trials=None)


@dataclass(frozen=True, kw_only=True)
class CountMetric(MatrixMetric):
    """One cell of the matrix."""

    as_rate: str
    high: float = math.inf
    is_count: ClassVar[bool] = True

    @property
    def rate(self) -> str:
        return self.as_rate


@dataclass(frozen=True, kw_only=True)
class ScoreMetric(Metric):
    """Its interval comes from each row's influence."""

    bad_row: float  # what one more badly scored row would cost; a small sample may well have missed such a row
    needs_scores: ClassVar[bool] = True

    @property
    def estimator(self) -> Estimator:
        from holdgate.metrics.score_estimates import estimate_from_scores

        return estimate_from_scores


@dataclass(frozen=True, kw_only=True)
class RankingMetric(ScoreMetric):
    """It depends only on the order of one class's scores."""

    value: Callable[[Ranking], float]
    influence: Callable[[Ranking], tuple[np.ndarray, np.ndarray]]  # of a positive and a negative at each level
    binning_error: Callable[[Ranking, np.ndarray], float]  # at most, if these levels hold rows in any order


@dataclass(frozen=True, kw_only=True)
class LossMetric(ScoreMetric):
    """The mean of each row's loss, given the true classes and the probabilities by class."""

    row_loss: Callable[[np.ndarray, dict[int, np.ndarray]], np.ndarray]
    higher_is_better: bool = False
    per_class: bool = False
    evidence: Literal["class", "rest", "both", "all"] = "both"
    undefined: str = "the scores are not probabilities (each within [0, 1], and summing to 1 over the classes)"


def defined_or(values: np.ndarray, fallback: float) -> np.ndarray:
    values[values != values] = fallback
    return values
