"""Nothing that matters has broken in the data. A retrain may adapt, but production is fed the same broken column."""

from collections.abc import Sequence

from holdgate.config.rules import Rule
from holdgate.gate.claims import Check, Claim
from holdgate.gate.guards import NO_TRAINING_ROWS
from holdgate.store.records.assessment import Assessment
from holdgate.store.records.diagnosis import Cause

_MOST_NAMED = 3


def claim(assessment: Assessment, rules: Sequence[Rule]) -> Claim:
    if not (facts := assessment.facts):
        return NO_TRAINING_ROWS
    if facts.causes is None:
        return Claim(skipped=assessment.why_alone if facts.unchanged else "this run has no diagnosis")
    metric = assessment.evaluation.headline.metric
    finding = "; ".join(_priced(cause, metric) for cause in facts.causes[:_MOST_NAMED]) or "no sign of damage"
    if (more := len(facts.causes) - _MOST_NAMED) > 0:
        finding += f"; and {more:,} more in the diagnosis"
    advice = f"mend the data, or accept the change with: holdgate promote {facts.run} --reason TEXT"
    return Claim([Check(assured=-len(facts.causes), possible=0, finding=finding, advice=advice)])


def _priced(cause: Cause, metric: str) -> str:
    costs = cause.effect is not None and cause.effect < -0.0005
    return f"{cause.text} (at a cost of {-(cause.effect or 0):.3f} in {metric})" if costs else cause.text
