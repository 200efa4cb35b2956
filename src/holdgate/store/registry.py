"""The registry: immutable versions, a champion pointer, an append-only event log, and an index of runs."""

import sqlalchemy as sa

from holdgate.errors import HoldgateError, InputError, PromotionRefused, suggest
from holdgate.store import states
from holdgate.store.database import Database, events, models, now, outbox, runs, versions
from holdgate.store.folder import store_root
from holdgate.store.records.history import Decider, Event, EventKind, RunEntry, Trigger
from holdgate.store.records.result import RunState
from holdgate.store.records.run import RunKind, RunRecord
from holdgate.store.run import RUN_ID, Run
from holdgate.store.version import Version, model_folder


class Registry:
    def __init__(self) -> None:
        self._db = Database()

    def models(self) -> dict[str, int | None]:
        return {row["name"]: row["champion"] for row in self._db.rows(sa.select(models).order_by(models.c.name))}

    def require(self, name: str) -> None:
        if not (known := self.models()).get(name):
            self._refuse_if_lost(name)
        if name not in known:
            hint = suggest(name, known) if known else "Nothing has run yet; is HOLDGATE_HOME right?"
            raise InputError(f"the registry has no model {name!r}. {hint}")

    def champion(self, name: str) -> Version | None:
        query = sa.select(versions).join(models, models.c.name == versions.c.name)
        rows = self._db.rows(query.where(models.c.name == name, models.c.champion == versions.c.version))
        if not rows:
            self._refuse_if_lost(name)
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

    def before(self, champion: Version) -> int | None:
        """The version that it replaced, passing over any that were withdrawn."""
        number, withdrawn, known = champion.previous, self.withdrawn(champion.name), self.versions(champion.name)
        while number in withdrawn:
            number = known[number].previous
        return number

    def promote(self, run: Run, entry: RunEntry, kind: EventKind, decider: Decider) -> int:
        """Add a version and point at it, in one transaction, if the champion is still the one it was judged against."""
        name, record, seal = run.name, run.training, str(entry.seal)
        judged_against = record.champion.version if record.champion else None
        with self._db.locking(name) as connection:
            champion = _champion(connection, name)
            if done := connection.scalar(sa.select(versions.c.version).where(versions.c.run == run.id)):
                return done
            if champion != judged_against:
                was = f"version {judged_against}" if judged_against else "no champion"
                raise PromotionRefused(
                    f"this model was judged against {was}, but the champion is now version {champion}. "
                    "It is not promoted: run again, from the split."
                )
            _refuse_if_overtaken(connection, entry, decider)
            latest = connection.scalar(sa.select(sa.func.max(versions.c.version)).where(versions.c.name == name))
            number = (latest or 0) + 1
            version = Version(name, number, run.id, champion, seal, record.fingerprint, record.recipe)
            connection.execute(versions.insert().values(vars(version)))
            _point(connection, version, champion, kind, decider)
        return number

    def roll_back(self, target: Version, champion: Version, decider: Decider) -> None:
        with self._db.locking(target.name) as connection:
            if _champion(connection, target.name) != champion.version:
                raise PromotionRefused("the champion changed a moment ago. Look at the history, then try again.")
            _point(connection, target, champion.version, "rollback", decider)
            if target.version < champion.version:
                states.change(connection, runs.c.run == champion.run, RunState.WITHDRAWN, decider.actor, decider.reason)

    def begin(self, run: Run, record: RunRecord, trigger: Trigger | None) -> None:
        """Freeze what the run will be judged by, and list it."""
        run.folder.save(record)
        for part in ("runs", "models"):  # earlier releases left them open
            (store_root() / part).make_private()
        self._add(run, record.kind, trigger, RunState.RUNNING if record.config.rules else RunState.MEASURED)

    def record_false_start(self, name: str, kind: RunKind, trigger: Trigger | None, cause: str) -> None:
        """A run that broke before it had anything to freeze."""
        self._add(Run.new(name), kind, trigger, RunState.BROKE, cause)

    def record_verdict(self, entry: RunEntry, state: RunState) -> RunState:
        """Returns the state that the run is then in."""
        columns = entry.model_dump(mode="json", include={"verdict", "reason", "seal", "figures"})
        this = runs.c.run == entry.run
        with self._db.locking(entry.name) as connection:
            connection.execute(runs.update().where(this).values(columns))
            states.change(connection, this, state)
            states.supersede_all_but_the_newest(connection, entry.name)
            return RunState(connection.execute(sa.select(runs.c.state).where(this)).scalar_one())

    def change_state(self, run: str, state: RunState, actor: str | None = None, note: str | None = None) -> None:
        with self._db.transaction() as connection:
            states.change(connection, runs.c.run == run, state, actor, note)

    def remove_run(self, run: str) -> None:
        with self._db.transaction() as connection:
            connection.execute(runs.delete().where(runs.c.run == run))

    def runs(self, last: int | None = None, judged: bool = False, **equal: str) -> list[RunEntry]:
        """Oldest first. `judged` keeps those that reached a verdict."""
        query = sa.select(runs).filter_by(**equal).order_by(runs.c.at.desc()).limit(last)
        rows = self._db.rows(query.where(runs.c.verdict.is_not(None)) if judged else query)
        return [RunEntry(**row) for row in reversed(rows)]

    def _add(self, run: Run, kind: RunKind, trigger: Trigger | None, state: RunState, note: str | None = None) -> None:
        at, where = now(), (trigger or Trigger()).fields()
        entry = RunEntry(name=run.name, run=run.id, at=at, kind=kind, state=state, note=note, since=at, **where)
        with self._db.locking(run.name) as connection:
            connection.execute(runs.insert().values(entry.to_dict()))

    def _refuse_if_lost(self, name: str) -> None:
        """With no champion to beat, a model that was rejected yesterday would pass as the first."""
        folder = model_folder(name)
        if (stored := (folder / "versions").names()) and not self.versions(name):
            # A first promotion that was killed leaves files too, but its run is known.
            known = {entry.run for entry in self.runs(name=name)}
            if any(RUN_ID.fullmatch(run) and run not in known for run in stored):
                raise HoldgateError(
                    f"the store has versions of {name!r} that the registry does not know, so the registry was lost or "
                    "is the wrong one. Restore it from its back-up (registry.db in HOLDGATE_HOME), or mend "
                    f"HOLDGATE_REGISTRY_URL. To start again with no champion, move {folder / 'versions'} away."
                )


