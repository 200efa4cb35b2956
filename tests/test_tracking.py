from pathlib import Path

import mlflow
import pytest

import holdgate
from tests.helpers import DUMMY, customers, free_port


@pytest.mark.filterwarnings("ignore")
def test_the_alias_follows_promotions_and_rollbacks_and_catches_up_after_an_outage(project, cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # MLflow puts artifacts under the working folder
    store, rows = f"sqlite:///{tmp_path}/mlflow.db", customers(200, seed=9)

    def served():
        theirs = mlflow.pyfunc.load_model("models:/churn@champion").predict(rows).tolist()
        assert theirs == holdgate.load_champion("churn").predict(rows).tolist()
        return theirs

    monkeypatch.setenv("MLFLOW_TRACKING_URI", store)
    project.run(mlflow=True, cutoff=0.3)
    first = served()
    rejected = project.run(mlflow=True, model=DUMMY)
    assert served() == first

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{free_port()}")
    result = project.run(mlflow=True, cutoff=0.6, waive=["regression"])
    assert result["version"] == 2 and "MLflow is behind" in result["delivery_failures"][0]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store)
    assert cli("sync", "churn").code == 0 and served() != first
    assert cli("rollback", "churn").code == 0 and served() == first

    client = mlflow.MlflowClient()
    runs = {
        run.info.run_name: run for run in client.search_runs([client.get_experiment_by_name("churn").experiment_id])
    }
    assert len(runs) == 3 and len(client.search_model_versions("name = 'churn'")) == 2
    logged = runs[rejected["run"]]
    assert logged.data.metrics["roc_auc"] == 0.5
    assert [artifact.path for artifact in client.list_artifacts(logged.info.run_id)] == ["report.html"]

    client.delete_experiment(logged.info.experiment_id)
    assert project.run(mlflow=True, cutoff=0.5, waive=["regression"])["version"] == 3 and served() != first
    assert len(client.search_runs([logged.info.experiment_id])) == 4

    files = Path(mlflow.artifacts.download_artifacts("models:/churn@champion", dst_path=str(tmp_path / "copy")))
    assert "holdgate" not in (files / "requirements.txt").read_text() and (files / "code/holdgate/release.py").exists()


@pytest.mark.parametrize(
    "uris", [{"TRACKING": "databricks"}, {"TRACKING": "sqlite:///mlflow.db", "REGISTRY": "databricks-uc"}]
)
def test_databricks_is_refused_before_any_request(project, cli, monkeypatch, tmp_path, uris):
    monkeypatch.chdir(tmp_path)
    project.run()
    for kind, uri in uris.items():
        monkeypatch.setenv(f"MLFLOW_{kind}_URI", uri)
    ran = cli("sync", "churn")
    assert ran.code != 0 and "cannot mirror to Databricks or Unity Catalog" in ran.err
