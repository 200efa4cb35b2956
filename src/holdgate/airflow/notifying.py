"""Alerts from tasks. They are sent from the task itself or its callback, because a task of their own would
succeed after a failed gate and turn the run green."""

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowFailException

from holdgate.airflow.links import run_url
from holdgate.config.schema import Alerts
from holdgate.errors import HoldgateError

if TYPE_CHECKING:
    from holdgate.notify.alerts import Target
    from holdgate.store.records.history import Alert, Trigger

_NOTIFIER_ROOM = 2900  # a block of Slack's takes 3,000 characters
Notifier = Callable[[Any], None]


class NotApproved(AirflowFailException):
    """The gate did its job and said no. Its own alert has gone out, and nothing is broken."""


class BrokenPipelineAlert:
    """An `on_failure_callback` that records and says that the pipeline broke. Airflow calls it after the last retry."""

    def __init__(self, name: str, alerts: Alerts | None = None, notifiers: Sequence[Notifier] = ()) -> None:
        self.name, self.alerts, self.notifiers = name, alerts or Alerts(), notifiers

    def __call__(self, context: Any) -> None:
        from holdgate.notify.delivery import announce
        from holdgate.notify.messages import broke

        error, task = context.get("exception"), context["ti"]
        if isinstance(error, NotApproved):
            return
        if isinstance(error, AirflowFailException):
            error = error.__context__ or str(error)
        with suppress(HoldgateError, OSError):
            self._record(error, context)
        alert = broke(self.name, error, f"{task.dag_id} {task.run_id}"[:300], run_url(task.dag_id, task.run_id))
        announce(alert, targets(self.alerts, self.notifiers, context))

    def _record(self, error: BaseException | str | None, context: Any) -> None:
        from holdgate.store.records.result import RunState
        from holdgate.store.records.run import RunKind
        from holdgate.store.registry import Registry
        from holdgate.store.run import Run
        from holdgate.workflows.breaks import record_break, record_false_start

        trigger, starts = trigger_of(context), getattr(context.get("task"), "starts", None)
        entries = Registry().runs(1, name=self.name, **trigger.fields())
        if entries and (entries[0].state == RunState.RUNNING or (entries[0].kind == RunKind.TRAINING and not starts)):
            record_break(Run(self.name, entries[0].run), error)
        elif starts:
            record_false_start(self.name, RunKind(starts), error, trigger)


def trigger_of(context: Any) -> "Trigger":
    from holdgate.store.records.history import Trigger

    return Trigger(dag_id=context["ti"].dag_id, dag_run_id=context["ti"].run_id)


def targets(settings: Alerts, notifiers: Sequence[Notifier], context: Any) -> dict[str, "Target"]:
    from holdgate.notify.alerts import apprise_targets

    found = {} if settings.connection else apprise_targets(settings)
    if settings.connection:
        # Looking it up is a delivery of its own, so that a failure is retried until the URLs are known.
        lookup = f"connection {settings.connection}"[:100]
        try:
            found = apprise_targets(settings, Connection.get(settings.connection).password or "none")
            found[lookup] = lambda alert: None
        except Exception as error:
            found = {lookup: partial(_fail, error)}
    return found | {f"notifier {number}": partial(_notify, each, context) for number, each in enumerate(notifiers, 1)}


def _notify(notifier: Notifier, context: Any, alert: "Alert") -> None:
    from holdgate.notify.alerts import shortened

    fields = alert.model_dump(exclude={"lines", "link"}) | {"body": shortened(alert, _NOTIFIER_ROOM).body}
    # A notifier renders its templates in place, so each alert gets a copy.
    copy.copy(notifier)({**context, "holdgate": fields})


def _fail(error: Exception, alert: "Alert") -> None:
    raise error
