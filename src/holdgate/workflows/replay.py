"""Judge past runs by today's rules. Nothing is recorded."""

from holdgate.comparison.assessing import assess
from holdgate.config import ConfigFile
from holdgate.errors import HoldgateError
from holdgate.gate.suites import read_suites
from holdgate.gate.verdict import decide
from holdgate.store.history import history
from holdgate.store.records.result import Decision, Verdict
from holdgate.store.records.run import RunKind
from holdgate.store.registry import Registry
from holdgate.store.run import Run


class Replayed(Decision):
    run: str
    at: str
    version: int | None
    was: Verdict | None


def replay(file: ConfigFile, last: int | None = None) -> list[Replayed]:
    config = file.config
    suites = read_suites(file.folder, config.suites.metrics)
    replayed = []
    for entry in history(Registry(), config.name, last, kind=RunKind.TRAINING).runs:
        run = Run(config.name, entry.run)
        try:
            then = run.config.model_copy(update={"rules": config.rules, "slices": [], "waive": config.waive})
            decision = decide(then, assess(run, then), suites).decision
        except HoldgateError as error:
            decision = Decision(verdict=Verdict.INCONCLUSIVE, reason=f"cannot be replayed: {error}", rules=[])
        replayed.append(
            Replayed(run=run.id, at=entry.at, version=entry.version, was=entry.verdict, **decision.fields())
        )
    return replayed
