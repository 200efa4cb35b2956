"""GX checks on the input table, before any training."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from great_expectations import expectations as gxe

from holdgate.errors import InputError, counted, listing
from holdgate.gate.expectations import Validation, validate
from holdgate.gate.suites import judge_suite
from holdgate.metrics.classes import encode_labels
from holdgate.store.records.result import Outcome
from holdgate.store.records.run import Suite
from holdgate.tables.columns import type_where_possible
from holdgate.tables.dataset import Dataset
from holdgate.tables.table import Table, fold

MIN_TABLE_ROWS = 20


def check_data(
    dataset: Dataset,
    label: str,
    key: Sequence[str],
    champion_features: Mapping[str, str] | None,
    suites: Sequence[Suite],
) -> tuple[list[str], dict[str, Validation]]:
    """Raises on a blocking failure; otherwise returns the warnings, and what GX said."""
    table, codes = dataset.table, dataset.labels.codes
    expectations = {
        f"column {label!r} has no label in": gxe.ExpectColumnValuesToNotBeNull(column="label"),
        f"column {label!r} holds only {listing(dataset.labels.names)}, and training needs two classes": (
            gxe.ExpectColumnUniqueValueCountToBeBetween(column="label", min_value=2)
        ),
        f"the table has {counted(len(table), 'labelled row')}, and needs {MIN_TABLE_ROWS}": (
            gxe.ExpectTableRowCountToBeBetween(min_value=MIN_TABLE_ROWS)
        ),
    }
    frame = pd.DataFrame({"label": np.where(codes < 0, np.nan, codes)})
    warnings, validations = _check(table, dataset.source_rows, frame, expectations, key, suites)
    if champion_features is not None:
        changes, validations["columns"] = _column_changes(dataset.features, champion_features)
        warnings = changes + warnings
    return warnings, validations


def check_predictions(table: Table, label: str, key: Sequence[str], suites: Sequence[Suite]) -> list[str]:
    """The same for predictions made elsewhere, which need not carry the key."""
    rows, warnings = np.flatnonzero(encode_labels(table.series(label)).codes >= 0), []
    table = table.take(rows)
    if not table.has(*key):
        key, warnings = (), [f"the key {listing(key)} is not in the table, so repeated rows were not looked for"]
    if suites:  # a column that cannot be typed stays text, and any expectation of a number or a date fails on it
        table = type_where_possible(table, dict.fromkeys(set(table.names) - set(map(table.find, key))))
    return warnings + _check(table, rows + 1, pd.DataFrame(), {}, key, suites)[0]


def _check(
    table: Table,
    source_rows: np.ndarray,
    frame: pd.DataFrame,
    expectations: dict[str, Any],
    key: Sequence[str],
    suites: Sequence[Suite],
) -> tuple[list[str], dict[str, Validation]]:
    """`expectations` are about `frame`, each under the words for its failure. The key's are added to them."""
    if key:
        # As written, not as hashed: "aB3" and "Ab3" share a side, to be safe, but may well be two customers.
        text = pd.DataFrame({name: table.series(name).astype("string").str.strip().fillna("") for name in key})
        frame["key"] = text.groupby(list(text), sort=False).ngroup().mask(text.eq("").all(axis=1).to_numpy(bool))
        expectations[f"the key {listing(key)} is blank in"] = gxe.ExpectColumnValuesToNotBeNull(column="key")
        expectations[
            f"the key {listing(key)} must be unique (use split.group for a customer's rows), but repeats in"
        ] = gxe.ExpectColumnValuesToBeUnique(column="key")
    faults: list[str] = []
    warnings: list[str] = []
    validations = {}
    if expectations:
        validations["data"] = validate(frame, "data", list(expectations.values()))
        for text, result in zip(expectations, validations["data"].results, strict=True):
            if not result.success:
                if rows := result.result.get("partial_unexpected_index_list"):
                    samples = ", ".join(str(source_rows[row]) for row in rows)
                    text += f" {counted(result.result['unexpected_count'], 'row')}, such as rows {samples} of the data"
                faults.append(text)
    for number, suite in enumerate(suites, 1):
        findings, validations[f"data_{number}"] = judge_suite(table.arrow.to_pandas(), suite, source_rows.tolist())
        for finding in findings:
            if finding.outcome == Outcome.FAIL:
                (faults if finding.severity == "block" else warnings).append(f"{finding.rule}: {finding.reason}")
    if faults:
        raise InputError("the data checks failed:\n" + "\n".join(f"  {fault}." for fault in faults))
    return warnings, validations


def _column_changes(now: Mapping[str, str], before: Mapping[str, str]) -> tuple[list[str], Validation]:
    names = {fold(name): name for name in [*before, *now]}
    columns, expected = ([f"{kind}:{fold(name)}" for name, kind in features.items()] for features in (now, before))
    frame = pd.DataFrame(columns=list(dict.fromkeys(columns)))
    expectation = gxe.ExpectTableColumnsToMatchSet(column_set=expected)
    validation = validate(frame, "columns", [expectation])
    mismatched = validation.results[0].result.get("details", {}).get("mismatched", {})
    new, old = (
        {name: kind for kind, name in (column.split(":", 1) for column in mismatched.get(side, []))}
        for side in ("unexpected", "missing")
    )
    changes = {
        "added": [names[name] for name in new if name not in old],
        "removed": [names[name] for name in old if name not in new],
        "retyped": [f"{names[name]} ({old[name]} to {new[name]})" for name in new if name in old],
    }
    return [
        f"columns {how} since the champion: {listing(which)}" for how, which in changes.items() if which
    ], validation
