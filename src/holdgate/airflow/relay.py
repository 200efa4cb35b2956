"""One DAG that is always running, to pass on what happens outside a task: changes of champion, and overdue alerts."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from airflow.sdk import DAG, BaseSensorOperator

from holdgate.airflow.assets import emit_changes
from holdgate.airflow.base import new_dag
from holdgate.airflow.notifying import Notifier, targets
from holdgate.config.folder import BrokenFile
from holdgate.config.schema import Alerts

if TYPE_CHECKING:
    from holdgate.notify.alerts import Target

_EVERY = timedelta(seconds=30)


def relay_dag(
    dag_id: str,
    models: Mapping[str, Alerts | None],
    notifiers: Sequence[Notifier] = (),
    default_args: Mapping[str, object] | None = None,
    broken: Sequence[BrokenFile] = (),
) -> DAG:
    """`build_dags` makes one for its folder. Models that only your own DAGs promote need one too.

    :param models: by name, where each one's alerts go; None takes that from its latest run.
    """
    dag = new_dag(
        dag_id,
        "Passes on rollbacks, and alerts that did not arrive. Leave it running",
        default_args or {},
        schedule="@continuous",
        is_paused_upon_creation=False,
        disable_bundle_versioning=True,  # a run lasts long, and must see today's configs
    )
    _RelaySensor(
        task_id="relay",
        models=models,
        notifiers=notifiers,
        broken=broken,
        mode="reschedule",  # it holds no worker between looks
        poke_interval=_EVERY,
        timeout=timedelta(hours=1),
        soft_fail=True,
        retries=2,
        retry_delay=_EVERY,
        retry_exponential_backoff=False,
        priority_weight=1000,
        dag=dag,
    )
    return dag


class _RelaySensor(BaseSensorOperator):
    def __init__(
        self,
        *,
        models: Mapping[str, Alerts | None],
        notifiers: Sequence[Notifier],
        broken: Sequence[BrokenFile],
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._models, self._notifiers, self._broken = models, notifiers, broken

    def poke(self, context: Any) -> bool:
        from holdgate.notify.delivery import announce, announce_once, redeliver
        from holdgate.notify.messages import config_broke, moved
        from holdgate.store.deliveries import names_with_failures
        from holdgate.store.outbox import Outbox

        if emit_changes(self._models, context, singly=True):
            return True  # at once: alerts can wait for the next run, which follows in seconds
        outbox = Outbox()
        for event in outbox.events(self._models, arrived=True):
            if event.kind != "promotion":  # the command may have had no way to reach a connection or a notifier
                announce(moved(event), self._targets(event.name, context))
            outbox.remove(event)
        for name in names_with_failures() & self._models.keys():
            redeliver(name, self._targets(name, context), back_off=True)
        for file in self._broken:
            self.log.error("%s", file.fault)
            announce_once(config_broke(file), self._targets(file.name, context))
        return False

    def _targets(self, name: str, context: Any) -> Mapping[str, "Target"]:
        from holdgate.notify.announce import latest_config

        return targets(self._models.get(name) or latest_config(name).alerts, self._notifiers, context)