def _refuse_if_overtaken(connection: sa.Connection, entry: RunEntry, decider: Decider) -> None:
    """By what happened after `entry` was read, or by a rollback that the run's guards never saw."""
    now_listed = connection.execute(sa.select(runs).where(runs.c.run == entry.run)).one()
    if (now_listed.state, now_listed.verdict, now_listed.seal) != (entry.state, entry.verdict, entry.seal):
        raise PromotionRefused(
            f"run {entry.run} changed a moment ago, and is now {now_listed.state}. Look at it again."
        )
    since = (events.c.name == entry.name) & (events.c.kind == "rollback") & (events.c.at > entry.at)
    if not decider.reason and connection.scalar(sa.select(events.c.id).where(since).limit(1)):
        raise PromotionRefused(
            "a version was rolled back after this run began. It is not promoted: run again, from the split."
        )


def _champion(connection: sa.Connection, name: str) -> int | None:
    return connection.scalar(sa.select(models.c.champion).where(models.c.name == name))


def _point(connection: sa.Connection, to: Version, previous: int | None, kind: EventKind, decider: Decider) -> None:
    """Every change of champion comes through here."""
    connection.execute(models.update().where(models.c.name == to.name).values(champion=to.version))
    event = {"name": to.name, "at": now(), "kind": kind, "version": to.version, "previous": previous, "run": to.run}
    number = connection.scalar(events.insert().values(event | decider.model_dump()).returning(events.c.id))
    connection.execute(outbox.insert().values(event=number, name=to.name, arrived=False))
    states.crown(connection, to.name, to.run)
