"""Load and use a model in a fresh process, which has only the installed libraries, as a server would."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from upath import UPath

from holdgate import release
from holdgate.errors import InputError, describe
from holdgate.models.gathering import is_installed, library_folders
from holdgate.models.loading import load_model
from holdgate.models.trust import modules_in
from holdgate.store.folder import Folder
from holdgate.store.seal import SealedModel
from holdgate.tables.table import Table


def require_servable(sealed: SealedModel, rows: Table) -> None:
    if all(map(is_installed, modules_in(sealed.card.trust))):  # nothing else can be loaded, here or there
        return
    import_path = os.pathsep.join([str(Path(release.__file__).parents[1]), *library_folders()])
    with tempfile.TemporaryDirectory() as scratch:
        sealed.write(folder := Folder(UPath(scratch)))
        folder.write_table("rows.parquet", rows.arrow)
        command, environment = [sys.executable, "-P", "-m", __name__], os.environ | {"PYTHONPATH": import_path}
        trial = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True, check=False)
    if trial.returncode:
        cause = (trial.stderr.strip().splitlines() or ["it crashed"])[-1]
        raise InputError(
            f"a fresh process cannot use this model, so it could not be served: {cause} "
            "Define its functions and classes at the top of a module beside the config, or of an installed one."
        )


if __name__ == "__main__":
    try:
        here = Folder(UPath.cwd())
        load_model(SealedModel.read(here)).scores(Table(here.read_table("rows.parquet")))
    except Exception as error:
        sys.exit(" ".join(describe(error).split()))
