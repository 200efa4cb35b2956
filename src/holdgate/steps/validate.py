"""Step 5: GX gives the verdict, which is recorded and reported."""

from typing import Any

import pyarrow as pa

from holdgate.errors import InputError
from holdgate.gate.verdict import decide
from holdgate.report.html import render_html
from holdgate.steps.evaluate import Assessment
from holdgate.steps.history import history
from holdgate.store.registry import Registry
from holdgate.store.run import REPORT, Run


def validate(run: Run) -> dict[str, Any]:
    """Returns the result document. A rejection is a result, not an error."""
    if not run.frozen["config"].get("rules"):
        raise InputError("this run has no rules, so there is nothing to validate. Give it a config.")
    registry, frozen = Registry(), run.frozen
    # An earlier verdict must not outlive an attempt that breaks.
    registry.record_verdict(run.id, verdict=None)
    assessment = Assessment.load(run)
    decision = decide(run.config, assessment.evaluation, assessment.rivals, assessment.facts, frozen["suites"])
    run.folder.write_table("checks.parquet", pa.Table.from_pandas(decision.checks))
    for name, validation in decision.validations.items():
        run.folder.write_json(f"gx_{name}.json", validation.to_dict())

    result = (
        {"name": run.name, "run": run.id, "kind": frozen["kind"]} | assessment.evaluation.to_dict() | decision.document
    )
    result["warnings"] += assessment.warnings
    result["champion_version"] = frozen["rivals"].get("champion", {}).get("version")
    if frozen["kind"] == "training":
        result |= {"split": frozen["split"], "version": None}
    result["report"] = str(run.folder / REPORT)
    kept = ("source", "data_hash", "identity", "overlap", "libraries")
    result["provenance"] = {key: frozen[key] for key in kept if key in frozen} | {"seal": assessment.seal}

    figures = {name: entry["value"] for name, entry in result["metrics"].items()}
    past = history(registry, run.name, last=60, kind=frozen["kind"])
    this_run = {
        "run": run.id,
        "at": registry.runs(run=run.id)[0]["at"],
        "verdict": result["verdict"],
        "figures": figures,
    }
    past["runs"] = [*(row for row in past["runs"] if row["at"] < this_run["at"]), this_run]
    run.folder.write(REPORT, render_html(result, past).encode())
    result.pop("curves", None)
    run.folder.write_json("result.json", result)
    reason = result["reason"].replace("\0", "")
    registry.record_verdict(run.id, verdict=result["verdict"], reason=reason, seal=assessment.seal, figures=figures)
    return result
