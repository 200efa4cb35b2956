"""A DAG whose trigger form rolls a model back, or accepts a held run, in the name of whoever fills it in."""

from collections.abc import Mapping, Sequence
from typing import Any

from airflow.sdk import DAG, Param

from holdgate.airflow.assets import emit_changes
from holdgate.airflow.base import StepOperator, XCom, new_dag
from holdgate.airflow.notifying import Notifier, targets, trigger_of
from holdgate.config.schema import Alerts
from holdgate.errors import InputError, listing

_ROLL_BACK, _ACCEPT = "roll back", "accept a run"


def manage_dag(
    dag_id: str, name: str, alerts: Alerts | None, notifiers: Sequence[Notifier], default_args: Mapping[str, object]
) -> DAG:
    params = {
        "action": Param(_ROLL_BACK, enum=[_ROLL_BACK, _ACCEPT]),
        "reason": Param(type="string", minLength=1, description="Why. It is recorded and sent with your name."),
        "version": Param(
            None, type=["null", "integer"], description="To roll back to. By default the one before the champion."
        ),
        "run": Param(None, type=["null", "string"], description="To accept: its id, from the report or the alert."),
    }
    description = "Roll back, or accept a held run"
    dag = new_dag(dag_id, description, default_args, params=params, is_paused_upon_creation=False)
    _ManageOperator(task_id="change_champion", name=name, alerts=alerts, notifiers=notifiers, dag=dag)
    return dag


class _ManageOperator(StepOperator):
    def __init__(self, *, name: str, alerts: Alerts | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._name, self._alerts = name, alerts

    def step(self, context: Any) -> XCom:
        from holdgate.notify.announce import announce_move, latest_config
        from holdgate.store.registry import Registry

        registry, request, failures = Registry(), trigger_of(context).key, []
        # A retry or a cleared task must not roll back a second time.
        if not any(event.request == request for event in registry.events(self._name)):
            self._change(context)
        for event in registry.events(self._name):
            if event.request == request:
                config = latest_config(self._name)
                failures = announce_move(event, config, targets(self._alerts or config.alerts, self.notifiers, context))
        champion = registry.models()[self._name]
        self.log.info("Version %s is the champion of %s.", champion, self._name)
        emit_changes([self._name], context)
        return {"champion": champion, "delivery_failures": failures}

    def _change(self, context: Any) -> None:
        from holdgate.store.records.history import Decider
        from holdgate.workflows.accept import accept
        from holdgate.workflows.rollback import roll_back

        dag_run, form = context["dag_run"], context["params"]
        if unknown := (dag_run.conf or {}).keys() - self.dag.params.keys():
            raise InputError(f"{listing(unknown)} would be ignored. The keys are {listing(self.dag.params)}.")
        if not (dag_run.triggering_user_name and form["reason"].strip()):
            raise InputError("this needs a person and a reason. Trigger it from Airflow's UI, API or command line.")
        decider = Decider(actor=dag_run.triggering_user_name, reason=form["reason"], request=trigger_of(context).key)
        if form["action"] == _ROLL_BACK and not form["run"]:
            roll_back(self._name, form["version"], decider)
        elif form["action"] == _ACCEPT and form["run"] and form["version"] is None:
            accept(self._name, form["run"].strip(), decider)
        else:
            raise InputError(f"{_ACCEPT!r} takes a run and no version; {_ROLL_BACK!r} takes no run.")
