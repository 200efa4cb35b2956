"""The DAGs of a folder of configs."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, Asset, BaseOperator, CronDataIntervalTimetable

from holdgate.airflow.base import StepOperator, XCom, new_dag
from holdgate.airflow.manage import manage_dag
from holdgate.airflow.notifying import BrokenPipelineAlert, Notifier
from holdgate.airflow.operators import (
    ConfusionMatrixOperator,
    MonitorOperator,
    PromoteOperator,
    ScoreOperator,
    SplitOperator,
    TrainOperator,
    ValidateOperator,
)
from holdgate.airflow.relay import relay_dag
from holdgate.config import ConfigFile
from holdgate.config.folder import BrokenFile, read_folder
from holdgate.config.schema import Alerts, Assets, Source
from holdgate.errors import ConfigError
from holdgate.workflows.plan import Step, plan, steps_for

_RUN = "{{ (ti.xcom_pull(task_ids='%s') or {}).get('run') }}"
_PLAIN = {Step.TRAIN: TrainOperator, Step.SCORE: ScoreOperator, Step.EVALUATE: ConfusionMatrixOperator}
_RUNS_AT_ONCE_WITH_APPROVAL = 4  # those that wait for an answer count, until they see that they are superseded


def build_dags(
    folder: str | Path,
    notifiers: Sequence[Notifier] = (),
    default_args: Mapping[str, object] | None = None,
    relay_id: str | None = None,
) -> dict[str, DAG]:
    """The DAGs for every YAML file in the folder, by id. Those of a broken file refuse to start a run.

    :param notifiers: Airflow notifiers to alert. Their templates can use `holdgate.title` and `holdgate.body`.
    :param default_args: for every task, such as retries or queue.
    :param relay_id: the id of the folder's relay DAG. By default it ends in the last two parts of the folder's path.
    """
    factory = _Factory(notifiers, {"retries": 2, "retry_delay": timedelta(minutes=1), **(default_args or {})})
    dags, models, broken = factory.build(Path(folder))
    place = re.sub(r"[^\w-]", "_", "-".join(Path(folder).absolute().parts[-2:]))
    relay = relay_dag(relay_id or f"holdgate-relay-{place}", models, notifiers, factory.defaults, broken)
    return dags | {relay.dag_id: relay}


def check_configs(folder: str | Path) -> None:
    """Raise the folder's faults, for Airflow's dashboard. An import error stops its file's DAGs, so call this in a
    file that has none."""
    if broken := _Factory((), {}).build(Path(folder))[2]:
        raise ConfigError("\n".join(file.fault for file in broken))


@dataclass(frozen=True)
class _Factory:
    notifiers: Sequence[Notifier]
    defaults: Mapping[str, object]

    def build(self, folder: Path) -> tuple[dict[str, DAG], dict[str, Alerts | None], list[BrokenFile]]:
        """The DAGs, where each model's alerts go, and the files that were refused."""
        sound, broken = read_folder(folder)
        dags: dict[str, DAG] = {}
        models: dict[str, Alerts | None] = {}
        # In order of name, so that churn keeps its monitor whatever a config named churn_monitor wants.
        for file in sorted(sound, key=lambda file: file.config.name):
            try:
                built = {dag.dag_id: dag for dag in self._model_dags(file)}
                if taken := built.keys() & dags.keys():
                    raise ConfigError(f"{file.origin}: name: another model has the DAG {min(taken)}. Choose another.")
            except Exception as error:
                broken.append(BrokenFile.of(Path(file.origin), error))
            else:
                dags |= built
                models[file.config.name] = file.config.alerts
        for each in broken:
            models[each.name] = models.get(each.name) or each.alerts
            with suppress(ValueError):  # Airflow refuses even its name; the fault is still shown and sent
                dags = {dag.dag_id: dag for dag in self._broken_dags(each)} | dags
        return dags, models, broken

    def _model_dags(self, file: ConfigFile) -> list[DAG]:
        config, steps = file.config, plan(file)
        dag_id, defaults = f"holdgate_{config.name}", self._alerting(config.name, config.alerts)
        gate = _dag(dag_id, "Retrain, gate and promote", defaults, steps, _schedule(config.schedule, config.data))
        first: Any = {"task_id": str(steps[0]), "config": file.origin, "dag": gate}
        start = SplitOperator(refuse_conf=True, **first) if steps[0] == Step.SPLIT else ConfusionMatrixOperator(**first)
        dags = self._follow(start, steps, config.name, config.alerts)
        if config.monitor:
            schedule = _schedule(config.monitor.schedule, config.monitor.data or config.data)
            dags.append(_dag(f"{dag_id}_monitor", "Watch the champion", defaults, [], schedule))
            MonitorOperator(task_id="monitor", config=file.origin, notifiers=self.notifiers, dag=dags[-1])
        return dags

    def _broken_dags(self, file: BrokenFile) -> list[DAG]:
        """They keep their ids and tasks, because Airflow removes for good the tasks that a run under way has lost."""
        defaults = self._alerting(file.name, file.alerts)

        def refusing(suffix: str, task_id: str, steps: Sequence[Step] = ()) -> BaseOperator:
            dag = _dag(f"holdgate_{file.name}{suffix}", f"CONFIG ERROR: {file.fault}", defaults, steps)
            dag.tags.add("config error")
            dag.doc_md = "\n".join(f"    {line}" for line in file.fault.splitlines())
            return _ConfigErrorOperator(task_id=task_id, message=file.fault, dag=dag)

        if file.is_copy:
            return [refusing("_broken", "config_error").dag]
        steps = steps_for(gates_predictions="predictions" in file.keys, approval=True)
        dags = self._follow(refusing("", str(steps[0]), steps), steps, file.name, file.alerts)
        return [*dags, refusing("_monitor", "monitor").dag] if "monitor" in file.keys else dags

    def _follow(self, start: BaseOperator, steps: Sequence[Step], name: str, alerts: Alerts | None) -> list[DAG]:
        """Add the steps after the first. A model that can be promoted can also be managed."""
        previous, dag = start, start.dag
        for step in steps[1:]:
            # Every step takes the run from the first, so a task marked successful by hand changes nothing downstream.
            task = self._task(step, name, previous, {"task_id": str(step), "dag": dag, "run": _RUN % start.task_id})
            previous.set_downstream(task)
            previous = task
        if Step.PROMOTE not in steps:
            return [dag]
        return [dag, manage_dag(f"{dag.dag_id}_manage", name, alerts, self.notifiers, self.defaults)]

    def _task(self, step: Step, name: str, previous: BaseOperator, task: Any) -> BaseOperator:
        match step:
            case Step.VALIDATE:
                return ValidateOperator(notifiers=self.notifiers, **task)
            case Step.APPROVE:
                from holdgate.airflow.approval import ApproveOperator

                body = "It passed the gate. The evidence is in this run's *holdgate report* tab."
                return ApproveOperator(subject=f"Promote the new model of {name}?", body=body, **task)
            case Step.PROMOTE if previous.task_id == Step.APPROVE:
                # The registry, and not a skipped question, says whether there is anything to promote.
                task |= {"approval": previous.output, "trigger_rule": "none_failed"}
                return PromoteOperator(name=name, notifiers=self.notifiers, **task)
            case Step.PROMOTE:
                return PromoteOperator(name=name, notifiers=self.notifiers, **task)
        return _PLAIN[step](**task)

    def _alerting(self, name: str, alerts: Alerts | None) -> Mapping[str, object]:
        given = self.defaults.get("on_failure_callback") or []
        callbacks = [
            BrokenPipelineAlert(name, alerts, self.notifiers),
            *(given if isinstance(given, list) else [given]),
        ]
        return {**self.defaults, "on_failure_callback": callbacks}


