"""Real DAG runs on SQLite. Airflow reads its settings on import, so it gets a process of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from holdgate.cli.project import project_files, write_project
from tests.helpers import DUMMY, EXAMPLES, Project, customers

OWN_DAGS = f"""
from datetime import timedelta
from airflow.sdk import DAG, BaseNotifier
from holdgate.airflow import *

class Notes(BaseNotifier):
    template_fields = ("text",)
    def __init__(self, text):
        super().__init__()
        self.text = text
    def notify(self, context):
        with open("notes.txt", "a") as file:
            print(self.text, file=file)

limited = {{"execution_timeout": timedelta(hours=1)}}
globals().update(build_dags("notified", default_args=limited, notifiers=[Notes("{{{{ holdgate.title }}}}")]))

with DAG("worked_example"):
    measured = ConfusionMatrixOperator(
        task_id="evaluate", predictions={str(EXAMPLES / "worked_example.csv")!r}, label="label",
        prediction="prediction", positive="mistura", rules=[{{"metric": "precision", "min": 0.9}}],
    )
    ValidateOperator(task_id="validate", run=measured.output, retries=3)

with DAG("by_hand"):
    step = SplitOperator(task_id="split", config="../{{{{ 'hand' }}}}.yml")
    for kind in (TrainOperator, ScoreOperator, ConfusionMatrixOperator, ValidateOperator, PromoteOperator):
        step = kind(task_id=kind.__name__, run=step.output)
