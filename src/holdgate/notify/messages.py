"""What to tell people."""

import hashlib
import re
import uuid
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from holdgate.config.folder import BrokenFile
from holdgate.config.schedules import PRESETS
from holdgate.errors import printable
from holdgate.metrics.catalogue import HEADLINES
from holdgate.notify.masking import cause_of, masked_findings
from holdgate.store.records.history import Alert, Event
from holdgate.store.records.result import Result, RunState, Verdict
from holdgate.store.records.run import RunKind

_PRESET = "|".join(f"{preset}'" for preset in PRESETS)  # suggested as a fix, so it must survive being copied


class _News(NamedTuple):
    state: str
    headline: str
    level: str


def alert_for(result: Result, promotions: bool, link: str | None = None, names: Collection[str] = ()) -> Alert | None:
    """The alert that a result calls for, if any. It quotes nothing but `names`."""
    monitored = result.kind == RunKind.MONITOR
    if not (news := _monitoring_news(result) if monitored else _gate_news(result, promotions)):
        return None
    reason, *warnings = masked_findings([result.reason, *(result.new_warnings or result.warnings)[:10]], result, names)
    lines = [f"Why: {reason[:1500]}."]
    if monitored:
        lines.append("Champion figures are this model's own, at its promotion.")
    elif result.champion_version and result.promotion != RunState.PROMOTED:
        lines.append(f"Version {result.champion_version} stays the champion.")
    lines += [*(f"Warning: {text}." for text in warnings), *_key_figures(result)]
    lines += [f"Run: {result.run}"] if result.run else []
    report = link or result.report
    topic = "monitor" if monitored else result.run or uuid.uuid4().hex
    news = news._replace(headline=f"{result.name} {news.headline}")
    return _alert(result.name, topic, news, lines, report and f"Report: {report}")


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
    news = _News(event.kind, f"{event.name} was {how} to version {event.version}", "warning")
    return _alert(event.name, f"event {event.id}", news, lines)


def broke(name: str, error: BaseException | str | None, topic: str | None = None, link: str | None = None) -> Alert:
    lines = [f"Why: {cause_of(error)}", "Nothing was promoted. The log has the error in full."]
    news = _News("broke", f"the pipeline of {name} broke", "failure")
    return _alert(name, topic or uuid.uuid4().hex, news, lines, link and f"Run: {link}")


def config_broke(file: BrokenFile) -> Alert:
    """Each fault is news once a day."""
    fault = file.fault.replace(str(file.path), file.path.name)  # its folder may change with every deployment
    state = f"broken {datetime.now(UTC):%F} {hashlib.sha256(fault.encode()).hexdigest()[:8]}"
    news = _News(state, f"the config {file.path.name} is broken", "failure")
    lines = [*fault.splitlines(), "No run starts from this file until it is mended."]
    return _alert(file.name, f"config {file.path.name}"[:300], news, lines)


def _alert(name: str, topic: str, news: _News, lines: Iterable[str], link: str | None = None) -> Alert:
    title, inert = f"holdgate: {_inert(news.headline)}", list(map(_inert, lines))
    return Alert(name=name, topic=topic, state=news.state, title=title, lines=inert, link=link, level=news.level)


def _inert(text: str) -> str:
    """A zero-width space breaks @mentions, <!channel>, <at> tags and [links](...), and shows as nothing."""
    return re.sub(rf"(?!{_PRESET})@|<(?=[^\s=])|\](?=\()", lambda match: match[0] + "\u200b", printable(text))
