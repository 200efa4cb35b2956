"""One definition per metric: its name, direction, range and formula.

Configs are checked against these while DAGs are parsed, so importing this module does not import numpy.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from holdgate.errors import InputError, suggest

if TYPE_CHECKING:
    import numpy as np

EPSILON = sys.float_info.epsilon
MAX_LOG_LOSS = -math.log(EPSILON)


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


Formula = Callable[[Counts], "np.ndarray"]


@dataclass(frozen=True)
class Metric:
    name: str
    text: str  # the formula for people; {tp} and the like are filled in from a run
    formula: Formula | None = None  # None when it is computed from scores
    trials: Formula | None = None  # a rate's denominator
    higher_is_better: bool = True
    low: float = 0.0
    high: float = 1.0
    per_class: bool = True
    about: Literal["class", "rest", "both", "all"] = "class"  # whose rows count as evidence
    undefined: str = "no row is of this class"
    average: Literal["macro", "weighted"] | None = None

    @property
    def is_count(self) -> bool:
        return self.high == math.inf

    @property
    def base(self) -> str:
        return self.name.removesuffix(f"_{self.average}")


def ratio(top: np.ndarray | float, bottom: np.ndarray | float) -> np.ndarray:
    """Divide, with 0/0 as NaN."""
    import numpy as np

    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(top, bottom)


def _count(name: str, text: str, higher_is_better: bool, about: Literal["class", "rest"]) -> Metric:
    formula: Formula = lambda c: getattr(c, name)  # noqa: E731
    return Metric(name, text, formula, higher_is_better=higher_is_better, high=math.inf, about=about)


def _rate(name: str, text: str, hits: Formula, trials: Formula) -> Metric:
    return Metric(name, text, lambda c: ratio(hits(c), trials(c)), trials)


def _balanced_accuracy(c: Counts) -> np.ndarray:
    present = (c.actual > 0) & ((c.actual > 0).sum(-1, keepdims=True) > 1)
    return ratio(_defined_or(ratio(c.tp, c.actual) * present, 0).sum(-1), present.sum(-1))


def _defined_or(values: np.ndarray, fallback: float) -> np.ndarray:
    values[values != values] = fallback
    return values


def _agreement(c: Counts) -> np.ndarray:
    return (c.tp * c.tn - c.fp * c.fn).sum(-1)


def _mcc(c: Counts) -> np.ndarray:
    spread = (c.predicted * (c.tn + c.fn)).sum(-1) * (c.actual * (c.tn + c.fp)).sum(-1)
    return ratio(_agreement(c), spread**0.5).clip(-1, 1)


def _kappa(c: Counts) -> np.ndarray:
    return ratio(_agreement(c), (c.actual * (c.tn + c.fn)).sum(-1)).clip(-1, 1)


def _averaged(metric: Metric, average: Literal["macro", "weighted"]) -> Metric:
    per_class = metric.formula

    def formula(c: Counts) -> np.ndarray:
        assert per_class
        worst = metric.low if metric.higher_is_better else metric.high
        # A class that is neither true nor predicted has no share.
        shares = c.actual if average == "weighted" else c.actual + c.predicted > 0
        return ratio((_defined_or(per_class(c), worst) * shares).sum(-1), shares.sum(-1))

    return replace(
        metric,
        name=f"{metric.name}_{average}",
        text=f"mean of each class's {metric.name}" + (", weighted by its rows" if average == "weighted" else ""),
        formula=formula if per_class else None,
        trials=None,
        per_class=False,
        about="both",
        undefined=_ONE_CLASS,
        average=average,
    )


_ONE_CLASS = "the labels hold only one class"
_NOT_PROBABILITIES = "the scores are not probabilities (each within [0, 1], and summing to 1 over the classes)"
_recall = _rate("recall", "{tp} / ({tp} + {fn})", lambda c: c.tp, lambda c: c.actual)
_tnr = _rate("tnr", "{tn} / ({tn} + {fp})", lambda c: c.tn, lambda c: c.tn + c.fp)
_fpr = _rate("fpr", "{fp} / ({fp} + {tn})", lambda c: c.fp, lambda c: c.tn + c.fp)
_fnr = _rate("fnr", "{fn} / ({fn} + {tp})", lambda c: c.fn, lambda c: c.actual)
_precision = _rate("precision", "{tp} / ({tp} + {fp})", lambda c: c.tp, lambda c: c.predicted)
_accuracy = _rate("accuracy", "{right} / {total}", lambda c: c.tp.sum(-1), lambda c: c.total[..., 0])
_loss = Metric("", "", higher_is_better=False, per_class=False, about="both", undefined=_NOT_PROBABILITIES)
_summary = Metric("", "", per_class=False, about="both", undefined=_ONE_CLASS)

_PLAIN = [
    _count("tp", "positives predicted positive", True, "class"),
    _count("fp", "negatives predicted positive", False, "rest"),
    _count("tn", "negatives predicted negative", True, "rest"),
    _count("fn", "positives predicted negative", False, "class"),
    replace(_accuracy, per_class=False, about="all", undefined="there are no rows"),
    replace(_precision, undefined="this class is never predicted"),
    _recall,
    Metric(
        "f1",
        "2 × {tp} / (2 × {tp} + {fp} + {fn})",
        lambda c: ratio(2 * c.tp, c.actual + c.predicted),
        undefined="this class is neither in the labels nor predicted",
    ),
    replace(_recall, name="tpr"),
    replace(_tnr, about="rest", undefined="every row is of this class"),
    replace(_fpr, higher_is_better=False, about="rest", undefined="every row is of this class"),
    replace(_fnr, higher_is_better=False),
    replace(_summary, name="balanced_accuracy", text="({recalls}) / {classes}", formula=_balanced_accuracy),
    replace(
        _summary,
        name="mcc",
        text="({tp} × {tn} − {fp} × {fn}) / √(({tp} + {fp})({tp} + {fn})({tn} + {fp})({tn} + {fn}))",
        formula=_mcc,
        low=-1.0,
        undefined="the labels or the predictions hold only one class",
    ),
    replace(_summary, name="kappa", text="({accuracy} − {chance}) / (1 − {chance})", formula=_kappa, low=-1.0),
    Metric("roc_auc", "chance that a positive outscores a negative", about="both", undefined=_ONE_CLASS),
    Metric("average_precision", "mean precision at each positive's score"),
    replace(_loss, name="log_loss", text="mean of −ln(probability of the true class)", high=MAX_LOG_LOSS),
    replace(_loss, name="brier", text="mean of (probability − truth)²", high=2.0),
]
_AVERAGES = [
    _averaged(metric, average)
    for metric in _PLAIN
    if metric.per_class and not metric.is_count
    for average in ("macro", "weighted")
]
METRICS = {metric.name: metric for metric in _PLAIN + _AVERAGES}

BINARY = [metric.name for metric in _PLAIN]
PER_CLASS = [metric.name for metric in _PLAIN if metric.per_class]
MULTICLASS = [name for name, metric in METRICS.items() if not metric.per_class]

SPELLINGS = {
    spelling + suffix: name + suffix
    for spelling, name in {"sensitivity": "recall", "specificity": "tnr"}.items()
    for suffix in ("", "_macro", "_weighted")
}


def find_metric(name: str) -> Metric:
    key = name.strip().lower()
    if metric := METRICS.get(SPELLINGS.get(key, key)):
        return metric
    hint = "Did you mean 'roc_auc'?" if key == "auc" else suggest(name, [*METRICS, *SPELLINGS])
    raise InputError(f"unknown metric {name!r}. {hint}")
