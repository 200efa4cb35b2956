"""The compose file's Airflow, with its own settings, run as plain processes."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import requests

from tests.helpers import Project, free_port
from tests.services.processes import program, wait_for

BIN = Path(sys.executable).parent


def compose_config(folder, profile=""):
    command = [program("docker-compose"), *(["--profile", profile] if profile else []), "config", "--format", "json"]
    return json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)


class Deployment:
    def __init__(self, folder, processes, postgres, profile="", settings=None):
        subprocess.run([BIN / "holdgate", "init", folder], check=True, stdout=subprocess.DEVNULL)
        self.folder, self.processes, port = folder, processes, free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.services = compose_config(folder, profile)["services"]
        composed = self.services["cluster-api-server" if profile else "api-server"]["environment"]
        (folder / "passwords.json").write_text(composed["PASSWORDS"])
        self.password = json.loads(composed["PASSWORDS"])["admin"]
        self.environment = {**os.environ, **composed, **(settings or {})} | {
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "AIRFLOW_HOME": str(folder),
            "HOLDGATE_HOME": str(folder / "state"),
            "HOLDGATE_REGISTRY_URL": postgres.new_database(),
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": postgres.new_database(),
            "AIRFLOW__API__HOST": "127.0.0.1",
            "AIRFLOW__API__PORT": str(port),
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__CORE__DAGS_FOLDER": str(folder / "dags"),
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(folder / "passwords.json"),
            "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(folder / "logs"),
            "AIRFLOW__DAG_PROCESSOR__PARSING_PROCESSES": "1",
        }

    def project(self, name):
        return Project(self.folder / "include" / "models", name)

    def command(self, program, *arguments, **environment):
        command = [BIN / program, *arguments]
        ran = subprocess.run(command, env=self.environment | environment, capture_output=True, text=True, check=False)
        assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr[-2000:]
        return ran.stdout

    def start(self):
        self.processes.start("api-server", [BIN / "airflow", "api-server"], self.environment)
        self.processes.start("dag-processor", [BIN / "airflow", "dag-processor"], self.environment)
        self.start_scheduler()
        if version("apache-airflow").startswith("3.2."):  # approvals wait there
            self.processes.start("triggerer", [BIN / "airflow", "triggerer", "--skip-serve-logs"], self.environment)
        self.admin = self.log_in("admin")
        wait_for(lambda: self.api("GET", "dags")["total_entries"])

    def start_scheduler(self):
        self.processes.start("scheduler", [BIN / "airflow", "scheduler", "--skip-serve-logs"], self.environment)

    def log_in(self, user):
        def token():
            try:
                return requests.post(
                    f"{self.url}/auth/token", json={"username": user, "password": self.password}, timeout=60
                )
            except requests.ConnectionError:
                return None

        return {"Authorization": f"Bearer {wait_for(token).json()['access_token']}"}

    def api(self, method, path, **body):
        reply = requests.request(method, f"{self.url}/api/v2/{path}", json=body or None, headers=self.admin, timeout=60)
        assert reply.ok, reply.text
        return reply.json()

    def trigger(self, dag_id, **conf):
        """Returns the path of the new DAG run."""
        self.api("PATCH", f"dags/{dag_id}", is_paused=False)
        run_id = self.api("POST", f"dags/{dag_id}/dagRuns", logical_date=None, conf=conf)["dag_run_id"]
        return f"dags/{dag_id}/dagRuns/{quote(run_id)}"

    def finish(self, run):
        return wait_for(lambda: {self.api("GET", run)["state"]} & {"success", "failed"}, 400).pop()

    def history(self, name):
        return json.loads(self.command("holdgate", "history", name, "--json"))

    def tasks(self, run):
        return {task["task_id"]: task for task in self.api("GET", f"{run}/taskInstances")["task_instances"]}

    def all_logs(self):
        paths = [*self.processes.logs.glob("*.log"), *(self.folder / "logs").rglob("*.log")]
        return "".join(path.read_text(errors="replace") for path in paths)
