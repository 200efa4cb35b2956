"""What every kind of run does first: take an id, and freeze what it will be judged by."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from holdgate.config import Config, Job
from holdgate.errors import redact
from holdgate.release import __version__
from holdgate.store.registry import Registry
from holdgate.store.run import Run

_SECTIONS = ("data", "model", "monitor", "predictions")
_LOCATIONS = ("path", "file", "trained_on", "spark")


@dataclass(frozen=True)
class Trigger:
    """The DAG run that a run belongs to, if any."""

    dag_id: str | None = None
    dag_run_id: str | None = None


def freeze(run: Run, kind: str, job: Job, trigger: Trigger, facts: Mapping[str, Any]) -> None:
    config = job.model_dump(mode="json", exclude_defaults=True)
    run.folder.write_json("run.json", {"kind": kind, "config": _without_secrets(config), **facts})
    Registry().add_run(run.name, run.id, kind, trigger.dag_id, trigger.dag_run_id)


def libraries(config: Config) -> dict[str, str]:
    """The versions that a saved model depends on."""
    package = (config.model.estimator or "sklearn").partition(".")[0]
    names = ["numpy", "pandas", "scikit-learn", "scipy", "skops"]
    if package != "sklearn" or config.model.brings_preprocessing:
        installed = metadata.packages_distributions()
        names += [name for own in (package, "lightgbm", "xgboost") for name in installed.get(own, [])]
    return {"holdgate": __version__} | {name: metadata.version(name) for name in names}


def _without_secrets(section: dict[str, Any]) -> dict[str, Any]:
    """Locations may hold credentials, and no later step needs them."""
    inner = {key: _without_secrets(value) for key, value in section.items() if key in _SECTIONS and value}
    return section | inner | {key: redact(section[key]) for key in _LOCATIONS if section.get(key)}
