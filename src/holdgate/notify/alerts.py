"""What to tell people, and Apprise to carry it."""

import logging
import os
import re
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from holdgate.config.schema import Alerts
from holdgate.errors import describe, printable
from holdgate.metrics.catalogue import HEADLINES
from holdgate.store.records.history import Event
from holdgate.store.records.result import Result, RunState, Verdict
from holdgate.store.records.run import RunKind


@dataclass(frozen=True)
class Alert:
    name: str
    topic: str  # a target hears each state of a topic once
    state: str
    title: str
    body: str
    level: str


Target = Callable[[Alert], None]


class _News(NamedTuple):
    state: str
    headline: str
    level: str


def alert_for(result: Result, promotions: bool, link: str | None = None) -> Alert | None:
    """The alert that a result calls for, if any."""
    monitored = result.kind == RunKind.MONITOR
    if not (news := _monitoring_news(result) if monitored else _gate_news(result, promotions)):
        return None
    lines = [f"Why: {result.reason[:1500]}."]
    if monitored:
        lines.append("Champion figures are this model's own, at its promotion.")
    elif result.champion_version and result.promotion != RunState.PROMOTED:
        lines.append(f"Version {result.champion_version} stays the champion.")
    lines += [*(f"Warning: {text}." for text in result.warnings[:10]), *_key_figures(result)]
    report = link or result.report
    body = "\n".join([*map(_inert, lines), *([f"Report: {report}"] if report else [])])
    topic = "monitor" if monitored else result.run or uuid.uuid4().hex
    return Alert(result.name, topic, news.state, f"holdgate: {result.name} {news.headline}", body, news.level)


def _monitoring_news(result: Result) -> _News | None:
    version = result.champion_version
    if result.verdict == Verdict.REJECTED:
        return _News(f"regressed {version}", f"version {version} has regressed in production", "failure")
    if result.approved:
        return _News("recovered", f"has recovered: its champion, version {version}, meets its rules", "success")
    return None


def _gate_news(result: Result, promotions: bool) -> _News | None:
    if result.verdict == Verdict.REJECTED:
        return _News("rejected", "was rejected", "failure")
    if not result.approved:
        return _News("inconclusive", "is inconclusive and was not promoted", "warning")
    if result.promotion == RunState.AWAITING_APPROVAL:
        return _News("awaiting approval", "passed the gate and awaits approval", "info")
    if result.promotion == RunState.PROMOTED and result.new_warnings:
        return _News("promoted", f"version {result.version} was promoted with warnings", "warning")
    if result.promotion == RunState.PROMOTED and promotions:
        return _News("promoted", f"version {result.version} was promoted", "success")
    return None


def _key_figures(result: Result) -> Iterator[str]:
    for metric in dict.fromkeys([*(rule.metric for rule in result.rules), *HEADLINES]):
        if (figure := result.metrics.get(metric or "")) and figure.value is not None:
            champion = "" if figure.champion is None else f" (champion {figure.champion:.3f})"
            yield f"{metric}: {figure.value:.3f}{champion}"


def moved(event: Event) -> Alert:
    """A person has moved the champion."""
    how = "rolled back" if event.kind == "rollback" else "promoted by hand"
    lines = [f"By: {event.actor}", f"Why: {event.reason or 'no reason was given'}"]
    lines += [f"It replaces version {event.previous}."] if event.previous else []
    title = f"holdgate: {event.name} was {how} to version {event.version}"
    return Alert(event.name, f"event {event.id}", event.kind, title, "\n".join(map(_inert, lines)), "info")


def broke(name: str, error: object, topic: str | None = None, link: str | None = None) -> Alert:
    cause = describe(error) if isinstance(error, BaseException) else str(error or "the task ended without saying why")
    lines = [
        f"Why: {_inert(' '.join(cause.split())[:1500])}",
        "Nothing was promoted.",
        *([f"Run: {link}"] if link else []),
    ]
    return Alert(
        name, topic or uuid.uuid4().hex, "broke", f"holdgate: the pipeline of {name} broke", "\n".join(lines), "failure"
    )


def apprise_targets(settings: Alerts, urls: str | None = None) -> dict[str, Target]:
    """One target per URL, named by position and scheme so that no secret is ever written down."""
    each = (urls or os.environ.get(settings.url_env, "")).split()
    schemes = [match[1] if (match := re.match(r"(\w{1,20})://", url)) else "invalid" for url in each]
    return {f"URL {index + 1} ({schemes[index]})": partial(_send, url) for index, url in enumerate(each)}


def _send(url: str, alert: Alert) -> None:
    import apprise

    logging.getLogger("apprise").disabled = True  # it quotes URLs and replies
    notifier = apprise.Apprise()
    if not notifier.add(url):
        raise ValueError("not an Apprise URL")
    kind = apprise.NotifyType(alert.level)
    if not notifier.notify(alert.body, alert.title, kind, body_format=apprise.NotifyFormat.TEXT):
        raise ConnectionError("refused or unreachable")


def _inert(text: str) -> str:
    """A zero-width space breaks @mentions, <!channel>, <at> tags and [links](...), and shows as nothing."""
    return re.sub(r"@|<(?=[^\s=])|\](?=\()", lambda match: match[0] + "\u200b", printable(text))
