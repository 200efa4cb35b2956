"""Rows of the registry."""

from typing import Literal

from holdgate.metrics.catalogue import headline_metric
from holdgate.metrics.summary import Amount
from holdgate.record import Record
from holdgate.store.records.result import Verdict
from holdgate.store.records.run import RunKind

EventKind = Literal["promotion", "override", "rollback"]


class Trigger(Record):
    """The DAG run that a run belongs to, if any."""

    dag_id: str | None = None
    dag_run_id: str | None = None


class RunEntry(Trigger):
    run: str
    name: str
    at: str
    kind: RunKind
    verdict: Verdict | None = None
    reason: str | None = None
    seal: str | None = None
    figures: dict[str, Amount | None] | None = None
    version: int | None = None  # filled in by a history

    @property
    def headline_metric(self) -> str:
        return headline_metric([name for name, value in (self.figures or {}).items() if value is not None])

    def figure(self, metric: str) -> Amount | None:
        return (self.figures or {}).get(metric)


class Event(Record):
    """A change of champion."""

    id: int
    name: str
    at: str
    kind: EventKind
    version: int
    previous: int | None
    run: str | None
    actor: str
    reason: str | None


class Delivery(Record):
    """An attempt to tell one target of one state of a topic."""

    id: int
    name: str
    at: str
    topic: str
    target: str
    state: str
    delivered: bool


class History(Record):
    name: str
    champion: int | None
    events: list[Event]
    runs: list[RunEntry]
    failed_alerts: list[Delivery]
