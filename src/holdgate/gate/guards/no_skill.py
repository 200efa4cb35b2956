"""The model beats chance."""

from collections.abc import Sequence

from holdgate.config.rules import Rule
from holdgate.errors import counted
from holdgate.gate.claims import Check, Claim, rows_to_settle, shown
from holdgate.gate.overall import BLAME_THE_CUTOFF, overall_metrics
from holdgate.metrics.catalogue import chance_level
from holdgate.metrics.measurement import MIN_ROWS
from holdgate.store.records.assessment import Assessment
from holdgate.store.records.result import Observation

_STRICTLY = 1e-9


def claim(assessment: Assessment, rules: Sequence[Rule]) -> Claim:
    evaluation = assessment.evaluation
    metric, ranking = overall_metrics(evaluation, rules)[0], evaluation.headline
    if (m := evaluation.find(metric)) is None:
        return Claim([Check.impossible(f"{metric} was not measured")])
    name = metric.replace("balanced_", "balanced ")
    chance = chance_level(metric, sum(rows > 0 for rows in evaluation.class_rows))
    low, high = m.bounds(0.05)
    point, assured = m.value - chance - _STRICTLY, low - chance - _STRICTLY
    finding = f"{name} is undefined: {m.cause}"
    if not m.cause:
        finding = f"{name} is {shown(m.value)} (lower bound {shown(low, chance)}); chance is {shown(chance)}"
    advice = rows_to_settle(m.rows, point, assured, high - chance)
    if assured < 0 and evaluation.positive and ranking is not m and ranking.bounds(0.05)[0] > max(high, 0.6):
        finding, advice = f"{finding}; {BLAME_THE_CUTOFF}", f"{ranking.metric} is {shown(ranking.value)}"
    check = Check(
        assured,
        point,
        evidence=m.rows - MIN_ROWS,
        finding=finding,
        lacking=f"{name} rests on {counted(m.rows, 'row')} of evidence, and needs {MIN_ROWS}",
        advice=advice,
        observed=Observation(metric=m.metric, limit=chance, **m.figure().fields()),
    )
    return Claim([check])
