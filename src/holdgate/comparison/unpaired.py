"""Compare with figures that were measured on other rows."""

import math
from dataclasses import replace

from holdgate.metrics.catalogue import METRICS
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.labels import label_key, position
from holdgate.metrics.measurement import Change


def compare_unpaired(evaluation: Evaluation, figures: Evaluation) -> Evaluation:
    """The evaluation, with its changes from the figures."""
    # Two classes that are both spelt anew still have their positive class in common.
    respelt = bool(evaluation.positive and position(evaluation.positive, figures.classes) is None)
    earlier = dict(zip(_keys(figures, respelt), figures.measurements, strict=True))
    measurements = []
    for key, m in zip(_keys(evaluation, respelt), evaluation.measurements, strict=True):
        change = None
        if (old := earlier.get(key)) and not METRICS[m.metric].is_count:
            se, spread = math.hypot(m.se, old.se), math.hypot(m.spread, old.spread)
            change = Change(
                champion=old.value, value=m.value - old.value, se=se, spread=spread, error=m.error, rows=m.rows
            )
        measurements.append(replace(m, change=change))
    return replace(evaluation, measurements=measurements)


def _keys(evaluation: Evaluation, respelt: bool) -> list[tuple[str, ...]]:
    keys = []
    for m in evaluation.measurements:
        label = m.label or (evaluation.positive if METRICS[m.metric].per_class and not respelt else None)
        keys.append(tuple(map(label_key, (m.metric, label, m.by, m.slice))))
    return keys
