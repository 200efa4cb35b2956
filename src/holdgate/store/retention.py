"""Remove what old runs and versions no longer need, and rows that have been kept long enough."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatch

from holdgate.record import Record
from holdgate.store.folder import Folder, runs_folder
from holdgate.store.records.card import Card
from holdgate.store.records.history import RunEntry
from holdgate.store.records.result import RunState
from holdgate.store.records.run import RunKind
from holdgate.store.registry import Registry
from holdgate.store.run import IMPORTED, RUN_ID, Run
from holdgate.store.seal import CODE
from holdgate.store.version import Version

_BULKY = {"train.parquet", "train_ids.parquet", "rows.parquet", IMPORTED, CODE}
# Any table may hold rows, GX quotes those that fail, and a killed write leaves its draft.
_WITH_ROWS = ("*.parquet", "*.csv", "gx_data*.json", ".*.tmp")


@dataclass(frozen=True)
class Retention:
    keep: int  # a run is thinned if it is not among this many of the latest of its kind,
    days: float  # and is older than this
    row_days: float  # any run loses its rows after this long,
    champion_rows: bool  # the champion's only if this is set
    versions: int | None  # the latest that keep their model


class Pruned(Record):
    runs: int
    versions: int
    bytes: int


def prune(name: str, retention: Retention, dry_run: bool = False) -> Pruned:
    registry, pruned = Registry(), Pruned(runs=0, versions=0, bytes=0)
    registry.require(name)

    def remove(folder: Folder, files: list[str]) -> bool:
        pruned.bytes += sum(map(folder.size, files))
        for file in () if dry_run else files:
            folder.remove(file)
        return bool(files)

    for run, files, forget in _spare_of_runs(registry, name, retention):
        pruned.runs += remove(run.folder, files)
        if forget and not dry_run:
            registry.remove_run(run.id)
    for version in _old_versions(registry, name, retention.versions):
        pruned.versions += remove(version.folder, _model_files(version.folder))
    return pruned


def _spare_of_runs(registry: Registry, name: str, retention: Retention) -> Iterator[tuple[Run, list[str], bool]]:
    """Each run, the files that it can lose, and whether it leaves the registry too."""
    # Folders are listed first, so that one which the registry lacks is not just newer than our look at it.
    folders, entries = runs_folder(name).names(), registry.runs(name=name)
    versions, champion = {v.run: v for v in registry.versions(name).values()}, registry.champion(name)
    newer: Counter[tuple[RunKind, bool]] = Counter()
    for entry in reversed(entries):
        run, version = Run(name, entry.run), versions.get(entry.run)
        finished = bool(entry.verdict or version)
        newer[entry.kind, finished] += 1
        if _in_use(entry, run):
            continue
        old = newer[entry.kind, finished] > retention.keep and _older(run, retention.days)
        if old and not finished and _older(run, 1):  # until then its task may be cleared
            yield run, run.folder.names(), True
            continue
        is_champion = version is not None and version == champion
        files = _thinned(run, version, is_champion) if old and finished else []
        if _older(run, retention.row_days) and (retention.champion_rows or not is_champion):
            files += _row_files(run)
        yield run, sorted(set(files)), False
    # A split that broke or was killed may have written its tables without ever listing its run.
    for unlisted in set(filter(RUN_ID.fullmatch, folders)) - {entry.run for entry in entries}:
        if _older(run := Run(name, unlisted), 1):
            yield run, _row_files(run), False


def _in_use(entry: RunEntry, run: Run) -> bool:
    about_to_be_promoted = entry.kind == RunKind.TRAINING and entry.state == RunState.APPROVED
    under_way = (entry.state == RunState.RUNNING or about_to_be_promoted) and not _older(run, 1)
    return under_way or entry.state == RunState.AWAITING_APPROVAL


def _thinned(run: Run, version: Version | None, is_champion: bool) -> list[str]:
    # Without a key, a version's rows can be recognised after a column is removed only from its own table.
    keeps_table = is_champion or bool(version and not run.config.data.key)
    spare = _BULKY - {"train.parquet"} if keeps_table else _BULKY
    return [*spare.intersection(run.folder.names()), *_model_files(run.folder)]


def _row_files(run: Run) -> list[str]:
    return [name for name in run.folder.names() if any(fnmatch(name, pattern) for pattern in _WITH_ROWS)]


def _model_files(folder: Folder) -> list[str]:
    return list(filter(folder.has, folder.load(Card).files)) if folder.has(Card.file) else []


def _old_versions(registry: Registry, name: str, keep: int | None) -> list[Version]:
    """Never the champion, nor the version that a rollback would restore."""
    versions = list(registry.versions(name).values())
    if keep is None or not versions:
        return []
    champion = registry.require_champion(name)
    needed = (champion.version, registry.before(champion))
    return [version for version in versions[: max(len(versions) - keep, 0)] if version.version not in needed]


def _older(run: Run, days: float) -> bool:
    return (datetime.now(UTC) - run.started) / timedelta(days=1) >= days
