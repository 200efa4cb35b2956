"""Counts, rates and summaries of the confusion matrix."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

from holdgate.metrics.counts import Counts, ratio
from holdgate.metrics.metric import ONE_CLASS, CountMetric, Formula, MatrixMetric, defined_or

if TYPE_CHECKING:
    import numpy as np


def _rate(name: str, text: str, hits: Formula, trials: Formula) -> MatrixMetric:
    return MatrixMetric(name, text, formula=lambda c: ratio(hits(c), trials(c)), trials=trials)


def _balanced_accuracy(c: Counts) -> np.ndarray:
    present = (c.actual > 0) & ((c.actual > 0).sum(-1, keepdims=True) > 1)
    return ratio(defined_or(ratio(c.tp, c.actual) * present, 0).sum(-1), present.sum(-1))


def _agreement(c: Counts) -> np.ndarray:
    return (c.tp * c.tn - c.fp * c.fn).sum(-1)


def _mcc(c: Counts) -> np.ndarray:
    spread = (c.predicted * (c.tn + c.fn)).sum(-1) * (c.actual * (c.tn + c.fp)).sum(-1)
    return ratio(_agreement(c), spread**0.5).clip(-1, 1)


def _kappa(c: Counts) -> np.ndarray:
    return ratio(_agreement(c), (c.actual * (c.tn + c.fn)).sum(-1)).clip(-1, 1)


_of_positives = partial(CountMetric, as_rate="recall")
_of_negatives = partial(CountMetric, as_rate="tnr", evidence="rest")
_summary = partial(MatrixMetric, per_class=False, evidence="both", undefined=ONE_CLASS)
_recall = _rate("recall", "{tp} / ({tp} + {fn})", lambda c: c.tp, lambda c: c.actual)
_tnr = _rate("tnr", "{tn} / ({tn} + {fp})", lambda c: c.tn, lambda c: c.tn + c.fp)
_fpr = _rate("fpr", "{fp} / ({fp} + {tn})", lambda c: c.fp, lambda c: c.tn + c.fp)
_fnr = _rate("fnr", "{fn} / ({fn} + {tp})", lambda c: c.fn, lambda c: c.actual)
_precision = _rate("precision", "{tp} / ({tp} + {fp})", lambda c: c.tp, lambda c: c.predicted)
_accuracy = _rate("accuracy", "{right} / {total}", lambda c: c.tp.sum(-1), lambda c: c.total[..., 0])

METRICS = [
    _of_positives("tp", "positives predicted positive", formula=attrgetter("tp")),
    _of_negatives("fp", "negatives predicted positive", formula=attrgetter("fp"), higher_is_better=False),
    _of_negatives("tn", "negatives predicted negative", formula=attrgetter("tn")),
    _of_positives("fn", "positives predicted negative", formula=attrgetter("fn"), higher_is_better=False),
    replace(_accuracy, per_class=False, evidence="all", undefined="there are no rows"),
    replace(_precision, undefined="this class is never predicted"),
    _recall,
    MatrixMetric(
        "f1",
        "2 × {tp} / (2 × {tp} + {fp} + {fn})",
        formula=lambda c: ratio(2 * c.tp, c.actual + c.predicted),
        undefined="this class is neither in the labels nor predicted",
    ),
    replace(_recall, name="tpr"),
    replace(_tnr, evidence="rest", undefined="every row is of this class"),
    replace(_fpr, higher_is_better=False, evidence="rest", undefined="every row is of this class"),
    replace(_fnr, higher_is_better=False),
    _summary("balanced_accuracy", "({recalls}) / {classes}", formula=_balanced_accuracy),
    _summary(
        "mcc",
        "({tp} × {tn} − {fp} × {fn}) / √(({tp} + {fp})({tp} + {fn})({tn} + {fp})({tn} + {fn}))",
        formula=_mcc,
        low=-1.0,
        undefined="the labels or the predictions hold only one class",
    ),
    _summary("kappa", "({accuracy} − {chance}) / (1 − {chance})", formula=_kappa, low=-1.0),
]
