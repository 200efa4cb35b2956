"""Look up a model's past in the registry."""

from holdgate.errors import InputError, listing, suggest
from holdgate.store.deliveries import Deliveries
from holdgate.store.records.history import History
from holdgate.store.registry import Registry
from holdgate.store.run import Run


def history(registry: Registry, name: str, last: int | None = None, judged: bool = True, **equal: str) -> History:
    registry.require(name)
    promoted = {version.run: number for number, version in registry.versions(name).items()}
    runs = registry.runs(last, judged, name=name, **equal)
    for entry in runs:
        entry.version = promoted.get(entry.run)
    return History(
        name=name,
        champion=registry.models()[name],
        events=registry.events(name),
        runs=runs,
        failed_alerts=[attempts[-1] for attempts in Deliveries(name).outstanding()][-20:],
    )


def find_run(name: str, run_id: str | None = None) -> Run:
    """A run with a verdict: by its id, a unique part of its id, or else the latest."""
    registry = Registry()
    registry.require(name)
    ids = [entry.run for entry in registry.runs(None if run_id else 1, judged=True, name=name)]
    matches = [each for each in ids if (run_id or "") in each]
    if not ids:
        raise InputError(f"no run of {name!r} has reached a verdict.")
    if len(matches) != 1:
        hint = f"It could be {listing(matches)}." if matches else suggest(str(run_id), ids[::-1])
        raise InputError(f"{run_id!r} does not name one run of {name!r} that has a verdict. {hint}")
    return Run(name, matches[0])
