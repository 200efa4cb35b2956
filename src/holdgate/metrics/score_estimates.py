"""Estimate the metrics that come from scores, slice by slice, with their averages over the classes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from holdgate.metrics.catalogue import METRICS
from holdgate.metrics.cells import Cells
from holdgate.metrics.evidence import Evidence
from holdgate.metrics.intervals import Estimate, equivalent_trials
from holdgate.metrics.metric import LossMetric, RankingMetric, Target
from holdgate.metrics.scores import Reading, ScoredSlice


class _Figures(NamedTuple):
    """What is kept of both models' readings of a slice."""

    value: float = np.nan
    variance: float = np.nan
    bad_row_shift: float = np.nan
    error: float = np.nan
    champion: float = np.nan
    change_variance: float = np.nan
    champion_error: float = np.nan


def estimate_from_scores(
    evidence: Evidence, cells: Cells, by: str | None, targets: Sequence[Target], intervals: bool
) -> list[Estimate]:
    models = sum(bool(output.scores) for output in evidence.layout.outputs)
    with np.errstate(divide="ignore", invalid="ignore"):
        table = np.array([_summarise_slice(scored, targets, models) for scored in evidence.scored(by, intervals)])
    estimates = []
    for (metric, _), columns in zip(targets, table.transpose(1, 2, 0), strict=True):
        value, variance, step, error, champion, change_variance, champion_error = columns
        estimate = Estimate(value, error=error, change_error=error + champion_error)
        estimate.champion = champion if models > 1 else None
        if intervals:
            estimate.se, estimate.spread = np.sqrt(variance), np.sqrt(variance + step**2)
            inward = np.minimum(step, (metric.high - metric.low) / 2)
            centre = np.clip(value, metric.low + inward, metric.high - inward)
            estimate.trials = equivalent_trials(metric, centre, variance + step**2)
            estimate.change_se, estimate.change_spread = np.sqrt(change_variance), np.sqrt(change_variance + step**2)
        estimates.append(estimate)
    return estimates


def _summarise_slice(scored: ScoredSlice, targets: Sequence[Target], models: int) -> list[_Figures]:
    # Readings hold a number per row, so each is summarised, or added to its average, and then let go.
    done: dict[tuple[str, int | None], _Figures] = {}
    for metric, _ in targets:
        if isinstance(metric, LossMetric):
            done[metric.name, None] = _summarise([scored.loss(model, metric) for model in range(models)])

    averages = [metric for metric, _ in targets if metric.average]
    singles = [(metric.name, code) for metric, code in targets if metric.per_class]
    weight = scored.class_weight if averages else np.empty(0)
    sums: dict[str, list[Reading]] = {}
    for code in sorted({code for _, code in singles if code is not None} | set(np.flatnonzero(weight).tolist())):
        averaged = averages if averages and weight[code] else []
        names = sorted({name for name, its in singles if its == code} | {metric.base for metric in averaged})
        metrics = [metric for name in names if isinstance(metric := METRICS[name], RankingMetric)]
        per_model = [scored.rankings(model, code, metrics) for model in range(models)]
        readings = dict(zip(names, zip(*per_model, strict=True), strict=True))
        done |= {(name, code): _summarise(readings[name]) for name in names}
        for metric in averaged:
            share = weight[code] / weight.sum() if metric.average == "weighted" else 1 / np.count_nonzero(weight)
            so_far = sums.get(metric.name, [Reading(0.0, 0.0, 0.0)] * models)
            sums[metric.name] = [_add(a, b, share) for a, b in zip(so_far, readings[metric.base], strict=True)]
    for name, totals in sums.items():
        done[name, None] = _summarise(totals)
    return [done.get((metric.name, code), _Figures()) for metric, code in targets]


def _add(total: Reading, part: Reading, share: float) -> Reading:
    """Without the rows' influence, the variance is the largest that any correlation of the parts could give."""
    influence = None if part.influence is None else share * part.influence
    if influence is not None and total.influence is not None:
        influence += total.influence
    return Reading(
        total.value + share * part.value,
        (np.sqrt(total.variance) + abs(share) * np.sqrt(part.variance)) ** 2,
        float(np.hypot(total.bad_row_shift, share * part.bad_row_shift)),
        total.error + abs(share) * part.error,
        influence,
        part.sample,
    )


def _summarise(readings: Sequence[Reading]) -> _Figures:
    challenger = readings[0].settled()
    champion = readings[1] if len(readings) > 1 else Reading(np.nan)
    return _Figures(
        value=challenger.value,
        variance=challenger.variance,
        bad_row_shift=challenger.bad_row_shift,
        error=challenger.error,
        champion=champion.value,
        change_variance=_add(challenger, champion, -1.0).settled().variance,
        champion_error=champion.error,
    )
