"""Trying seeds until one passes would promote luck. What failed before on the same hold-out must now be proven."""

from collections.abc import Sequence
from dataclasses import replace

from holdgate.config.rules import Rule
from holdgate.gate.claims import Claim, rule_claims
from holdgate.gate.guards import regression
from holdgate.store.records.assessment import Assessment


def claim(assessment: Assessment, rules: Sequence[Rule]) -> Claim | None:
    if not (assessment.facts and (failed := assessment.facts.failed_before)):
        return None
    strict = [
        rule.model_copy(update={"confidence": rule.confidence or 0.95, "when_unsure": "inconclusive"}) for rule in rules
    ]
    pairs = zip(rule_claims(rules, assessment), rule_claims(strict, assessment), strict=True)
    claims = [proof for asked, proof in pairs if asked.subject.rule in failed]
    if "regression" in failed:
        claims.append(regression.claim(assessment, rules))
    advice = "a run with the same hold-out and settings, seeds aside, was rejected for this, so it must now be proven"
    # Failing is the rule's own business.
    checks = [
        replace(check, possible=0, best_case=0, comfort=0, advice=advice) for each in claims for check in each.checks
    ]
    return Claim(checks, grouped=True) if checks else None
