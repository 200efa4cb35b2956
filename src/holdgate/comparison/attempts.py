"""Earlier runs that differ from this one only in their seeds, and were rejected."""

from contextlib import suppress

import pandas as pd

from holdgate.errors import HoldgateError
from holdgate.store.records.result import Outcome, Result, Verdict
from holdgate.store.records.run import RunKind
from holdgate.store.registry import Registry
from holdgate.store.run import IMPORTED, Run
from holdgate.store.seal import CODE

_RUNS_BACK = 50
_SEEDS = ("seed", "random_state", "random_seed")


def failed_before(run: Run) -> list[str]:
    """The rules, by their text, and the guards, by their name, that such runs failed against the same champion."""
    failed: set[str] = set()
    for entry in reversed(Registry().runs(_RUNS_BACK, judged=True, name=run.name, kind=RunKind.TRAINING)):
        earlier = Run(run.name, entry.run)
        with suppress(HoldgateError):
            if earlier.training.champion != run.training.champion:
                break
            if earlier != run and entry.verdict == Verdict.REJECTED and _is_another_try(earlier, run):
                result = earlier.folder.load(Result)
                findings = [each for each in result.rules + result.guards if each.severity == "block"]
                failed |= {each.guard or each.rule for each in findings if each.outcome == Outcome.FAIL}
    return sorted(failed)


def _is_another_try(earlier: Run, run: Run) -> bool:
    """With the same seeds, other values in the same rows are a mended table."""
    if _settings(earlier) != _settings(run):
        return False
    if earlier.training.data_hash == run.training.data_hash:
        return True
    if (earlier.config.split, earlier.config.model) == (run.config.split, run.config.model):
        return False
    then, now = (each.folder.read_table("holdout_ids.parquet", ["id"])["id"].to_numpy() for each in (earlier, run))
    return bool(pd.Index(now).isin(then).mean() >= 0.95)


def _settings(run: Run) -> list[object]:
    model = run.config.model
    params = {name: value for name, value in model.params.items() if not name.endswith(_SEEDS)}
    files = [run.folder.read(name) for name in (CODE, IMPORTED) if run.folder.has(name)]
    return [model.model_copy(update={"params": params}), run.config.cutoff, run.training.positive, files]