def _dag(
    dag_id: str, description: str, defaults: Mapping[str, object], steps: Sequence[Step], schedule: Any = None
) -> DAG:
    at_once = _RUNS_AT_ONCE_WITH_APPROVAL if Step.APPROVE in steps and schedule != "@continuous" else 1
    dag = new_dag(dag_id, description, defaults, schedule=schedule, max_active_runs=at_once)
    dag.timetable.validate()  # here, so that a bad schedule breaks this DAG and not the whole file
    return dag


def _schedule(schedule: str | Assets | None, source: Source) -> Any:
    if isinstance(schedule, Assets):
        # Defining an Asset here would clash with its producer's. A URI is normalised, as the producer's was.
        return [Asset.ref(uri=Asset(each).uri) if "://" in each else Asset.ref(name=each) for each in schedule.assets]
    if schedule and "data_interval_start" in f"{source.path} {source.query}":
        # Airflow's default timetable gives cron runs an interval of no length.
        return CronDataIntervalTimetable(schedule, "UTC")
    return schedule


class _ConfigErrorOperator(StepOperator):
    def __init__(self, *, message: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.message = message
        self.starts = {"monitor": "monitor", str(Step.EVALUATE): "predictions"}.get(self.task_id, "training")

    def step(self, context: Any) -> XCom:
        raise ConfigError(self.message)
