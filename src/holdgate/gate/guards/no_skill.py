"""The model beats chance."""

from collections.abc import Sequence

from holdgate.config.rules import Rule
from holdgate.errors import counted
from holdgate.gate.claims import Check, Claim, rows_to_settle, shown
from holdgate.metrics.measurement import MIN_ROWS
from holdgate.store.records.assessment import Assessment
from holdgate.store.records.result import Observation

_STRICTLY = 1e-9


def claim(assessment: Assessment, rules: Sequence[Rule]) -> Claim:
    evaluation = assessment.evaluation
    if (m := evaluation.find("balanced_accuracy")) is None:
        return Claim([Check.impossible("balanced accuracy was not measured")])
    chance = 1 / max(2, sum(rows > 0 for rows in evaluation.class_rows))
    low, high = m.bounds(0.05)
    point, assured = m.value - chance - _STRICTLY, low - chance - _STRICTLY
    finding = f"balanced accuracy is undefined: {m.cause}"
    if not m.cause:
        finding = f"balanced accuracy is {shown(m.value)} (lower bound {shown(low, chance)}); chance is {shown(chance)}"
    check = Check(
        assured,
        point,
        evidence=m.rows - MIN_ROWS,
        finding=finding,
        lacking=f"balanced accuracy rests on {counted(m.rows, 'row')} of evidence, and needs {MIN_ROWS}",
        advice=rows_to_settle(m.rows, point, assured, high - chance),
        observed=Observation(metric=m.metric, limit=chance, **m.figure().fields()),
    )
    return Claim([check])
