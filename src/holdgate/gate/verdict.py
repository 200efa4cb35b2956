"""GX judges every margin of every check; its results, and nothing else, make the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from great_expectations import expectations as gxe

from holdgate.config import Config
from holdgate.errors import HoldgateError
from holdgate.gate.checks import Check, Claim, rule_claims
from holdgate.gate.expectations import Validation, raised, validate
from holdgate.gate.guards import guard_claims
from holdgate.gate.suites import Suite, judge_metrics
from holdgate.metrics.evaluation import Evaluation
from holdgate.rules import require_blocking_limit

MARGINS = ("assured", "possible", "evidence", "best_case", "comfort")
FLOAT_ERROR = 1e-12
_WORST_FIRST = ("fail", "inconclusive", "pass", "skipped")


@dataclass(frozen=True)
class Decision:
    document: dict[str, Any]  # verdict, reason, warnings, rules, guards
    checks: pd.DataFrame
    validations: dict[str, Validation]


def decide(
    config: Config,
    evaluation: Evaluation,
    rivals: Mapping[str, Evaluation] | None,
    facts: Mapping[str, Any] | None = None,
    suites: Sequence[Suite] = (),
) -> Decision:
    require_blocking_limit(config.rules)
    alone = "this is the champion itself" if facts and facts["unchanged"] else "there is no champion to compare with"
    claims = rule_claims(config.rules, evaluation, rivals or alone)
    claims += guard_claims(evaluation, config.rules, config.waive, rivals or alone, facts)
    entries, table, validation = judge(claims)
    own_entries, validations = judge_metrics(evaluation, suites)
    rules = [entry for entry in entries if "guard" not in entry] + own_entries
    guards = [entry for entry in entries if "guard" in entry]

    _excuse_unfair_comparisons(rules, guards)

    blocking = [entry for entry in rules + guards if entry["severity"] == "block"]
    failed, unsure = ([entry for entry in blocking if entry["outcome"] == outcome] for outcome in _WORST_FIRST[:2])
    verdict = "rejected" if failed else "inconclusive" if unsure else "approved"
    held = sum(entry["outcome"] == "pass" for entry in blocking)
    blockers = [_sentence(entry) for entry in failed or unsure]
    reason = "; ".join(blockers) or f"all {held} blocking rules and guards that apply held"
    warnings = [
        _sentence(entry)
        for entry in rules + guards
        if entry.get("warning") or (entry["severity"] == "warn" and entry["outcome"] in _WORST_FIRST[:2])
    ]
    for entry in blocking:
        gaps = [group["reason"] for group in entry.get("groups", []) if group.get("uncompared")]
        if gaps and entry["outcome"] == "pass":
            warnings.append(f"{_subject(entry)} passed only in part: {', '.join(gaps[:3])}")
    document = {
        "verdict": verdict,
        "reason": reason,
        "blockers": blockers,
        "warnings": warnings,
        "rules": rules,
        "guards": guards,
    }
    return Decision(document, table, {"rules": validation} | validations)


def judge(claims: Sequence[Claim]) -> tuple[list[dict[str, Any]], pd.DataFrame, Validation]:
    """One long table and a fixed handful of expectations, so that GX's cost barely grows with the checks."""
    checks = [(claim, check) for claim in claims for check in claim.checks]
    table = pd.DataFrame({name: [getattr(check, name) for _, check in checks] for name in MARGINS}, dtype=float)
    table.insert(0, "rule", [claim.about["rule"] for claim, _ in checks])
    # Between alone passes NaN, infinity and an empty table; the maximum, not-null and row count close those gaps.
    expectations = {
        name: gxe.ExpectColumnValuesToBeBetween(column=name, min_value=-FLOAT_ERROR, max_value=1e300)
        for name in MARGINS
    } | {
        **{f"{name} is known": gxe.ExpectColumnValuesToNotBeNull(column=name) for name in MARGINS[:3]},
        "complete": gxe.ExpectTableRowCountToBeBetween(min_value=max(1, len(checks)), max_value=max(1, len(checks))),
    }
    meta = {"rules": [claim.about["rule"] for claim in claims]}
    validation = validate(table, "rules", list(expectations.values()), every_row=True, meta=meta)

    missed: list[set[str]] = [set() for _ in checks]
    for name, result in zip(expectations, validation.results, strict=True):
        rows = result.result.get("unexpected_index_list") or []
        if (
            raised(result)
            or bool(result.success) == bool(rows)
            or len(rows) != result.result.get("unexpected_count", 0)
        ):
            cause = raised(result) or "its result does not add up"
            raise HoldgateError(f"GX could not evaluate the expectation {name!r} ({cause}), so there is no verdict.")
        for row in rows:
            missed[row].add(name)
    in_order = iter(missed)
    return [_entry(claim, [next(in_order) for _ in claim.checks]) for claim in claims], table, validation


