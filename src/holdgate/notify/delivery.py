"""Deliver an alert to each target once, and keep trying those that fail."""

import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from holdgate.errors import HoldgateError
from holdgate.notify.alerts import Target
from holdgate.store.deliveries import Deliveries
from holdgate.store.records.history import Alert, Delivery

log = logging.getLogger("holdgate")
_PAUSES = (0, 1, 2)  # seconds before each of the first attempts
_GIVE_UP_AFTER = timedelta(days=14)


def announce(alert: Alert | None, targets: Mapping[str, Target], pauses: Sequence[float] = _PAUSES) -> list[str]:
    """Send to each target that has not heard this yet. Returns what could not be delivered."""
    if alert is None or not targets:
        return []
    past: list[Delivery] = []
    with suppress(HoldgateError, OSError):  # a lost registry is when people most need to hear
        past = Deliveries(alert.name).of_topic(alert.topic)
    heard = {attempt.target: attempt.state for attempt in past if attempt.delivered}
    settled = {attempt.target: attempt.delivered for attempt in past}
    failures = []
    for target, send in targets.items():
        is_news = heard.get(target, "recovered") != alert.state
        # Only the kind of error: its text may quote the target's secret.
        if fault := is_news and _attempt(send, alert, pauses):
            failures.append(f"the alert to {target} was not delivered ({type(fault).__name__})")
            log.error("%s: %s", alert.title, failures[-1])
        if is_news or not settled.get(target, True):  # an alert that never arrived may be overtaken
            with suppress(HoldgateError, OSError):
                Deliveries(alert.name).record(alert, target, delivered=not fault)
    return failures


def announce_once(alert: Alert, targets: Mapping[str, Target]) -> None:
    """For what is noticed again and again. Its failures are left to `redeliver`, which backs off."""
    tried = {attempt.target for attempt in Deliveries(alert.name).of_topic(alert.topic) if attempt.state == alert.state}
    announce(alert, {target: send for target, send in targets.items() if target not in tried})


def redeliver(name: str, targets: Mapping[str, Target], back_off: bool = False) -> None:
    """With `back_off`, the wait before each attempt is a quarter of the time that the target has been failing."""
    now, due = datetime.now(UTC), {}
    with suppress(HoldgateError, OSError):
        for attempts in Deliveries(name).outstanding() if targets else ():
            first, last = (datetime.fromisoformat(attempts[index].at) for index in (0, -1))
            if now - first < _GIVE_UP_AFTER and not (back_off and now - last < (last - first) / 4):
                due[attempts[-1].topic] = attempts[-1].alert
    for alert in due.values():
        announce(alert, targets, pauses=[0])


def _attempt(send: Target, alert: Alert, pauses: Sequence[float]) -> Exception | None:
    fault = None
    for pause in pauses:
        time.sleep(pause)
        try:
            send(alert)
        except ValueError as error:  # a malformed target stays so
            return error
        except Exception as error:
            fault = error
        else:
            return None
    return fault
