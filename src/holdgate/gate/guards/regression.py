"""The model is not demonstrably worse than the champion."""

import math
from collections.abc import Sequence

from holdgate.config.rules import AS_PROMOTED, CHAMPION, Rule
from holdgate.gate.claims import Claim, limit_check
from holdgate.metrics.catalogue import METRICS
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.measurement import TOLERANCE, Measurement
from holdgate.store.records.assessment import Assessment

_Target = tuple[str, str | None]  # a metric, and its class


def claim(assessment: Assessment, rules: Sequence[Rule]) -> Claim:
    if assessment.why_alone:
        return Claim(skipped=assessment.why_alone)
    evaluation = assessment.evaluation
    blocking = [rule for rule in rules if rule.severity == "block"]
    watched = [("balanced_accuracy", None), (evaluation.headline.metric, None), *_targets(blocking, evaluation)]
    replaced = _targets([rule for rule in blocking if rule.compares and not rule.by], evaluation)
    found = [
        (m, assessment.rivals[rival].whose)
        # The user's comparisons never look at the champion as promoted, so there they replace nothing.
        for rival, left_out in [(CHAMPION, replaced), (AS_PROMOTED, [])]
        if (beside := assessment.beside(rival))
        for m in _measured(beside, watched, left_out)
    ]
    if not found:
        return Claim(skipped="the rules' own comparisons replace it")
    checks = [limit_check(_limit(m), "max_worse", m, len(found), whose) for m, whose in found]
    return Claim(checks, grouped=True, pass_when_unsure=True)


def _targets(rules: Sequence[Rule], evaluation: Evaluation) -> list[_Target]:
    return [(rule.metric, label) for rule in rules for label in rule.labels(evaluation.classes, evaluation.positive)]


def _measured(evaluation: Evaluation, watched: Sequence[_Target], left_out: Sequence[_Target]) -> list[Measurement]:
    def canonical(target: _Target) -> _Target:
        return target[0].replace("tpr", "recall"), target[1] or evaluation.positive

    skipped = set(map(canonical, left_out))
    rates = [(METRICS[metric].rate, label) for metric, label in watched if canonical((metric, label)) not in skipped]
    distinct = {canonical(target): target for target in rates}.values()
    overall = {(m.metric, m.label): m for m in evaluation.measurements if not m.by}
    # A metric that has a value only slice by slice is the rule's own business.
    return [m for target in distinct if (m := overall.get(target)) and not math.isnan(m.value)]


def _limit(m: Measurement) -> Rule:
    return Rule.model_validate({"metric": m.metric, "max_worse": TOLERANCE, "confidence": 0.95, "when_unsure": "pass"})