def _excuse_unfair_comparisons(rules: list[dict[str, Any]], guards: list[dict[str, Any]]) -> None:
    """Losing to a champion that may have seen the answers proves nothing. The overlap guard still blocks."""
    if any(entry["guard"] == "overlap" and entry["outcome"] == "inconclusive" for entry in guards):
        for entry in rules + guards:
            if entry["outcome"] == "fail" and entry.get("compares"):
                entry |= {"outcome": "inconclusive", "reason": "the champion may have trained on these rows"}


def _outcome(claim: Claim, check: Check, missed: set[str]) -> tuple[str, str]:
    """Read off the expectations that this check's row failed."""
    if "evidence" in missed:
        if claim.grouped and "best_case" in missed:
            return "fail", f"{check.finding}, which misses even allowing for its few rows"
        return "skipped" if claim.grouped else "inconclusive", check.lacking
    if "possible" in missed or any(name.endswith("is known") for name in missed):
        return "fail", check.finding
    if "assured" in missed and not claim.pass_when_unsure:
        return "inconclusive", f"{check.finding}; {check.advice}"
    return "pass", check.finding


def _entry(claim: Claim, missed: Sequence[set[str]]) -> dict[str, Any]:
    head = {"rule": claim.about["rule"], "outcome": "skipped"} | claim.about
    if claim.skipped:
        return head | {"reason": claim.skipped}
    results: list[dict[str, Any]] = []
    for check, own in sorted(zip(claim.checks, missed, strict=True), key=lambda pair: _closeness(pair[0])):
        outcome, reason = _outcome(claim, check, own)
        warning = {"warning": True} if outcome == "pass" and "comfort" in own else {}
        results.append(check.figures | {"outcome": outcome, "reason": reason} | warning)
    results.sort(key=lambda result: (_WORST_FIRST.index(result["outcome"]), "warning" not in result))

    entry = head | results[0]
    alike = [result["reason"] for result in results if result["outcome"] == entry["outcome"]]
    if entry["outcome"] == "skipped":
        entry |= {"outcome": "inconclusive", "reason": f"nothing has enough evidence: {entry['reason']}"}
    elif entry["outcome"] != "pass":
        most = 1 if entry.get("compares") else 3
        entry["reason"] = ", ".join(alike[:most]) + (f", and {len(alike) - most:,} more" if len(alike) > most else "")
    elif entry.get("warning") and claim.pass_when_unsure:
        entry["reason"] += ", which is past the limit but could be noise"
    return entry | ({"groups": results} if claim.grouped else {})


def _closeness(check: Check) -> tuple[float, float]:
    return (-1e300, 0) if check.assured != check.assured else (check.comfort, check.assured)


def _subject(entry: Mapping[str, Any]) -> str:
    return f"the {entry['guard']} guard" if "guard" in entry else f"the rule {entry['rule']}"


def _sentence(entry: Mapping[str, Any]) -> str:
    verb = {"fail": "failed", "inconclusive": "is unsettled", "pass": "passed narrowly"}[entry["outcome"]]
    return f"{_subject(entry)} {verb}: {entry['reason']}"
