"""Judge past runs by today's rules. Nothing is recorded."""

from typing import Any

from holdgate.config import Loaded
from holdgate.errors import HoldgateError
from holdgate.gate.verdict import decide
from holdgate.steps.check import metric_suites
from holdgate.steps.evaluate import assess
from holdgate.steps.history import history
from holdgate.store.registry import Registry
from holdgate.store.run import Run


def replay(loaded: Loaded, last: int | None = None) -> list[dict[str, Any]]:
    config = loaded.config
    suites = metric_suites(loaded)
    results = []
    for row in history(Registry(), config.name, last, kind="training")["runs"]:
        run = Run(config.name, row["run"])
        entry = {"run": run.id, "at": row["at"], "version": row["version"], "was": row["verdict"]}
        try:
            then = run.config.model_copy(update={"rules": config.rules, "slices": [], "waive": config.waive})
            assessment = assess(run, then)
            results.append(
                entry | decide(then, assessment.evaluation, assessment.rivals, assessment.facts, suites).document
            )
        except HoldgateError as error:
            results.append(entry | {"verdict": "inconclusive", "reason": f"cannot be replayed: {error}", "rules": []})
    return results
