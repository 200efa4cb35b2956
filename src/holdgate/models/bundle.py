"""A version as a folder that predicts by itself: its sealed files, a copy of holdgate, and what to install."""

import argparse
import shutil
import sys
from pathlib import Path

from upath import UPath

from holdgate import release
from holdgate.config.schema import Source
from holdgate.errors import HoldgateError, InputError, describe, printable
from holdgate.models.loading import load_model
from holdgate.models.model import Model
from holdgate.models.requirements import requirements
from holdgate.models.serving import open_served, predict_source, served_version
from holdgate.models.unsealed_code import find_unsealed
from holdgate.store.folder import Folder
from holdgate.store.records.served import ServedVersion
from holdgate.store.seal import CODE, SealedModel
from holdgate.store.version import Version

PACKAGE = "holdgate"
REQUIREMENTS = "requirements.txt"
_SCRIPT = '''"""Predict a table with this model: python predict.py FILE > predictions.csv

From Python, with this folder on the import path: holdgate.load_model(FOLDER).predict(rows)
"""

from pathlib import Path

from holdgate.models.bundle import main

if __name__ == "__main__":
    main(Path(__file__).parent)
'''


def write_bundle(version: Version, directory: Path) -> None:
    sealed = _with_its_code(SealedModel.read(version.folder, version.seal))
    folder, pins = Folder(UPath(directory.absolute())), requirements(sealed)
    not_code = shutil.ignore_patterns("__pycache__", "project")
    shutil.copytree(Path(release.__file__).parent, directory / PACKAGE, ignore=not_code)
    sealed.write(folder)
    folder.write(REQUIREMENTS, "\n".join([*pins, ""]).encode())
    folder.write("predict.py", _SCRIPT.encode())
    folder.save(served_version(version).model_copy(update={"seal": sealed.seal}))  # last: it marks a whole bundle


def load_bundle(directory: str | Path) -> Model:
    return open_served(*_open(directory))


_load_pyfunc = load_bundle  # the name that MLflow calls


def main(directory: Path) -> None:
    parser = argparse.ArgumentParser(description="Predict a table: a row out for each row in, as CSV.")
    parser.add_argument("path", metavar="FILE")
    parser.add_argument("--sheet")
    parser.add_argument("--decimal", choices=".,")
    parser.add_argument("--day-first", action="store_true", default=None)
    parser.add_argument("--month-first", action="store_false", default=None, dest="day_first")
    try:
        predicted = predict_source(*_open(directory), Source(**vars(parser.parse_args())))
    except HoldgateError as error:
        print("Error:", printable(describe(error)), file=sys.stderr)
        sys.exit(error.exit_code)
    for note in predicted.notes:
        print(printable(note), file=sys.stderr)
    sys.stdout.write(predicted.as_csv())


def _open(directory: str | Path) -> tuple[Folder, ServedVersion]:
    if not (folder := Folder(UPath(Path(directory).absolute()))).has(ServedVersion.file):
        raise InputError(f"{directory} is not an exported model: it has no {ServedVersion.file}. See holdgate export.")
    return folder, folder.load(ServedVersion)


def _with_its_code(sealed: SealedModel) -> SealedModel:
    """Format 1 left the user's code where it was. Loading the model proves that code unchanged."""
    if not (unsealed := sealed.card.unsealed_code):
        return sealed
    load_model(sealed)
    card, code = sealed.card.model_copy(update={"unsealed_code": None}), find_unsealed(unsealed)
    return SealedModel.of(card, dict(sealed.files) | ({CODE: code} if code else {}))
