"""The libraries that a model needs in order to predict."""

import io
import zipfile
from importlib import metadata

from holdgate.models.gathering import packages_imported_by
from holdgate.models.trust import modules_in
from holdgate.store.seal import CODE, SealedModel

# What holdgate imports to load a model and to read a table.
_OURS = [
    "charset-normalizer",
    "fsspec",
    "numpy",
    "pandas",
    "pyarrow",
    "pydantic",
    "python-calamine",
    "ruamel.yaml",
    "scikit-learn",
    "scipy",
    "skops",
    "universal-pathlib",
]


def requirements(sealed: SealedModel) -> list[str]:
    """Pinned as they were in training where that was recorded, and otherwise as they are here."""
    packages = {module.partition(".")[0] for module in modules_in(sealed.card.trust)}
    if CODE in sealed.files:
        with zipfile.ZipFile(io.BytesIO(sealed.files[CODE])) as archive:
            sources = [archive.read(name) for name in archive.namelist() if name.endswith(".py")]
            own = {name.partition("/")[0].partition(".")[0] for name in archive.namelist()}
        packages = packages.union(*map(packages_imported_by, sources)) - own
    installed = metadata.packages_distributions()
    names = {*_OURS, *(name for package in packages for name in installed.get(package, []))} - {"holdgate"}
    return [f"{name}=={sealed.card.libraries.get(name) or metadata.version(name)}" for name in sorted(names)]
