"""One DAG per config, and a second for a config that monitors."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, Asset, BaseOperator, CronDataIntervalTimetable
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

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
from holdgate.config import ConfigFile, load_config
from holdgate.config.loading import name_of_broken
from holdgate.config.schema import Assets, Source
from holdgate.errors import InputError, describe
from holdgate.workflows.plan import Step, plan

_RUN = "{{ (ti.xcom_pull(task_ids='%s') or {}).get('run') }}"
_PLAIN = {Step.TRAIN: TrainOperator, Step.SCORE: ScoreOperator, Step.EVALUATE: ConfusionMatrixOperator}


def build_dags(
    folder: str | Path, notifiers: Sequence[Notifier] = (), default_args: Mapping[str, Any] | None = None
) -> dict[str, DAG]:
    """The DAGs for every YAML file in the folder, by id. A broken file becomes a DAG that fails with its error.

    :param notifiers: Airflow notifiers to alert. Their templates can use `holdgate.title` and `holdgate.body`.
    :param default_args: for every task, such as retries or queue.
    """
    defaults = {"retries": 2, "retry_delay": timedelta(minutes=1), **(default_args or {})}
    dags: dict[str, DAG] = {}
    for path in sorted(Path(folder).absolute().iterdir()):
        if path.suffix.lower() not in (".yml", ".yaml") or path.name.startswith("."):
            continue
        try:
            built = _model_dags(load_config(path), notifiers, defaults)
            if taken := [dag.dag_id for dag in built if dag.dag_id in dags]:
                raise InputError(f"{path}: another config already makes the DAG {taken[0]}. Change one name.")
        except Exception as error:
            message = describe(error) if isinstance(error, InputError) else f"{path}: {describe(error)}"
            built = [_broken_dag(name_of_broken(path), message, notifiers, dags)]
        dags |= {dag.dag_id: dag for dag in built}
    return dags


def _model_dags(file: ConfigFile, notifiers: Sequence[Notifier], defaults: dict[str, Any]) -> list[DAG]:
    config, given = file.config, defaults.get("on_failure_callback") or []
    callbacks = [
        BrokenPipelineAlert(config.name, config.alerts, notifiers),
        *(given if isinstance(given, list) else [given]),
    ]
    defaults = defaults | {"on_failure_callback": callbacks}

    gate = _dag(f"holdgate_{config.name}", config.schedule, config.data, defaults, "Retrain, gate and promote")
    previous = None
    for step in plan(file):
        task = _task(step, file, previous, notifiers, gate)
        if previous:
            previous.set_downstream(task)
        previous = task
    if not config.monitor:
        return [gate]
    source = config.monitor.data or config.data
    watch = _dag(f"{gate.dag_id}_monitor", config.monitor.schedule, source, defaults, "Watch the champion")
    MonitorOperator(task_id="monitor", config=file.origin, notifiers=notifiers, dag=watch)
    return [gate, watch]


def _task(
    step: Step, file: ConfigFile, previous: BaseOperator | None, notifiers: Sequence[Notifier], dag: DAG
) -> BaseOperator:
    task: Any = {"task_id": str(step), "dag": dag}
    if previous is None:
        if step == Step.SPLIT:
            return SplitOperator(config=file.origin, refuse_conf=True, **task)
        return ConfusionMatrixOperator(config=file.origin, **task)
    # Every step takes the run from the first, so a task marked successful by hand changes nothing downstream.
    task["run"] = _RUN % dag.task_ids[0]
    match step:
        case Step.VALIDATE:
            return ValidateOperator(notifiers=notifiers, **task)
        case Step.APPROVE:
            return _approval(dag, file.config.name)
        case Step.PROMOTE:
            answer = previous.output if previous.task_id == Step.APPROVE else None
            return PromoteOperator(name=file.config.name, approval=answer, notifiers=notifiers, **task)
    return _PLAIN[step](**task)


def _dag(dag_id: str, schedule: Any, source: Source, defaults: dict[str, Any], description: str) -> DAG:
    if isinstance(schedule, Assets):
        schedule = [Asset(name) for name in schedule.assets]
    elif schedule and "data_interval_start" in f"{source.path} {source.query}":
        # Airflow's default timetable gives cron runs an interval of no length.
        schedule = CronDataIntervalTimetable(schedule, "UTC")
    dag = DAG(
        dag_id,
        description=description,
        schedule=schedule,
        start_date=datetime(2025, 1, 1, tzinfo=UTC),
        catchup=False,
        max_active_runs=1,
        default_args=defaults,
        tags=["holdgate"],
        auto_register=False,
    )
    dag.timetable.validate()  # here, so that a bad schedule breaks this DAG and not the whole file
    return dag


def _approval(dag: DAG, name: str) -> BaseOperator:
    from airflow.providers.standard.operators.hitl import ApprovalOperator

    return ApprovalOperator(
        task_id=str(Step.APPROVE),
        subject=f"Promote the new model of {name}?",
        body="It passed the gate. The evidence is in this run's *holdgate report* tab.",
        fail_on_reject=True,  # otherwise a refusal leaves the run green
        retries=0,
        on_failure_callback=[],
        pre_execute=_skip_if_unchanged,
        dag=dag,
    )


def _skip_if_unchanged(context: Any) -> None:
    if (context["ti"].xcom_pull(task_ids=str(Step.VALIDATE)) or {}).get("needs_approval") is False:
        raise AirflowSkipException("nothing has changed, so there is nothing to approve.")


class _ConfigErrorOperator(BaseOperator):
    def __init__(self, *, message: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.message = message

    def execute(self, context: Any) -> None:
        raise AirflowFailException(self.message)


def _broken_dag(name: str, message: str, notifiers: Sequence[Notifier], others: Mapping[str, DAG]) -> DAG:
    """An import error would hide every DAG of the file. This one fails daily instead, so that someone hears."""
    dag_id = f"holdgate_{name}"
    while dag_id in others:
        dag_id += "_broken"
    dag = _dag(dag_id, "@daily", Source(), {}, f"CONFIG ERROR: {message}"[:2000])
    dag.tags.add("config error")
    dag.doc_md = "\n".join(f"    {line}" for line in message.splitlines())
    _ConfigErrorOperator(
        task_id="config_error", message=message, on_failure_callback=BrokenPipelineAlert(name, None, notifiers), dag=dag
    )
    return dag
