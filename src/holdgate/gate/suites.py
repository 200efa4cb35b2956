"""Users' own GX suites, for the input table and for the table of metrics."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from great_expectations import expectations as gxe
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from holdgate.errors import InputError, counted, listing
from holdgate.gate.expectations import Validation, raised, validate
from holdgate.metrics.evaluation import Evaluation
from holdgate.store.records.result import Finding, Outcome, Severity
from holdgate.store.records.run import Suite

_FIGURES = ("value", "low", "high", "champion", "change")


def read_suites(folder: Path, paths: Sequence[str]) -> list[Suite]:
    return [_read_suite(folder / path) for path in paths]


def _read_suite(path: Path) -> Suite:
    try:
        suite = Suite(file=path.name, expectations=list(json.loads(path.read_bytes())["expectations"]))
    except OSError as error:
        raise InputError(f"{path}: cannot read the suite: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: this is not a GX suite in JSON with a list of expectations ({error}).") from None
    if not _build(suite):
        raise InputError(f"{path}: the suite has no expectations, so it would pass anything.")
    return suite


def _build(suite: Suite) -> list[Any]:
    """One at a time, because loading a whole suite drops what GX does not know."""
    built = []
    for number, entry in enumerate(suite.expectations, 1):
        try:
            extra = {key: entry[key] for key in ("meta", "severity", "description") if entry.get(key)}
            built.append(ExpectationConfiguration(entry["type"], dict(entry["kwargs"]), **extra).to_domain_obj())
        except Exception as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{suite.file}: GX cannot load expectation {number}: {cause}") from None
    return built


def judge_metrics(evaluation: Evaluation, suites: Sequence[Suite]) -> tuple[list[Finding], dict[str, Validation]]:
    findings, validations = [], {}
    for number, suite in enumerate(suites, 1):
        table = metrics_table(evaluation)
        names = [" ".join(filter(None, (m.metric, m.label, m.slice))) for m in evaluation.measurements]
        found, validations[f"metrics_{number}"] = judge_suite(table, suite, names, never_missing=_FIGURES)
        findings += found
    return findings, validations


def metrics_table(evaluation: Evaluation) -> pd.DataFrame:
    rows = [
        (*m.place, m.value, m.low, m.high, m.change and m.change.champion, m.change and m.change.value, m.rows)
        for m in evaluation.measurements
    ]
    columns = ["metric", "class", "by", "slice", *_FIGURES, "rows"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(_FIGURES, float))


def judge_suite(
    frame: pd.DataFrame, suite: Suite, row_names: Sequence[Any], never_missing: Sequence[str] = ()
) -> tuple[list[Finding], Validation]:
    """An expectation fails if it raised, if it matched no row, or if it passed over a gap in `never_missing`."""
    expectations = _build(suite)
    witnesses = [_witnesses(expectation, frame, never_missing) for expectation in expectations]
    validation = validate(frame, "suite", [*expectations, *(witness for each in witnesses for witness in each)])
    witnessed = iter(validation.results[len(expectations) :])

    findings = []
    for expectation, result, its_witnesses in zip(expectations, validation.results, witnesses, strict=False):
        faults = [] if result.success else [describe_failure(result, row_names)]
        for witness in its_witnesses:
            seen = next(witnessed)
            if not seen.result.get("element_count"):
                faults.append("its row_condition matches no row")
            elif not seen.success and witness.column in never_missing and "null" not in expectation.expectation_type:
                faults.append(f"undefined in {describe_failure(seen, row_names)}")
        fault, columns = next(iter(faults), None), _columns(expectation)
        subject = f"{suite.file}: {expectation.expectation_type}" + (f" on {listing(columns)}" if columns else "")
        severity: Severity = "block" if expectation.severity.value == "critical" else "warn"
        outcome = Outcome.FAIL if fault else Outcome.PASS
        findings.append(Finding(rule=subject, outcome=outcome, severity=severity, reason=fault or "it held"))
    return findings, validation


def _witnesses(expectation: Any, frame: pd.DataFrame, never_missing: Sequence[str]) -> list[Any]:
    """Expectations on the same rows, whose results show whether there were any, and whether they had gaps."""
    condition = getattr(expectation, "row_condition", None)
    options = {"row_condition": condition, "condition_parser": expectation.condition_parser} if condition else {}
    return [
        gxe.ExpectColumnValuesToNotBeNull(column=column, **options)
        for column in _columns(expectation) or frame.columns[:1]
        if condition or column in never_missing
    ]


def _columns(expectation: Any) -> list[str]:
    single = (getattr(expectation, name, None) for name in ("column", "column_A", "column_B"))
    return [*filter(None, single), *(getattr(expectation, "column_list", None) or [])]


def describe_failure(result: Any, row_names: Sequence[Any]) -> str:
    if message := raised(result):
        return f"it could not be evaluated: {message}"
    found = result.result
    if not found.get("unexpected_count"):
        return f"found {str(found.get('observed_value'))[:200]}"
    rows = ", ".join(str(row_names[index]) for index in found.get("partial_unexpected_index_list") or [])
    values = listing(found.get("partial_unexpected_list") or [], 5)
    return f"{counted(found['unexpected_count'], 'row')}, such as {rows} (holding {values})"
