"""Remove what old runs no longer need."""

from datetime import UTC, datetime, timedelta

from holdgate.record import Record
from holdgate.store.records.card import Card
from holdgate.store.registry import Registry
from holdgate.store.run import IMPORTED, Run
from holdgate.store.seal import CODE

_BULKY = {"train.parquet", "train_ids.parquet", "rows.parquet", IMPORTED, CODE}


class Pruned(Record):
    runs: int
    bytes: int


def prune(name: str, keep: int, days: float, dry_run: bool = False) -> Pruned:
    """Thin the runs that are both older than `days` and not among the last `keep`."""
    registry = Registry()
    registry.require(name)
    versions, champion = {v.run: v for v in registry.versions(name).values()}, registry.champion(name)
    entries, pruned = registry.runs(name=name), Pruned(runs=0, bytes=0)
    for entry in entries[: max(len(entries) - keep, 0)]:
        run, version = Run(name, entry.run), versions.get(entry.run)
        finished = bool(entry.verdict or version)
        # A run with no verdict may still be under way.
        if entry.at >= _days_ago(days if finished else max(days, 1)):
            continue
        # Without a key, a version's rows can be recognised after a column is removed only from its own table.
        keeps_table = bool(version and (version == champion or not run.config.data.key))
        files = _spare_files(run, keeps_table) if finished else run.folder.names()
        pruned.runs += bool(files)
        pruned.bytes += sum(map(run.folder.size, files))
        if not dry_run:
            for file in files:
                run.folder.remove(file)
            if not finished:
                registry.remove_run(run.id)
    return pruned


def _spare_files(run: Run, keeps_table: bool) -> list[str]:
    names = run.folder.names()
    spare = _BULKY | set(run.folder.load(Card).files if Card.file in names else ())
    return [name for name in names if name in spare and not (keeps_table and name == "train.parquet")]


def _days_ago(days: float) -> str:
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()
