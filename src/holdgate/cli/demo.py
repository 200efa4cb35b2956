"""`holdgate demo`."""

import json
import os
import shutil
import subprocess
import sys

from holdgate.cli.project import project_files, write_project
from holdgate.cli.shell import Json, Reply, progress
from holdgate.errors import HoldgateError, InputError


def demo(as_json: Json = False) -> Reply:
    """Run the real Airflow DAG on SQLite: a promotion, a rejection, and a broken column that is stopped."""
    from holdgate.report.terminal import result_view, text
    from holdgate.store.folder import home
    from holdgate.store.records.result import Result

    folder = home() / "demo"
    if (folder / "airflow.log").exists():
        shutil.rmtree(folder)
    elif folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds something other than a past demo. Move it, or set HOLDGATE_HOME.")
    write_project(folder, {"airflow.log": b""})
    write_project(folder, project_files())
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW", "HOLDGATE"))}
    environment |= {
        "AIRFLOW_HOME": str(folder),
        "HOLDGATE_HOME": str(folder / "state"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    }
    with progress("running the DAG three times"), (folder / "airflow.log").open("w") as log:
        command = [sys.executable, "-m", "holdgate.airflow.demo"]
        ended = subprocess.run(command, env=environment, cwd=folder, stdout=log, stderr=log, check=False)
    if ended.returncode or not (folder / "demo.json").exists():
        raise HoldgateError(f"the demo did not go as it should. Airflow's log is {folder / 'airflow.log'}.")

    runs, shown = json.loads((folder / "demo.json").read_bytes()), []
    for number, run in enumerate(runs, 1):
        tasks = ", ".join(f"{task} {state}" for task, state in run["tasks"].items())
        outcome = (
            f"promoted as version {run['champion']}"
            if run["state"] == "success"
            else f"not promoted; the champion is still version {run['champion']}"
        )
        shown += [
            text(f"Run {number}: {run['story']}", "bold underline"),
            "",
            result_view(Result(**run["result"]), metrics=number == 1),
        ]
        shown += [
            f"DAG run {run['state']}: {tasks}",
            f"The model was {outcome}.",
            f"Report: {run['result']['report']}",
            "",
        ]
    return Reply({"runs": runs, "champion": runs[-1]["champion"]}, shown)
