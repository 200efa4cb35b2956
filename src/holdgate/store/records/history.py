"""Rows of the registry."""

from typing import Literal

from pydantic import Field

from holdgate.metrics.catalogue import headline_metric
from holdgate.metrics.summary import Amount
from holdgate.record import Record
from holdgate.store.records.result import RunState, Verdict
from holdgate.store.records.run import RunKind

EventKind = Literal["promotion", "override", "rollback"]


class Trigger(Record):
    """The DAG run that a run belongs to, if any."""

    dag_id: str | None = None
    dag_run_id: str | None = None

    @property
    def key(self) -> str | None:
        return f"{self.dag_id} {self.dag_run_id}" if self.dag_id else None


class RunEntry(Trigger):
    run: str
    name: str
    at: str
    kind: RunKind
    state: RunState = RunState.RUNNING
    actor: str | None = None  # the person who put it in that state
    note: str | None = None  # their reason, or what broke
    since: str | None = None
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


class Decider(Record):
    """Who changes the champion, and why."""

    actor: str = "holdgate"
    reason: str | None = None
    request: str | None = None  # the DAG run that asks, so that its retry changes nothing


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
    request: str | None = Field(None, exclude=True)


class Alert(Record):
    name: str
    topic: str  # a target hears each state of a topic once
    state: str
    title: str
    lines: list[str]  # the most important first
    link: str | None = None  # the last line, which is never cut
    level: str

    @property
    def body(self) -> str:
        return "\n".join(filter(None, [*self.lines, self.link]))


class Delivery(Record):
    """An attempt to tell one target of one state of a topic."""

    id: int
    name: str
    at: str
    topic: str
    target: str
    state: str
    delivered: bool
    alert: Alert | None = Field(None, exclude=True)  # kept for the next attempt, if this one failed


class History(Record):
    name: str
    champion: int | None
    events: list[Event]
    runs: list[RunEntry]
    failed_alerts: list[Delivery]
