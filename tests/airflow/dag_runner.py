"""Parses the DAGs and says what that imported; then runs a DAG for each line of input."""

import json
import os
import sys

answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def main():
    from airflow import plugins_manager
    from airflow.dag_processing.dagbag import DagBag

    bag = DagBag()
    plugins = [plugin["name"] for plugin in plugins_manager.get_plugin_info() if "holdgate" in plugin["name"]]
    dags = {dag_id: dag.description for dag_id, dag in bag.dags.items()}
    errors = bag.import_errors | plugins_manager.get_import_errors()
    approve = bag.dags["holdgate_loud"].get_task("approve")
    waits = [approve.execution_timeout, approve.response_timeout.total_seconds()]
    parsed = {"dags": dags, "errors": errors, "plugins": plugins, "time_for_an_answer": waits}
    answer(parsed | {"modules": list(sys.modules)})
    for line in sys.stdin:
        dag_id, environment, options = json.loads(line)
        os.environ.update(environment)
        answer(summary(bag.dags[dag_id].test(logical_date=None, **options)))


def summary(run):
    from airflow.models.asset import AssetEvent
    from airflow.utils.session import create_session

    tasks = run.get_task_instances()
    with create_session() as session:
        found = session.query(AssetEvent).filter_by(source_run_id=run.run_id).order_by(AssetEvent.timestamp)
        events = [event.extra for event in found]
    return {
        "state": run.state,
        "tasks": {task.task_id: task.state for task in tasks},
        "tries": {task.task_id: task.try_number for task in tasks},
        "xcom": {task.task_id: task.xcom_pull(task.task_id) for task in tasks},
        "asset_events": events,
    }


def answer(document):
    print(json.dumps(document), file=answers, flush=True)


main()
