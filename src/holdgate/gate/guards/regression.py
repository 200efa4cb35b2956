"""The model is not demonstrably worse than the champion, nor than the baseline, against which small drops add up."""

import math
from collections.abc import Sequence
from dataclasses import replace

from holdgate.config.rules import BASELINE, CHAMPION, Rule
from holdgate.gate.claims import Check, Claim, limit_check
from holdgate.gate.overall import BLAME_THE_CUTOFF, overall_metrics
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
    watched = [*((metric, None) for metric in overall_metrics(evaluation, rules)), *_targets(blocking, evaluation)]
    replaced = _targets([rule for rule in blocking if rule.compares and not rule.by], evaluation)
    checks = []
    for rival in (CHAMPION, BASELINE):
        if beside := assessment.beside(rival):
            found = _measured(beside, watched, replaced)
            checks += [_check(m, len(found), assessment.rivals[rival].whose, beside) for m in found]
    if not checks:
        return Claim(skipped="the rules' own comparisons replace it")
    return Claim(checks, grouped=True, pass_when_unsure=True)


def _check(m: Measurement, groups: int, whose: str, evaluation: Evaluation) -> Check:
    check, ranking = limit_check(_limit(m), "max_worse", m, groups, whose), evaluation.headline
    ranks_as_well = ranking.metric == "roc_auc" and ranking.change and ranking.change.value > -TOLERANCE
    if check.possible < 0 and ranks_as_well and not METRICS[m.metric].needs_scores:
        return replace(check, finding=f"{check.finding}; {BLAME_THE_CUTOFF}")
    return check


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
