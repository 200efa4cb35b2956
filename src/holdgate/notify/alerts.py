"""Carry an alert to a service, through Apprise, at a length that the service accepts."""

import logging
import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from holdgate.config.schema import Alerts
from holdgate.store.records.history import Alert

Target = Callable[[Alert], None]
_MARKUP = 0.8  # of a service's limit; the rest is for the escapes and line breaks that Apprise adds


def apprise_targets(settings: Alerts, urls: str | None = None) -> dict[str, Target]:
    """One target per URL, named by position and scheme so that no secret is ever written down."""
    each = (urls or os.environ.get(settings.url_env, "")).split()
    schemes = [match[1] if (match := re.match(r"(\w{1,20})://", url)) else "invalid" for url in each]
    return {f"URL {index + 1} ({schemes[index]})": partial(_send, url) for index, url in enumerate(each)}


def shortened(alert: Alert, room: int, most_lines: int = 0) -> Alert:
    """With a body of at most that many bytes, unless the link alone is longer."""
    lines = alert.lines[: most_lines - bool(alert.link)] if most_lines else alert.lines
    text = _cut("\n".join(lines), room - _size(alert.link))
    return alert.model_copy(update={"lines": text.splitlines()})


def _send(url: str, alert: Alert) -> None:
    import apprise

    logging.getLogger("apprise").disabled = True  # it quotes URLs and replies
    notifier = apprise.Apprise()
    if not notifier.add(url):
        raise ValueError("not an Apprise URL")
    alert, kind = fitted(alert, notifier[0]), apprise.NotifyType(alert.level)
    if not notifier.notify(alert.body, alert.title, kind, body_format=apprise.NotifyFormat.TEXT):
        raise ConnectionError("refused or unreachable")


def fitted(alert: Alert, service: Any) -> Alert:
    """By default Apprise cuts nothing, and a service refuses what is too long."""
    limit = 1024 if service.secure_protocol == "pagerduty" else service.body_maxlen  # older Apprise does not know it
    room, title = int(limit * _MARKUP), alert.title
    if service.title_maxlen > 0:
        title = _cut(title, service.title_maxlen)
    if service.title_maxlen <= 0 or service.overflow_amalgamate_title:  # the title counts towards the body
        title = _cut(title, limit - _size(alert.link) - 2)
        room -= _size(title)
    return shortened(alert.model_copy(update={"title": title}), room, service.body_max_line_count)


def _size(line: str | None) -> int:
    return len(line.encode()) + 1 if line else 0


def _cut(text: str, room: int) -> str:
    if len(text.encode()) <= room:
        return text
    return text.encode()[: room - 3].decode(errors="ignore") + "…" if room > 3 else ""