"""


class Airflow:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "airflow.log"
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW", "HOLDGATE"))
        } | {
            "AIRFLOW_HOME": str(folder),
            "HOLDGATE_HOME": str(folder / "state"),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        }

    def start(self):
        options = {"cwd": self.folder, "env": self.environment, "text": True, "stderr": self.log.open("w")}
        subprocess.run(
            [sys.executable, "-m", "airflow", "db", "migrate"], check=True, stdout=subprocess.DEVNULL, **options
        )
        script = Path(__file__).with_name("dag_runner.py")
        self.process = subprocess.Popen(
            [sys.executable, "-P", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        )
        self.parsed = self._answer()

    def run(self, dag_id, environment=None, **options):
        print(json.dumps([dag_id, environment or {}, options]), file=self.process.stdin, flush=True)
        return self._answer()

    def _answer(self):
        line = self.process.stdout.readline()
        assert line, self.log.read_text()[-5000:]
        return json.loads(line)

    def project(self, name, folder="include/models"):
        (self.folder / folder).mkdir(exist_ok=True)
        return Project(self.folder / folder, name)


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    airflow = Airflow(tmp_path_factory.mktemp("airflow"))
    write_project(airflow.folder, project_files() | {"dags/own.py": OWN_DAGS.encode()})
    airflow.project("churn").write(monitor={"schedule": {"assets": ["labels"]}})
    airflow.project("bad").write(model=DUMMY)
    airflow.project("signed").write(approval=True)
    airflow.project("typo").write(rules=[{"metric": "recal", "min": 0.5}], monitor={})
    airflow.project("cron").write(schedule="every tuesday")
    airflow.project("strict").write(model=DUMMY)
    airflow.project("strict-test").write(name="strict")
    airflow.project("churn copy").write(name="churn", rules=[])
    airflow.project("churn_monitor").write()
    airflow.project("credit").write()
    airflow.project("remote").write(data={"path": None, "query": "select 1", "connection": "warehouse"})
    airflow.project("loud", "notified").write(model=DUMMY, alerts={"connection": "chat"}, approval=True)
    airflow.project("hand", ".").write()
    airflow.start()
    yield airflow
    airflow.process.communicate(timeout=60)


def test_parsing_dags_and_loading_the_plugin_import_nothing_heavy(airflow):
    assert airflow.parsed["plugins"] == ["holdgate"]
    assert not {"pandas", "sklearn", "great_expectations", "scipy", "matplotlib"} & set(airflow.parsed["modules"])


def test_a_broken_config_shows_its_error_and_hides_no_other_dag(airflow):
    dags = airflow.parsed["dags"]
    assert {"holdgate_breast_cancer", "holdgate_digits", "holdgate_food", "holdgate_churn_monitor"} <= dags.keys()
    assert "Did you mean 'recall'" in dags["holdgate_typo"] and "CONFIG ERROR" in dags["holdgate_cron"]
    assert "ERROR" not in dags["holdgate_churn"] + dags["holdgate_churn_monitor"]
    assert "CONFIG ERROR" in dags["holdgate_churn_broken"] and "holdgate_typo_monitor" in dags
    [(file, error)] = airflow.parsed["errors"].items()
    assert file.endswith("model_config_errors.py") and "Did you mean 'recall'" in error and "churn_monitor.yml" in error
    run = airflow.run("holdgate_typo")
    assert run["state"] == "failed" and {"split", "approve", "promote"} <= run["tasks"].keys()


def test_configs_that_share_a_name_promote_nothing(airflow):
    assert "another config has this name" in airflow.parsed["dags"]["holdgate_strict"]
    run = airflow.run("holdgate_strict")
    assert (run["tasks"]["split"], run["asset_events"]) == ("failed", [])


def test_an_answer_is_not_limited_by_execution_timeout(airflow):
    assert airflow.parsed["time_for_an_answer"] == [None, 300]


def test_the_relay_passes_on_what_commands_did_in_order(airflow, cli, monkeypatch):
    monkeypatch.setenv("HOLDGATE_HOME", airflow.environment["HOLDGATE_HOME"])
    assert [event["version"] for event in airflow.run("holdgate_credit")["asset_events"]] == [1]
    airflow.project("credit").run(customers(700))
    cli("rollback", "credit")
    for change in [("promotion", 2), ("rollback", 1)]:
        [event] = airflow.run("holdgate-relay-include-models")["asset_events"]
        assert (event["kind"], event["version"]) == change


def test_a_promotion_emits_one_asset_event_and_an_unchanged_run_succeeds_with_none(airflow):
    run = airflow.run("holdgate_churn")
    assert run["tasks"] == dict.fromkeys(["split", "train", "score", "evaluate", "validate", "promote"], "success")
    assert [event["version"] for event in run["asset_events"]] == [1] and len(json.dumps(run["xcom"])) < 10_000
    assert "true \\ predicted" in airflow.log.read_text()
    again = airflow.run("holdgate_churn")
    assert (again["state"], again["tasks"]["promote"], again["asset_events"]) == ("success", "skipped", [])

    assert airflow.run("holdgate_churn_monitor")["tasks"] == {"monitor": "skipped"}
    customers(first=1000).assign(usage=0, calls=0).to_csv(airflow.project("churn").table, index=False)
    assert airflow.run("holdgate_churn_monitor")["state"] == "failed"


def test_a_rejection_fails_the_run_without_retries_and_names_the_rule(airflow):
    run = airflow.run("holdgate_bad")
    assert (run["state"], run["tasks"]["validate"], run["tries"]["validate"]) == ("failed", "failed", 1)
    assert (
        "balanced accuracy is 0.5" in run["xcom"]["validate"]["reason"] and run["tasks"]["promote"] == "upstream_failed"
    )


@pytest.mark.parametrize(("dag_id", "task"), [("holdgate_bad", "validate"), ("holdgate_signed", "approve")])
def test_marking_a_task_successful_by_hand_promotes_nothing(airflow, dag_id, task):
    run = airflow.run(dag_id, mark_success_pattern=task)
    assert (run["tasks"][task], run["tasks"]["promote"], run["asset_events"]) == ("success", "failed", [])


def test_a_connection_whose_provider_is_missing_fails_at_once_and_says_so(airflow):
    run = airflow.run("holdgate_remote", {"AIRFLOW_CONN_WAREHOUSE": json.dumps({"conn_type": "snowflake"})})
    assert (run["tasks"]["split"], run["tries"]["split"]) == ("failed", 1)
    assert "'snowflake', and Airflow has no provider for that" in airflow.log.read_text()


def test_a_conf_is_refused_rather_than_ignored(airflow):
    assert airflow.run("holdgate_bad", run_conf={"hodlout": 0.5})["tasks"]["split"] == "failed"


def test_alerts_go_to_the_connection_and_to_notifiers_and_leave_the_run_failed(airflow, webhook):
    connection = {"AIRFLOW_CONN_CHAT": json.dumps({"conn_type": "generic", "password": webhook.url})}
    assert airflow.run("holdgate_loud", connection)["state"] == "failed"
    airflow.project("loud", "notified").table.unlink()
    assert airflow.run("holdgate_loud", connection)["tasks"]["split"] == "failed"
    titles = ["holdgate: loud was rejected", "holdgate: the pipeline of loud broke"]
    assert (
        [message["title"] for message in webhook.messages]
        == titles
        == (airflow.folder / "notes.txt").read_text().splitlines()
    )
    assert re.search(r"/dags/holdgate_loud/runs/\S+/plugin/holdgate-report$", webhook.messages[0]["message"])
    assert "no such file" in webhook.messages[1]["message"] and "s3cret" not in airflow.log.read_text()


def test_the_worked_example_through_the_operator(airflow):
    run = airflow.run("worked_example")
    measured = run["xcom"]["evaluate"]
    assert measured["confusion_matrix"] == [[16, 0], [5, 54]]
    assert [measured["metrics"][name]["value"] for name in ("accuracy", "precision", "recall", "f1")] == [
        70 / 75,
        16 / 21,
        1,
        32 / 37,
    ]
    assert (
        run["state"] == "failed"
        and run["tries"]["validate"] == 1
        and "precision is 0.762" in run["xcom"]["validate"]["reason"]
    )


def test_the_operators_work_in_a_users_own_dag(airflow):
    for version in (1, 2):  # with no relay
        airflow.project("hand", ".").write(customers(500 + 100 * version))
        run = airflow.run("by_hand")
        assert (
            [event["version"] for event in run["asset_events"]]
            == [run["xcom"]["PromoteOperator"]["version"]]
            == [version]
        )
