"""The registry: immutable versions, a champion pointer, an append-only event log, and an index of runs."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from holdgate.errors import InputError, PromotionRefused, suggest
from holdgate.store.database import Database, alerts, events, models, runs, versions
from holdgate.store.records.history import Delivery, Event, EventKind, RunEntry, Trigger
from holdgate.store.records.run import RunRecord
from holdgate.store.run import Run
from holdgate.store.version import Version


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


class Registry:
    def __init__(self) -> None:
        self._db = Database()

    def models(self) -> dict[str, int | None]:
        return {row["name"]: row["champion"] for row in self._db.rows(sa.select(models).order_by(models.c.name))}

    def require(self, name: str) -> None:
        if name not in (known := self.models()):
            hint = suggest(name, known) if known else "Nothing has run yet; is HOLDGATE_HOME right?"
            raise InputError(f"the registry has no model {name!r}. {hint}")

    def champion(self, name: str) -> Version | None:
        query = sa.select(versions).join(models, models.c.name == versions.c.name)
        rows = self._db.rows(query.where(models.c.name == name, models.c.champion == versions.c.version))
        return Version(**rows[0]) if rows else None

    def require_champion(self, name: str) -> Version:
        self.require(name)
        if (champion := self.champion(name)) is None:
            raise InputError(f"{name!r} has no champion: no run of it has been promoted yet.")
        return champion

    def versions(self, name: str) -> dict[int, Version]:
        rows = self._db.rows(sa.select(versions).where(versions.c.name == name).order_by(versions.c.version))
        return {row["version"]: Version(**row) for row in rows}

    def events(self, name: str) -> list[Event]:
        query = sa.select(events).where(events.c.name == name).order_by(events.c.id)
        return [Event(**row) for row in self._db.rows(query)]

    def withdrawn(self, name: str) -> set[int]:
        """Versions that were rolled back, and not restored since."""
        numbers: set[int] = set()
        for event in self.events(name):
            numbers.discard(event.version)
            if event.previous and event.version < event.previous:
                numbers.add(event.previous)
        return numbers

    def promote(self, run: Run, seal: str, kind: EventKind, actor: str, reason: str | None) -> int:
        """Add a version and point at it, in one transaction, if the champion is still the one it was judged against."""
        name, record = run.name, run.training
        judged_against = record.champion.version if record.champion else None
        with self._db.transaction() as connection:
            champion = self._lock(connection, name)
            if done := connection.scalar(sa.select(versions.c.version).where(versions.c.run == run.id)):
                return done
            if champion != judged_against:
                was = f"version {judged_against}" if judged_against else "no champion"
                raise PromotionRefused(
                    f"this model was judged against {was}, but the champion is now version {champion}. "
                    "It is not promoted: run again, from the split."
                )
            latest = connection.scalar(sa.select(sa.func.max(versions.c.version)).where(versions.c.name == name))
            number = (latest or 0) + 1
            version = Version(name, number, run.id, champion, seal, record.fingerprint, record.recipe)
            connection.execute(versions.insert().values(vars(version)))
            self._point(connection, name, number, champion, kind=kind, run=run.id, actor=actor, reason=reason)
        return number

    def roll_back(self, target: Version, champion: int, actor: str, reason: str | None) -> None:
        with self._db.transaction() as connection:
            if self._lock(connection, target.name) != champion:
                raise PromotionRefused("the champion changed a moment ago. Look at the history, then try again.")
            event = {"kind": "rollback", "run": target.run, "actor": actor, "reason": reason}
            self._point(connection, target.name, target.version, champion, **event)

    def begin(self, run: Run, record: RunRecord, trigger: Trigger | None) -> None:
        """Freeze what the run will be judged by, and list it."""
        run.folder.save(record)
        entry = RunEntry(name=run.name, run=run.id, at=now(), kind=record.kind, **(trigger or Trigger()).fields())
        with self._db.transaction() as connection:
            dialect: Any = sqlite if connection.dialect.name == "sqlite" else postgresql
            connection.execute(dialect.insert(models).values(name=run.name).on_conflict_do_nothing())
            connection.execute(runs.insert().values(entry.to_dict()))

    def record_verdict(self, entry: RunEntry) -> None:
        columns = entry.model_dump(mode="json", include={"verdict", "reason", "seal", "figures"})
        with self._db.transaction() as connection:
            connection.execute(runs.update().where(runs.c.run == entry.run).values(columns))

    def remove_run(self, run: str) -> None:
        with self._db.transaction() as connection:
            connection.execute(runs.delete().where(runs.c.run == run))

    def runs(self, last: int | None = None, judged: bool = False, **equal: str) -> list[RunEntry]:
        """Oldest first. `judged` keeps those that reached a verdict."""
        query = sa.select(runs).filter_by(**equal).order_by(runs.c.at.desc()).limit(last)
        rows = self._db.rows(query.where(runs.c.verdict.is_not(None)) if judged else query)
        return [RunEntry(**row) for row in reversed(rows)]

    def deliveries(self, **equal: Any) -> list[Delivery]:
        return [Delivery(**row) for row in self._db.rows(sa.select(alerts).filter_by(**equal).order_by(alerts.c.id))]

    def record_delivery(self, **columns: Any) -> None:
        with self._db.transaction() as connection:
            connection.execute(alerts.insert().values(at=now(), **columns))

    @staticmethod
    def _lock(connection: sa.Connection, name: str) -> int | None:
        """The champion, which nobody else can move until this transaction ends."""
        return connection.scalar(sa.select(models.c.champion).where(models.c.name == name).with_for_update())

    @staticmethod
    def _point(connection: sa.Connection, name: str, version: int, previous: int | None, **event: Any) -> None:
        connection.execute(models.update().where(models.c.name == name).values(champion=version))
        connection.execute(events.insert().values(name=name, at=now(), version=version, previous=previous, **event))
