"""Mirror a model's runs, versions and champion to MLflow. The registry stays the authority."""

import os
import tempfile
from pathlib import Path
from typing import Any

from upath import UPath

from holdgate.errors import InputError
from holdgate.store.folder import Folder
from holdgate.store.records.card import Card
from holdgate.store.records.history import RunEntry
from holdgate.store.records.run import RunKind
from holdgate.store.registry import Registry
from holdgate.store.run import REPORT, Run
from holdgate.store.seal import SealedModel
from holdgate.store.version import Version


def sync(name: str) -> None:
    """Add whatever MLflow lacks, so that one call makes up for any outage."""
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        raise InputError("set MLFLOW_TRACKING_URI.")
    # MLflow's own default keeps a task waiting for minutes on a server that is down.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    _refuse_databricks()
    from mlflow import MlflowClient

    client, registry = MlflowClient(), Registry()
    experiment_id = _experiment(client, name)
    finished = _all(client.search_runs, [experiment_id], "attributes.status = 'FINISHED'")
    logged = {run.data.tags.get("holdgate_run"): run.info.run_id for run in finished}
    for entry in registry.runs(judged=True, name=name, kind=RunKind.TRAINING):
        if entry.run not in logged:
            logged[entry.run] = _log_run(client, experiment_id, entry)

    if not (versions := registry.versions(name)):
        return
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name)
    registered = {
        each.tags.get("holdgate_run"): each.version for each in _all(client.search_model_versions, f"name = '{name}'")
    }
    for version in versions.values():
        # `holdgate prune --versions` may have removed its model.
        if version.run not in registered and all(map(version.folder.has, version.folder.load(Card).files)):
            registered[version.run] = _register(client, logged[version.run], version)
    # Aliases have no compare-and-swap, so look again afterwards in case the champion moved meanwhile.
    aliased = None
    while (champion := registry.require_champion(name)) != aliased and champion.run in registered:
        client.set_registered_model_alias(name, "champion", registered[champion.run])
        aliased = champion


def _refuse_databricks() -> None:
    """Its experiments are workspace paths, and Unity Catalog has its own rules for names, searches and models."""
    for uri in (os.environ["MLFLOW_TRACKING_URI"], os.environ.get("MLFLOW_REGISTRY_URI", "")):
        if uri.partition(":")[0].lower() in ("databricks", "databricks-uc", "uc"):
            raise InputError(
                "holdgate cannot mirror to Databricks or Unity Catalog. Point MLFLOW_TRACKING_URI and "
                "MLFLOW_REGISTRY_URI at an open-source MLflow server, or remove mlflow: true and use holdgate export."
            )


def _experiment(client: Any, name: str) -> str:
    """A deleted experiment keeps its name, so it can only be restored."""
    if (experiment := client.get_experiment_by_name(name)) is None:
        return client.create_experiment(name)
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id


def _all(search: Any, *arguments: Any) -> list[Any]:
    found = list(page := search(*arguments))
    while page.token:
        found += (page := search(*arguments, page_token=page.token))
    return found


def _log_run(client: Any, experiment_id: str, entry: RunEntry) -> str:
    from mlflow.entities import Metric

    tags = {"holdgate_run": entry.run, "holdgate_verdict": str(entry.verdict)}
    info = client.create_run(experiment_id, tags=tags, run_name=entry.run).info
    figures = {name: value for name, value in (entry.figures or {}).items() if value is not None}
    client.log_batch(info.run_id, [Metric(name, value, info.start_time, 0) for name, value in figures.items()])
    if (folder := Run(entry.name, entry.run).folder).has(REPORT):
        client.log_text(info.run_id, folder.read(REPORT).decode(), REPORT)
    client.set_terminated(info.run_id)
    return info.run_id


def _register(client: Any, run_id: str, version: Version) -> str:
    import mlflow.pyfunc

    from holdgate.models import bundle

    with tempfile.TemporaryDirectory() as scratch:
        files, model = Path(scratch, "bundle"), Path(scratch, "model")
        bundle.write_bundle(version, files)
        mlflow.pyfunc.save_model(
            str(model),
            loader_module=bundle.__name__,
            data_path=str(files),
            code_paths=[str((files / bundle.PACKAGE).rename(Path(scratch, bundle.PACKAGE)))],
            pip_requirements=(files / bundle.REQUIREMENTS).read_text().split(),
        )
        client.log_artifacts(run_id, str(model), "model")
    source = f"{client.get_run(run_id).info.artifact_uri}/model"
    tags = {"holdgate_run": version.run, "holdgate_version": str(version.version)}
    return client.create_model_version(version.name, source, run_id, tags).version


def _load_pyfunc(path: str) -> Any:
    """MLflow has stored this function's name, and this module's, with the models that came before bundles."""
    from holdgate.models.loading import load_model

    return load_model(SealedModel.read(Folder(UPath(path))))
