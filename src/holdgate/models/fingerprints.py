"""Hashes that tell whether a run repeats an earlier one."""

import json
from importlib import metadata

from holdgate.config import Config
from holdgate.config.schema import ModelSpec, Source
from holdgate.release import __version__
from holdgate.splitting.identity import data_hash
from holdgate.store.folder import sha256
from holdgate.store.records.run import Fingerprints
from holdgate.tables.dataset import Dataset


def fingerprints(config: Config, dataset: Dataset, made_from: bytes) -> Fingerprints:
    """`made_from` is whatever shapes the model besides the rows and the config: the user's code, or a model file."""
    table = dataset.table
    roles = [config.data.label, config.data.weight, config.split.group, config.split.time, *config.data.key]
    hashed = data_hash(table, [*dataset.features, *map(table.find, filter(None, roles))])
    settings = config.model_dump(mode="json", exclude={"data": set(Source.model_fields)})
    shaping = [settings[key] for key in ("model", "split", "cutoff")]
    recipe = _digest(hashed, sha256(made_from), shaping, config.data.positive)
    libraries = _libraries(config.model)
    return Fingerprints(
        data_hash=hashed, libraries=libraries, recipe=recipe, fingerprint=_digest(recipe, settings, libraries)
    )


def _digest(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode())


def _libraries(spec: ModelSpec) -> dict[str, str]:
    """The versions that a saved model depends on."""
    package = (spec.estimator or "sklearn").partition(".")[0]
    names = ["numpy", "pandas", "scikit-learn", "scipy", "skops"]
    if package != "sklearn" or spec.brings_preprocessing:
        installed = metadata.packages_distributions()
        names += [name for each in (package, "lightgbm", "xgboost") for name in installed.get(each, [])]
    return {"holdgate": __version__} | {name: metadata.version(name) for name in names}
