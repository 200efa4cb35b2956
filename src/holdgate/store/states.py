"""How a run moves from one state to another, within the caller's transaction."""

import sqlalchemy as sa

from holdgate.store.database import events, now, runs
from holdgate.store.records.result import RunState
from holdgate.store.records.run import RunKind

_OF_A_VERSION = (RunState.PROMOTED, RunState.OVERRIDDEN, RunState.WITHDRAWN)
# Judging a run again does not undo what a person or a later run has settled.
_SETTLED = (*_OF_A_VERSION, RunState.REFUSED, RunState.SUPERSEDED)
_UNSETTLED = tuple(state for state in RunState if state not in _SETTLED)
_REACHED_FROM = {
    **dict.fromkeys(_OF_A_VERSION, tuple(RunState)),
    RunState.BROKE: (RunState.RUNNING, RunState.APPROVED),
    RunState.REFUSED: (RunState.AWAITING_APPROVAL, RunState.SUPERSEDED),
    RunState.SUPERSEDED: (RunState.AWAITING_APPROVAL,),
    RunState.UNCHANGED: (RunState.RUNNING, RunState.APPROVED, RunState.BROKE),
}


def change(
    connection: sa.Connection,
    which: sa.ColumnElement[bool],
    state: RunState,
    actor: str | None = None,
    note: str | None = None,
) -> None:
    """Runs that cannot reach the state from their own are left as they are."""
    query = runs.update().where(which, runs.c.state.in_(_REACHED_FROM.get(state, _UNSETTLED)))
    connection.execute(query.values(state=state, actor=actor, note=note and note.replace("\0", ""), since=now()))


def supersede_all_but_the_newest(connection: sa.Connection, name: str) -> None:
    training = (runs.c.name == name) & (runs.c.kind == RunKind.TRAINING)
    if newest := connection.scalar(sa.select(sa.func.max(runs.c.at)).where(training, runs.c.verdict.is_not(None))):
        change(connection, training & (runs.c.at < newest), RunState.SUPERSEDED, note="a newer run has a verdict")


def crown(connection: sa.Connection, name: str, run: str) -> None:
    """The new champion's run is as its promotion left it, even if it was withdrawn in between."""
    made = connection.execute(sa.select(events).where(events.c.run == run, events.c.kind != "rollback")).one()
    state = RunState.OVERRIDDEN if made.kind == "override" else RunState.PROMOTED
    change(connection, runs.c.run == run, state, made.actor, made.reason)
    change(connection, runs.c.name == name, RunState.SUPERSEDED, note="the champion has changed")
