"""What is learnt from folds of the training rows: the cutoff, and the learning curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from holdgate.config.schema import Cutoff
from holdgate.errors import InputError
from holdgate.metrics.catalogue import BINARY, METRICS, MULTICLASS, headline_metric
from holdgate.metrics.counts import Counts
from holdgate.metrics.evidence import InMemory
from holdgate.metrics.measuring import Request, measure
from holdgate.metrics.metric import MatrixMetric
from holdgate.metrics.predictions import Output, Predictions
from holdgate.metrics.ranking import rank_rows
from holdgate.metrics.summary import LearningCurve
from holdgate.models.estimators import fit
from holdgate.models.scoring import raw_scores, score_kind
from holdgate.splitting.dealing import folds
from holdgate.splitting.identity import mix

FOLDS = 5
SHARES = (0.125, 0.25, 0.5, 1.0)
WORTHWHILE_GAIN = 0.005


@dataclass(frozen=True)
class TrainingRows:
    frame: pd.DataFrame
    target: np.ndarray  # class numbers; with two classes, 1 is the positive one
    weight: np.ndarray | None
    units: np.ndarray

    def out_of_fold(self, template: Any, share: float = 1.0) -> tuple[np.ndarray, int]:
        """Each row's scores from a model that did not see it, and how many rows such a model did see."""
        fold = folds(self.units, self.target, FOLDS)
        included = mix(self.units + np.uint64(1)) / 2.0**64 <= share
        scores = np.zeros((len(fold), self.target.max() + 1))
        for held in np.unique(fold):
            rows = np.flatnonzero(included & (fold != held))
            present, target = np.unique(self.target[rows], return_inverse=True)
            if len(present) < 2:
                raise InputError("a class has too few training rows to be spread over folds.")
            fitted = fit(template, self.frame.iloc[rows], target, None if self.weight is None else self.weight[rows])
            scores[np.ix_(fold == held, present)] = raw_scores(fitted, self.frame[fold == held])
        return scores, round(included.sum() * (FOLDS - 1) / FOLDS)


def choose_cutoff(aim: Cutoff, template: Any, rows: TrainingRows) -> tuple[float, str | None]:
    """The cutoff, and a warning if its target is out of reach."""
    scores = rows.out_of_fold(template)[0][:, 1]
    ranking = rank_rows(rows.target == 1, scores, rows.weight)[0]
    tp, fp = ranking.found, ranking.negatives - ranking.under
    counts = Counts(tp[:, None], fp[:, None], ranking.positives - tp[:, None])

    def values(name: str) -> np.ndarray:
        metric = METRICS[name]
        assert isinstance(metric, MatrixMetric)
        return np.nan_to_num(metric.formula(counts)[:, 0])

    warning = None
    level: Any
    if aim.cost:
        level = np.argmin(aim.cost.fp * values("fp") + aim.cost.fn * values("fn"))
    elif aim.recall:
        level = np.flatnonzero(values("recall") >= aim.recall - 1e-12)[-1]
    elif aim.precision:
        precision = values("precision")
        level = np.argmax(precision >= min(aim.precision - 1e-12, precision.max()))
        if precision[level] < aim.precision - 1e-12:
            warning = f"no cutoff reaches precision {aim.precision:g} in training; the best is {precision.max():.3f}"
    else:
        level = np.argmax(values("f1"))
    levels = np.unique(scores)
    return float((levels[level] + levels[max(level - 1, 0)]) / 2), warning


def learning_curve(template: Any, rows: TrainingRows) -> LearningCurve:
    classes = [str(code) for code in range(rows.target.max() + 1)]
    binary = len(classes) == 2
    metric = headline_metric([] if score_kind(template) == "none" else BINARY if binary else MULTICLASS)
    measured, points = [], []
    for share in SHARES:
        try:
            scores, size = rows.out_of_fold(template, share)
        except InputError:  # too few rows at this size
            continue
        output = Output(
            scores.argmax(1), {1: scores[:, 1].copy()} if binary else dict(enumerate(scores.T.copy())), None
        )
        table = Predictions(classes, 1 if binary else None, rows.target, [output], rows.weight)
        measured.append(measure(InMemory(table), [Request(metric)]).headline)
        points.append(measured[-1].figure().model_copy(update={"rows": size}))
    if len(points) < 2:
        raise InputError("learning_curve: there are too few training rows to draw one.")
    gain = measured[-1].value - measured[-2].value
    return LearningCurve(metric=metric, points=points, gain=gain, more_data_helps=gain > WORTHWHILE_GAIN)
