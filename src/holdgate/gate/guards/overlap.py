"""No model is judged on a row that it trained on.

A past version that may be flattered only misses the comfort margin: that matters if the challenger loses to it.
"""

from collections.abc import Sequence

from holdgate.config.rules import Rule
from holdgate.errors import counted
from holdgate.gate.claims import Check, Claim, shown
from holdgate.gate.guards import NO_TRAINING_ROWS
from holdgate.metrics.intervals import normal_bounds
from holdgate.metrics.measurement import TOLERANCE
from holdgate.store.records.assessment import Assessment, Drift


def claim(assessment: Assessment, rules: Sequence[Rule]) -> Claim:
    if not (facts := assessment.facts):
        return NO_TRAINING_ROWS
    checks = [_shared_rows(model, rows) for model, rows in facts.overlap.items()]
    return Claim([*checks, _flattered(facts.drift)] if facts.drift else checks)


def _shared_rows(model: str, rows: int | None) -> Check:
    if rows is None:
        return Check(0, 0, comfort=-1, finding=f"it is not known which rows trained {model}")
    return Check(-rows, -rows, finding=f"{model} trained on {counted(rows, 'hold-out row')}")


def _flattered(drift: Drift) -> Check:
    """Rows whose values drift look new, so the champion may be meeting its own training rows again."""
    excess, _ = normal_bounds(drift.now - drift.then, drift.spread, 0.01)
    finding = (
        f"the champion's {drift.metric} is {shown(drift.now)} on rows that look new, "
        f"against {shown(drift.then)} at its promotion"
    )
    advice = "they may be its training rows with changed values. Set data.key to an id column that both tables have"
    return Check(0, 0, comfort=TOLERANCE - excess, finding=f"{finding}; {advice}" if excess > TOLERANCE else finding)
