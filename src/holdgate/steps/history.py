"""Look into the registry, roll back, and clean up."""

import getpass
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from holdgate.errors import HoldgateError, InputError, listing, suggest
from holdgate.store.registry import Registry
from holdgate.store.run import Run
from holdgate.store.version import MODEL

_BULKY = ("train.parquet", "train_ids.parquet", "rows.parquet", MODEL, "model.source")


def current_user() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "unknown"


def history(registry: Registry, name: str, last: int | None = None, **equal: str) -> dict[str, Any]:
    registry.require(name)
    promoted = {version.run: number for number, version in registry.versions(name).items()}
    runs = registry.runs(last, judged=True, name=name, **equal)
    return {
        "name": name,
        "champion": registry.models()[name],
        "events": registry.events(name),
        "runs": [row | {"version": promoted.get(row["run"])} for row in runs],
        "failed_alerts": registry.alerts(name=name, delivered=False)[-20:],
    }


def find_run(name: str, run_id: str | None = None) -> Run:
    """A run with a verdict: by its id, a unique part of its id, or else the latest."""
    registry = Registry()
    registry.require(name)
    ids = [row["run"] for row in registry.runs(None if run_id else 1, judged=True, name=name)]
    matches = [own for own in ids if (run_id or "") in own]
    if not ids:
        raise InputError(f"no run of {name!r} has reached a verdict.")
    if len(matches) != 1:
        hint = f"It could be {listing(matches)}." if matches else suggest(str(run_id), ids[::-1])
        raise InputError(f"{run_id!r} does not name one run of {name!r} that has a verdict. {hint}")
    return Run(name, matches[0])


def roll_back(name: str, to: int | None = None, reason: str | None = None) -> tuple[int, int]:
    """Restore a version: by default the one that the champion replaced, passing over any that were withdrawn.

    Returns the champion before and after.
    """
    from holdgate.steps.past import open_version

    registry = Registry()
    champion, versions = registry.require_champion(name), registry.versions(name)
    if to is None:
        to, withdrawn = champion.previous, registry.withdrawn(name)
        while to in withdrawn:
            to = versions[to].previous
        if to is None:
            raise InputError(f"{name!r} has no version before {champion.version} to roll back to.")
    if to not in versions:
        raise InputError(f"{name!r} has no version {to}. Its versions are 1 to {max(versions)}.")
    try:
        open_version(versions[to])
    except HoldgateError as error:
        raise HoldgateError(f"version {to} cannot be restored: {error}") from None
    if to != champion.version:
        registry.roll_back(versions[to], champion.version, current_user(), reason)
    return champion.version, to


def prune(name: str, keep: int, days: float, dry_run: bool = False) -> dict[str, int]:
    """Thin the runs that are both older than `days` and not among the last `keep`."""
    registry = Registry()
    registry.require(name)
    versions, champion = {v.run: v for v in registry.versions(name).values()}, registry.champion(name)
    cutoff, rows = (datetime.now(UTC) - timedelta(days=days)).isoformat(), registry.runs(name=name)
    # A run with no verdict may still be under way.
    abandoned = min(cutoff, (datetime.now(UTC) - timedelta(days=1)).isoformat())
    runs = freed = 0
    for row in rows[: max(len(rows) - keep, 0)]:
        run, version = Run(name, row["run"]), versions.get(row["run"])
        if row["at"] >= (cutoff if row["verdict"] or version else abandoned):
            continue
        files = run.folder.names()
        if row["verdict"] or version:
            # Without a key, a version's rows can be recognised after a column is removed only from its own table.
            needs_table = version and (version == champion or not run.config.data.key)
            files = [file for file in files if file in _BULKY and not (needs_table and file == "train.parquet")]
        runs += bool(files)
        freed += sum(run.folder.size(file) for file in files)
        if not dry_run:
            for file in files:
                run.folder.remove(file)
            if not (row["verdict"] or version):
                registry.remove_run(run.id)
    return {"runs": runs, "bytes": freed}
