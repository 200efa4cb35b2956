"""Hashes that tell whether a run repeats an earlier one."""

import json
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from holdgate.config import Config
from holdgate.config.schema import Source
from holdgate.data.dataset import Dataset
from holdgate.data.identity import data_hash
from holdgate.data.sources import Setting, filesystem
from holdgate.errors import InputError, redact
from holdgate.steps.start import libraries
from holdgate.store.folder import sha256
from holdgate.store.run import Run


def fingerprint(run: Run, config: Config, setting: Setting, dataset: Dataset) -> dict[str, Any]:
    """`recipe` covers what shapes the model; `fingerprint` adds the rest of the config and the libraries."""
    table, code = dataset.table, b""
    if config.model.file:
        location = setting.locate(config.model.file)
        files, path = filesystem(location)
        try:
            code = files.cat_file(path)
        except (FileNotFoundError, IsADirectoryError):
            raise InputError(f"model.file: there is no file {redact(location)}.") from None
        run.folder.write("model.source", code)
    elif config.model.build:
        module = PathFinder.find_spec(config.model.build.partition(":")[0], [str(setting.folder)])
        code = Path(module.origin).read_bytes() if module and module.origin else b""

    def digest(*parts: Any) -> str:
        return sha256(json.dumps(parts, sort_keys=True).encode())

    roles = [config.data.label, config.data.weight, config.split.group, config.split.time, *config.data.key]
    hashed = data_hash(table, [*dataset.features, *map(table.find, filter(None, roles))])
    settings = config.model_dump(mode="json", exclude={"data": set(Source.model_fields)})
    shaping = [settings[key] for key in ("model", "split", "cutoff")]
    recipe, versions = digest(hashed, sha256(code), shaping, config.data.positive), libraries(config)
    return {
        "data_hash": hashed,
        "libraries": versions,
        "recipe": recipe,
        "fingerprint": digest(recipe, settings, versions),
    }
