"""The compose file's cluster profile: Celery workers with separate homes, PostgreSQL and S3."""

import json

import pytest
import requests

from tests.services.deployment import BIN, Deployment
from tests.services.processes import SECRET, wait_for

# The first attempt at training says which worker has it, then waits to be killed.
STALLING = """
import os, pathlib, time
from sklearn.linear_model import LogisticRegression

def build(marker):
    if not pathlib.Path(marker).exists():
        pathlib.Path(marker).write_text(os.environ["WORKER"])
        time.sleep(600)
    return LogisticRegression()
"""


@pytest.fixture(scope="module")
def airflow(tmp_path_factory, processes, postgres, redis, s3):
    settings = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AIRFLOW__CELERY__BROKER_URL": redis,
        "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "25",
        # The default auth manager cannot give a user one DAG and not another.
        "AIRFLOW__CORE__AUTH_MANAGER": "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
    }
    airflow = Deployment(tmp_path_factory.mktemp("airflow"), processes, postgres, "cluster", settings)
    options = json.loads(airflow.environment["HOLDGATE_STORE_OPTIONS"])
    options |= {"secret": SECRET, "endpoint_url": s3["AWS_ENDPOINT_URL"]}
    airflow.environment["HOLDGATE_STORE_OPTIONS"] = json.dumps(options)
    airflow.command(*airflow.services["bucket"]["command"])
    dag_file = airflow.folder / "dags/model_gates.py"
    dag_file.write_text(dag_file.read_text().replace('"models")', '"models", default_args={"retry_delay": 1})'))
    (airflow.folder / "include/models/stalling.py").write_text(STALLING)
    model = {"build": "stalling:build", "params": {"marker": str(airflow.folder / "marker")}}
    airflow.project("churn").write(data={"ignore": ["region"]}, model=model)

    airflow.command("airflow", "db", "migrate")
    airflow.command("airflow", "roles", "create", "food")
    for user, role in [("admin", "Admin"), ("cook", "food")]:
        names = ["-u", user, "-f", user, "-l", "account", "-e", f"{user}@example.com"]
        airflow.command("airflow", "users", "create", *names, "-r", role, "-p", airflow.password)
    for name in ("one", "two"):
        own = tmp_path_factory.mktemp(name)
        homes = {
            "WORKER": name,
            "HOME": str(own),
            "AIRFLOW_HOME": str(own / "airflow"),
            "HOLDGATE_HOME": str(own / "holdgate"),
        }
        # No route to Airflow's own database, so that a step which touched it would fail.
        apart = {
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": postgres.new_database(),
            "AIRFLOW__CELERY__RESULT_BACKEND": "db+" + airflow.environment["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"],
        }
        command = [
            BIN / "airflow",
            "celery",
            "worker",
            "--skip-serve-logs",
            "--concurrency",
            1,
            "--celery-hostname",
            name,
        ]
        processes.start(name, command, airflow.environment | homes | apart)
    airflow.start()
    return airflow


@pytest.fixture(scope="module")
def run(airflow):
    run, marker = airflow.trigger("holdgate_churn"), airflow.folder / "marker"
    airflow.processes.kill(wait_for(lambda: marker.exists() and marker.read_text()))
    assert airflow.finish(run) == "success"
    return run


def test_the_dag_finishes_after_a_worker_is_killed(airflow, run, tmp_path_factory):
    assert airflow.tasks(run)["train"]["try_number"] == 2
    assert json.loads(airflow.command("holdgate", "report", "churn", "--json"))["report"].startswith(
        "s3://holdgate/runs/"
    )
    predicted = json.loads(
        airflow.command("holdgate", "predict", "churn", str(airflow.project("churn").table), "--json")
    )
    assert (predicted["version"], predicted["rows"]) == (1, 600)
    assert "1 run" in airflow.command("holdgate", "prune", "--keep", "0")
    assert not list(tmp_path_factory.getbasetemp().glob("*/holdgate/runs")) and not (airflow.folder / "state").exists()
    assert SECRET not in airflow.all_logs()


def test_a_user_without_access_to_the_dag_is_refused(airflow, run):
    airflow.command("airflow", "sync-perm", "--include-dags")
    airflow.command("airflow", "roles", "add-perms", "food", "-a", "can_read", "-r", "DAG:holdgate_food")
    link, cook = (
        airflow.api("GET", f"{run}/taskInstances/validate/links")["extra_links"]["Report"],
        airflow.log_in("cook"),
    )

    def get(path, user):
        return requests.get(airflow.url + path, headers=user, timeout=60)

    assert get(link, airflow.admin).ok and get(link, cook).status_code == 403
    assert get(link.replace("holdgate_churn", "holdgate_food"), cook).status_code == 404
    own_page = get("/holdgate/models", cook)
    assert own_page.ok and "churn" not in own_page.text and "churn" in get("/holdgate/models", airflow.admin).text
