"""Warnings for what a ranking metric cannot see: a change in how many rows are flagged, or in calibration."""

import math
from collections.abc import Iterator

from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.measurement import TOLERANCE

_FAR = 1.5


def shift_warnings(evaluation: Evaluation) -> Iterator[str]:
    if not evaluation.champion:
        return
    if evaluation.positive is not None:
        code = evaluation.classes.index(evaluation.positive)
        matrices = (evaluation.confusion_matrix, evaluation.champion.confusion_matrix)
        now, before = (sum(row[code] for row in matrix) / sum(map(sum, matrix)) for matrix in matrices)
        noise = math.sqrt((now + before) / evaluation.rows)
        if max(now, before) > _FAR * min(now, before) and abs(now - before) > 3 * noise:
            yield f"it flags {now:.1%} of the rows as positive, where the champion flags {before:.1%}"
    brier, ranking = evaluation.find("brier"), evaluation.headline
    if brier and brier.change and ranking.change and ranking.change.value > -TOLERANCE:
        before = brier.change.champion
        if brier.change.value > 0.15 * before and brier.change.bounds(0.01)[0] > 0:
            yield (
                f"it ranks as well as the champion, but its probabilities are less well calibrated: "
                f"brier is {before + brier.change.value:.3f}, against {before:.3f}"
            )
