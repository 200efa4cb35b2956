"""Hashes that tell whether a run repeats an earlier one."""

import json
import sys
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
        code = _build_code(config.model.build, setting.folder)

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


def _build_code(build: str, folder: Path) -> bytes:
    """The function's whole package, and the modules beside the config that it may import."""
    files = list(folder.glob("*.py"))
    if top := PathFinder.find_spec(build.partition(":")[0].partition(".")[0], [*sys.path, str(folder)]):
        files += [file for place in top.submodule_search_locations or [] for file in Path(place).rglob("*.py")]
        files += [Path(top.origin)] if top.origin else []
    return b"".join(sorted({file.read_bytes() for file in files}))
