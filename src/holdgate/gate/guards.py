"""The checks that are on by default, whatever the rules say."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from holdgate.errors import counted
from holdgate.gate.checks import Check, Claim, limit_check, rows_to_settle, shown
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.intervals import normal_bounds
from holdgate.metrics.measurement import MIN_ROWS, TOLERANCE
from holdgate.rules import AS_PROMOTED, Rule, rate_of

LEAK_BLOCKS, LEAK_WARNS = 0.975, 0.9
_STRICTLY = 1e-9
_TEXT = {
    "overlap": "neither model trained on a row it is judged on",
    "leak": "no column gives the label away",
    "no_skill": "balanced accuracy is above chance",
    "regression": f"no proven drop of over {TOLERANCE}",
    "withdrawn": "this is not a model that was rolled back",
}


def guard_claims(
    evaluation: Evaluation,
    rules: Sequence[Rule],
    waived: Sequence[str],
    rivals: Mapping[str, Evaluation] | str,
    facts: Mapping[str, Any] | None,
) -> list[Claim]:
    """`facts` come from the split and the training rows; a bare table of predictions has none."""
    no_training_rows = "not applicable: there are no training rows here"
    claims = [
        _claim("overlap", _overlap(facts)) if facts else _claim("overlap", skipped=no_training_rows),
        _claim("leak", _leak(facts["strongest_columns"])) if facts else _claim("leak", skipped=no_training_rows),
        _claim("no_skill", [_no_skill(evaluation)]),
        _claim("regression", skipped=rivals) if isinstance(rivals, str) else _regression(evaluation, rules, rivals),
    ]
    if facts and facts.get("withdrawn"):
        finding = f"version {facts['withdrawn']} came from the same data, is this very model, and was rolled back"
        claims.append(_claim("withdrawn", [Check(-1, -1, finding=finding)]))
    return [
        Claim(claim.about | {"waived": True}, skipped="waived") if claim.about["guard"] in waived else claim
        for claim in claims
    ]


def _claim(name: str, checks: Sequence[Check] = (), skipped: str = "") -> Claim:
    return Claim({"rule": f"{name}: {_TEXT[name]}", "guard": name, "severity": "block"}, checks, skipped=skipped)


def _overlap(facts: Mapping[str, Any]) -> list[Check]:
    checks = [
        Check.impossible(f"it is not known which rows trained {model}; waive overlap once to go on")
        if rows is None
        else Check(-rows, -rows, finding=f"{model} trained on {counted(rows, 'hold-out row')}")
        for model, rows in facts["overlap"].items()
    ]
    if drift := facts.get("drift"):
        # Rows whose values drift look new, so the champion may be meeting its own training rows again.
        excess, _ = normal_bounds(drift["now"] - drift["then"], drift["spread"], 0.01)
        finding = (
            f"the champion's {drift['metric']} is {shown(drift['now'])} on rows that look new, "
            f"against {shown(drift['then'])} at its promotion"
        )
        advice = "they may be its training rows with changed values. Set data.key to an id column that both tables have"
        checks.append(Check(TOLERANCE - excess, 0, finding=finding, advice=advice))
    return checks


def _leak(columns: Sequence[tuple[str, float]]) -> list[Check]:
    return [
        Check(
            LEAK_BLOCKS - strength,
            LEAK_BLOCKS - strength,
            comfort=LEAK_WARNS - strength,
            finding=f"column {name!r} alone predicts the label with balanced accuracy {shown(strength, LEAK_BLOCKS)}",
        )
        for name, strength in columns
    ] or [Check.impossible(f"the test needs two classes with {MIN_ROWS} training rows each")]


def _no_skill(evaluation: Evaluation) -> Check:
    if (m := evaluation.find("balanced_accuracy")) is None:
        return Check.impossible("balanced accuracy was not measured")
    chance = 1 / max(2, sum(rows > 0 for rows in evaluation.class_rows))
    low, high = m.bounds(0.05)
    point, assured = m.value - chance - _STRICTLY, low - chance - _STRICTLY
    finding = f"balanced accuracy is undefined: {m.cause}"
    if not m.cause:
        finding = f"balanced accuracy is {shown(m.value)} (lower bound {shown(low, chance)}); chance is {shown(chance)}"
    return Check(
        assured,
        point,
        evidence=m.rows - MIN_ROWS,
        finding=finding,
        lacking=f"balanced accuracy rests on {counted(m.rows, 'row')} of evidence, and needs {MIN_ROWS}",
        advice=rows_to_settle(m.rows, point, assured, high - chance),
        figures={"metric": m.metric, "limit": chance} | m.to_dict(),
    )


def _regression(evaluation: Evaluation, rules: Sequence[Rule], rivals: Mapping[str, Evaluation]) -> Claim:
    def targets(rule: Rule) -> list[tuple[str, str | None]]:
        return [(rule.metric, label) for label in rule.labels(evaluation.classes, evaluation.positive)]

    def same(target: tuple[str, str | None]) -> tuple[str, str | None]:
        return target[0].replace("tpr", "recall"), target[1] or evaluation.positive

    blocking = [rule for rule in rules if rule.severity == "block"]
    watched: list[tuple[str, str | None]] = [
        ("balanced_accuracy", None),
        ("roc_auc" if evaluation.positive else "roc_auc_macro", None),
    ]
    watched += [target for rule in blocking for target in targets(rule)]
    replaced = {same(target) for rule in blocking if rule.compares and not rule.by for target in targets(rule)}
    found = []
    # The user's comparisons never look at the champion as promoted, so there they replace nothing.
    for beside, left_out in [(evaluation, replaced), (rivals.get(AS_PROMOTED), set())]:
        if beside:
            rates = [(rate_of(metric), label) for metric, label in watched if same((metric, label)) not in left_out]
            kept = {same(target): target for target in rates}
            overall = {(m.metric, m.label): m for m in beside.measurements if not m.by}
            # A metric that has a value only slice by slice is the rule's own business.
            found += [(m, beside) for own in kept.values() if (m := overall.get(own)) and not math.isnan(m.value)]
    if not found:
        return _claim("regression", skipped="the rules' own comparisons replace it")
    limit = {"max_worse": TOLERANCE, "confidence": 0.95, "when_unsure": "pass"}
    checks = [
        limit_check(Rule.model_validate({"metric": m.metric} | limit), "max_worse", m, len(found), beside)
        for m, beside in found
    ]
    return replace(_claim("regression", checks), grouped=True, pass_when_unsure=True)
