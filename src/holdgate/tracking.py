"""Mirror a model's runs, versions and champion to MLflow. The registry stays the authority."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from upath import UPath

from holdgate.errors import InputError
from holdgate.store.folder import Folder, sha256
from holdgate.store.registry import Registry
from holdgate.store.run import REPORT, Run
from holdgate.store.version import CARD, Version, copy_sealed, read_sealed


def sync(name: str) -> None:
    """Add whatever MLflow lacks, so that one call makes up for any outage."""
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        raise InputError("set MLFLOW_TRACKING_URI.")
    # MLflow's own default keeps a task waiting for minutes on a server that is down.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    from mlflow import MlflowClient

    client, registry = MlflowClient(), Registry()
    experiment = client.get_experiment_by_name(name)
    experiment_id = experiment.experiment_id if experiment else client.create_experiment(name)
    finished = _all(client.search_runs, [experiment_id], "attributes.status = 'FINISHED'")
    logged = {run.data.tags.get("holdgate_run"): run.info.run_id for run in finished}
    for row in registry.runs(judged=True, name=name, kind="training"):
        if row["run"] not in logged:
            logged[row["run"]] = _log_run(client, experiment_id, row)

    if not (versions := registry.versions(name)):
        return
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name)
    registered = {
        own.tags.get("holdgate_run"): own.version for own in _all(client.search_model_versions, f"name = '{name}'")
    }
    for version in versions.values():
        if version.run not in registered:
            registered[version.run] = _register(client, logged[version.run], version)
    # Aliases have no compare-and-swap, so look again afterwards in case the champion moved meanwhile.
    aliased = None
    while (champion := registry.require_champion(name)) != aliased and champion.run in registered:
        client.set_registered_model_alias(name, "champion", registered[champion.run])
        aliased = champion


def _all(search: Any, *arguments: Any) -> list[Any]:
    found = list(page := search(*arguments))
    while page.token:
        found += (page := search(*arguments, page_token=page.token))
    return found


def _log_run(client: Any, experiment_id: str, row: dict[str, Any]) -> str:
    from mlflow.entities import Metric

    tags = {"holdgate_run": row["run"], "holdgate_verdict": row["verdict"]}
    info = client.create_run(experiment_id, tags=tags, run_name=row["run"]).info
    figures = {name: value for name, value in row["figures"].items() if value is not None}
    client.log_batch(info.run_id, [Metric(name, value, info.start_time, 0) for name, value in figures.items()])
    if (folder := Run(row["name"], row["run"]).folder).has(REPORT):
        client.log_text(info.run_id, folder.read(REPORT).decode(), REPORT)
    client.set_terminated(info.run_id)
    return info.run_id


def _register(client: Any, run_id: str, version: Version) -> str:
    import mlflow.pyfunc

    with tempfile.TemporaryDirectory() as scratch:
        files, model = Path(scratch, "holdgate"), Path(scratch, "model")
        copy_sealed(version.folder, Folder(UPath(files)), version.seal)
        pins = [f"{name}=={number}" for name, number in json.loads((files / CARD).read_bytes())["libraries"].items()]
        mlflow.pyfunc.save_model(str(model), loader_module=__name__, data_path=str(files), pip_requirements=pins)
        client.log_artifacts(run_id, str(model), "model")
    source = f"{client.get_run(run_id).info.artifact_uri}/model"
    tags = {"holdgate_run": version.run, "holdgate_version": str(version.version)}
    return client.create_model_version(version.name, source, run_id, tags).version


def _load_pyfunc(path: str) -> Any:
    """MLflow calls this by name to load a registered model."""
    from holdgate.training.model import Card
    from holdgate.training.saving import load_model

    folder = Folder(UPath(path))
    content, _, card = read_sealed(folder, sha256(folder.read(CARD)))
    return load_model(content, Card(**card))
