"""The inside of `holdgate demo`, which runs this in a scratch project with an Airflow home of its own."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from holdgate.store.history import find_run
from holdgate.store.records.result import Result
from holdgate.store.registry import Registry

NAME, BROKEN = "breast_cancer", "worst_area"
BAD_MODEL = "\nmodel:\n  estimator: sklearn.linear_model.LogisticRegression\n  params: {C: 0.0003}\n"


def main() -> None:
    subprocess.run([sys.executable, "-m", "airflow", "db", "migrate"], check=True)
    from airflow.dag_processing.dagbag import DagBag

    dag, config = DagBag().dags[f"holdgate_{NAME}"], Path("include/models", f"{NAME}.yml")
    runs = [_run(dag, "the default model on the Wisconsin breast cancer table")]
    sound = config.read_text("utf-8")
    config.write_text(sound + BAD_MODEL, "utf-8")
    runs.append(_run(dag, "a retrain with far too much regularisation"))
    config.write_text(sound, "utf-8")
    _change_unit(Path("include/data", f"{NAME}.csv"))
    runs.append(_run(dag, f"the default model again, but the export now has {BROKEN} in another unit"))
    outcomes = [(run["state"], run["result"]["verdict"], run["champion"]) for run in runs]
    if outcomes != [("success", "approved", 1), ("failed", "rejected", 1), ("failed", "inconclusive", 1)]:
        sys.exit(f"expected a promotion, a rejection and a hold, but got {outcomes}")
    Path("demo.json").write_text(json.dumps(runs), "utf-8")


def _change_unit(path: Path) -> None:
    table = pd.read_csv(path)
    table[BROKEN] *= 100
    table.to_csv(path, index=False)


def _run(dag: Any, story: str) -> dict[str, Any]:
    dag_run = dag.test(logical_date=None)
    states = {task.task_id: str(task.state) for task in dag_run.get_task_instances()}
    return {
        "story": story,
        "state": str(dag_run.state),
        "tasks": {task: states[task] for task in dag.task_ids},
        "champion": Registry().models()[NAME],
        "result": find_run(NAME).folder.load(Result).to_dict(),
    }


if __name__ == "__main__":
    main()
