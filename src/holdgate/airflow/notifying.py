"""Alerts from tasks. They are sent from the task itself or its callback, because a task of their own would
succeed after a failed gate and turn the run green."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowFailException

from holdgate.airflow.links import run_url
from holdgate.config.schema import Alerts
from holdgate.notify.alerts import Alert, Target, apprise_targets, broke

Notifier = Callable[[Any], None]


class NotApproved(AirflowFailException):
    """The gate did its job and said no. Its own alert has gone out, and nothing is broken."""


class BrokenPipelineAlert:
    """An `on_failure_callback` that says the pipeline broke. Airflow calls it after the last retry."""

    def __init__(self, name: str, alerts: Alerts | None = None, notifiers: Sequence[Notifier] = ()) -> None:
        self.name, self.alerts, self.notifiers = name, alerts or Alerts(), notifiers

    def __call__(self, context: Any) -> None:
        from holdgate.notify.announce import announce

        error, task = context.get("exception"), context["ti"]
        if not isinstance(error, NotApproved):
            link = run_url(task.dag_id, task.run_id)
            cause = str(error) if isinstance(error, AirflowFailException) else error
            alert = broke(self.name, cause, f"{task.dag_id} {task.run_id}"[:300], link)
            announce(alert, targets(self.alerts, self.notifiers, context))


def targets(settings: Alerts, notifiers: Sequence[Notifier], context: Any) -> dict[str, Target]:
    found: dict[str, Target] = {}
    if not settings.connection:
        found = apprise_targets(settings)
    else:
        try:
            found = apprise_targets(settings, Connection.get(settings.connection).password or "none")
        except Exception as error:
            found = {f"connection {settings.connection}"[:100]: partial(_fail, error)}
    return found | {f"notifier {number}": partial(_notify, each, context) for number, each in enumerate(notifiers, 1)}


def _notify(notifier: Notifier, context: Any, alert: Alert) -> None:
    # A notifier renders its templates in place, so each alert gets a copy.
    copy.copy(notifier)({**context, "holdgate": asdict(alert)})


def _fail(error: Exception, alert: Alert) -> None:
    raise error
