"""What to tell people, and Apprise to carry it."""

import logging
import os
import re
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from holdgate.config.schema import Alerts
from holdgate.errors import describe, printable

_KEY_METRICS = ("balanced_accuracy", "roc_auc", "roc_auc_macro")


@dataclass(frozen=True)
class Alert:
    name: str
    topic: str  # a target hears each state of a topic once
    state: str
    title: str
    body: str
    level: str


Target = Callable[[Alert], None]


def alert_for(result: Mapping[str, Any], promotions: bool, link: str | None = None) -> Alert | None:
    """The alert that a result calls for, if any."""
    name, verdict, version = result["name"], result["verdict"], result.get("champion_version")
    topic, stays = result.get("run") or uuid.uuid4().hex, f"Version {version} stays the champion." if version else ""
    if result.get("kind") == "monitor":
        if verdict == "inconclusive":
            return None
        topic, stays = "monitor", "Champion figures are this model's own, at its promotion."
        state, headline, level = {
            "rejected": (f"regressed {version}", f"version {version} has regressed in production", "failure"),
            "approved": ("recovered", f"has recovered: its champion, version {version}, meets its rules", "success"),
        }[verdict]
    elif verdict != "approved":
        state, level = verdict, "failure" if verdict == "rejected" else "warning"
        headline = "was rejected" if verdict == "rejected" else "is inconclusive and was not promoted"
    elif result.get("promotion") == "awaiting approval":
        state, headline, level = "awaiting approval", "passed the gate and awaits approval", "info"
    elif result.get("promotion") == "promoted" and (result["warnings"] or promotions):
        state, level, stays = "promoted", "warning" if result["warnings"] else "success", ""
        headline = f"version {result['version']} was promoted" + (" with warnings" if result["warnings"] else "")
    else:
        return None

    lines = [f"Why: {result['reason'][:1500]}.", stays, *(f"Warning: {text}." for text in result["warnings"][:10])]
    for metric in dict.fromkeys([*(rule.get("metric") for rule in result["rules"]), *_KEY_METRICS]):
        if (entry := result["metrics"].get(metric)) and entry["value"] is not None:
            champion = f" (champion {entry['champion']:.3f})" if entry.get("champion") is not None else ""
            lines.append(f"{metric}: {entry['value']:.3f}{champion}")
    report = link or result.get("report")
    body = "\n".join([*map(_inert, filter(None, lines)), *([f"Report: {report}"] if report else [])])
    return Alert(name, topic, state, f"holdgate: {name} {headline}", body, level)


def moved(event: Mapping[str, Any]) -> Alert:
    """A person has moved the champion."""
    name, how = event["name"], "rolled back" if event["kind"] == "rollback" else "promoted by hand"
    lines = [f"By: {event['actor']}", f"Why: {event['reason'] or 'no reason was given'}"]
    lines += [f"It replaces version {event['previous']}."] if event["previous"] else []
    title = f"holdgate: {name} was {how} to version {event['version']}"
    return Alert(name, f"event {event['id']}", event["kind"], title, "\n".join(map(_inert, lines)), "info")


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
