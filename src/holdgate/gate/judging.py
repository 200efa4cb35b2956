"""GX judges every margin of every check; its results, and nothing else, make the outcomes."""

from collections.abc import Sequence

import pandas as pd
from great_expectations import expectations as gxe

from holdgate.errors import HoldgateError
from holdgate.gate.claims import Check, Claim
from holdgate.gate.expectations import Validation, raised, validate
from holdgate.store.records.result import CheckResult, Finding, Outcome

MARGINS = ("assured", "possible", "evidence", "best_case", "settled", "comfort")
FLOAT_ERROR = 1e-12
_RANK = {outcome: rank for rank, outcome in enumerate(Outcome)}


def judge(claims: Sequence[Claim]) -> tuple[list[Finding], pd.DataFrame, Validation]:
    """One long table and a fixed handful of expectations, so that GX's cost barely grows with the checks."""
    checks = [(claim, check) for claim in claims for check in claim.checks]
    table = pd.DataFrame({name: [getattr(check, name) for _, check in checks] for name in MARGINS}, dtype=float)
    table.insert(0, "rule", [claim.subject.rule for claim, _ in checks])
    # Between alone passes NaN, infinity and an empty table; the maximum, not-null and row count close those gaps.
    expectations = {
        name: gxe.ExpectColumnValuesToBeBetween(column=name, min_value=-FLOAT_ERROR, max_value=1e300)
        for name in MARGINS
    } | {
        **{f"{name} is known": gxe.ExpectColumnValuesToNotBeNull(column=name) for name in MARGINS[:3]},
        "complete": gxe.ExpectTableRowCountToBeBetween(min_value=max(1, len(checks)), max_value=max(1, len(checks))),
    }
    meta = {"rules": [claim.subject.rule for claim in claims]}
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
    return [_finding(claim, [next(in_order) for _ in claim.checks]) for claim in claims], table, validation


def _outcome(claim: Claim, check: Check, missed: set[str]) -> tuple[Outcome, str]:
    """Read off the expectations that this check's row failed."""
    if "evidence" in missed:
        if claim.grouped and "best_case" in missed:
            return Outcome.FAIL, f"{check.finding}, which misses even allowing for its few rows"
        return Outcome.SKIPPED if claim.grouped else Outcome.INCONCLUSIVE, check.lacking
    if "possible" in missed or any(name.endswith("is known") for name in missed):
        return Outcome.FAIL, check.finding
    if "settled" in missed or ("assured" in missed and not claim.pass_when_unsure):
        return Outcome.INCONCLUSIVE, f"{check.finding}; {check.advice}"
    return Outcome.PASS, check.finding


def _result(claim: Claim, check: Check, missed: set[str]) -> CheckResult:
    outcome, reason = _outcome(claim, check, missed)
    result = CheckResult(outcome=outcome, reason=reason, **(check.observed.fields() if check.observed else {}))
    if outcome == Outcome.PASS and "comfort" in missed:
        result.warning = True
    return result


def _finding(claim: Claim, missed: Sequence[set[str]]) -> Finding:
    if claim.skipped:
        return Finding(outcome=Outcome.SKIPPED, reason=claim.skipped, **claim.subject.fields())
    closest_first = sorted(zip(claim.checks, missed, strict=True), key=lambda pair: _closeness(pair[0]))
    results = [_result(claim, *pair) for pair in closest_first]
    results.sort(key=lambda result: (_RANK[result.outcome], not result.warning))

    finding = Finding(**claim.subject.fields() | results[0].fields())
    if finding.outcome == Outcome.SKIPPED:
        finding.outcome, finding.reason = Outcome.INCONCLUSIVE, f"nothing has enough evidence: {finding.reason}"
    elif finding.outcome.missed:
        alike = [result.reason for result in results if result.outcome == finding.outcome]
        most = 1 if finding.compares else 3
        finding.reason = ", ".join(alike[:most]) + (f", and {len(alike) - most:,} more" if len(alike) > most else "")
    elif finding.warning and claim.pass_when_unsure:
        finding.reason += ", which is past the limit but could be noise"
    if claim.grouped:
        finding.groups = results
    return finding


def _closeness(check: Check) -> tuple[float, float]:
    return (-1e300, 0) if check.assured != check.assured else (check.comfort, check.assured)
