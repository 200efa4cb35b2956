"""From what GX found of each rule and guard, to the verdict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from holdgate.config import Config
from holdgate.config.rules import require_blocking_limit
from holdgate.gate.claims import rule_claims
from holdgate.gate.expectations import Validation
from holdgate.gate.guards import guard_claims
from holdgate.gate.judging import judge
from holdgate.gate.shifts import shift_warnings
from holdgate.gate.suites import judge_metrics
from holdgate.store.records.assessment import Assessment
from holdgate.store.records.diagnosis import Diagnosis
from holdgate.store.records.result import Decision, Finding, Outcome, Verdict
from holdgate.store.records.run import Suite

_VERBS = {Outcome.FAIL: "failed", Outcome.INCONCLUSIVE: "is unsettled", Outcome.PASS: "passed narrowly"}


@dataclass(frozen=True)
class Judgement:
    decision: Decision
    checks: pd.DataFrame  # the margins that GX was shown
    validations: dict[str, Validation]


def decide(config: Config, assessment: Assessment, suites: Sequence[Suite] = ()) -> Judgement:
    require_blocking_limit(config.rules)
    findings, checks, validation = judge(rule_claims(config.rules, assessment) + guard_claims(assessment, config))
    from_suites, validations = judge_metrics(assessment.evaluation, suites)
    rules = [finding for finding in findings if not finding.guard] + from_suites
    guards = [finding for finding in findings if finding.guard]
    _excuse_unfair_comparisons(rules + guards)

    blocking = [finding for finding in rules + guards if finding.severity == "block"]
    failed = [finding for finding in blocking if finding.outcome == Outcome.FAIL]
    unsure = [finding for finding in blocking if finding.outcome == Outcome.INCONCLUSIVE]
    held = sum(finding.outcome == Outcome.PASS for finding in blocking)
    damage = [finding for finding in unsure if finding.guard == "damage"]  # it leads, as it may explain the rest
    blockers = [_sentence(finding) for finding in damage + (failed or [each for each in unsure if each not in damage])]
    facts = assessment.facts
    warnings = [*_warnings(rules + guards), *shift_warnings(assessment.evaluation), *assessment.warnings]
    decision = Decision(
        verdict=Verdict.REJECTED if failed else Verdict.INCONCLUSIVE if unsure else Verdict.APPROVED,
        reason="; ".join(blockers) or f"all {held} blocking rules and guards that apply held",
        blockers=blockers,
        warnings=warnings,
        rules=rules,
        guards=guards,
    )
    if facts:
        decision.diagnosis = Diagnosis(causes=facts.causes or [], segments=[])
        earlier = set(map(_gist, facts.earlier_warnings))
        decision.standing_warnings = [warning for warning in warnings if _gist(warning) in earlier]
    return Judgement(decision, checks, {"rules": validation} | validations)


def _excuse_unfair_comparisons(findings: Sequence[Finding]) -> None:
    """Losing to a champion that may have seen the answers proves nothing, and beating it is proof all the same."""
    for overlap in [finding for finding in findings if finding.guard == "overlap" and finding.warning]:
        overlap.warning = False
        for finding in findings:
            if finding.outcome == Outcome.FAIL and finding.compares:
                finding.outcome, finding.reason = Outcome.INCONCLUSIVE, "the champion may have trained on these rows"
                if finding.severity == "block":
                    overlap.outcome = Outcome.INCONCLUSIVE


def _gist(warning: str) -> str:
    """Without its figures, which differ from run to run. Digits within a name stay."""
    return re.sub(r"(?<![\w'])-?\d[\d,.]*(?![\w'])", "#", warning)


def _warnings(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings:
        if finding.warning or (finding.severity == "warn" and finding.outcome.missed):
            yield _sentence(finding)
    for finding in findings:
        gaps = [group.reason for group in finding.groups if group.uncompared]
        if gaps and finding.severity == "block" and finding.outcome == Outcome.PASS:
            yield f"{_subject(finding)} passed only in part: {', '.join(gaps[:3])}"


def _subject(finding: Finding) -> str:
    return f"the {finding.guard} guard" if finding.guard else f"the rule {finding.rule}"


def _sentence(finding: Finding) -> str:
    return f"{_subject(finding)} {_VERBS[finding.outcome]}: {finding.reason}"
