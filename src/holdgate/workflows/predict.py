"""Use a promoted version: load it, predict a file with it, or export it."""

import tempfile
from pathlib import Path

from holdgate.config.schema import Source
from holdgate.errors import HoldgateError, InputError
from holdgate.models.bundle import write_bundle
from holdgate.models.model import Model
from holdgate.models.serving import Predicted, open_served, predict_source, served_version
from holdgate.store.registry import Registry
from holdgate.store.version import Version


def find_version(name: str, number: int | None) -> Version:
    """By default the champion."""
    registry = Registry()
    champion = registry.require_champion(name)
    if number is None:
        return champion
    if number not in (versions := registry.versions(name)):
        raise InputError(f"{name!r} has no version {number!r}. Its versions are 1 to {max(versions)}.")
    return versions[number]


def load_version(name: str, number: int | None) -> Model:
    version = find_version(name, number)
    return open_served(version.folder, served_version(version))


def predict_file(name: str, source: Source, number: int | None = None) -> Predicted:
    version = find_version(name, number)
    return predict_source(version.folder, served_version(version), source)


def export_version(name: str, directory: Path, number: int | None = None) -> int:
    """The folder appears whole or not at all."""
    version, directory = find_version(name, number), directory.resolve()
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise InputError(f"{directory} is not an empty folder. Name a new one.")
    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        if directory.exists():  # it may be a mount point, which cannot be replaced
            write_bundle(version, directory)
        else:
            with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
                write_bundle(version, draft := Path(scratch, "model"))
                draft.rename(directory)
    except OSError as error:
        raise HoldgateError(f"cannot write {directory}: {error.strerror or error}.") from None
    return version.version
