"""Predict a file, reading it as training read its own. `holdgate predict` and an exported model both do it here."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from holdgate.config.schema import Source
from holdgate.errors import HoldgateError
from holdgate.models.loading import load_model
from holdgate.models.model import Model
from holdgate.store.folder import Folder
from holdgate.store.records.profile import Profile
from holdgate.store.records.served import ServedVersion
from holdgate.store.seal import SealedModel
from holdgate.store.version import Version
from holdgate.tables.sources import ReadContext, origin
from holdgate.tables.table import about

RELIED_ON = 0.01  # points of the headline metric that shuffling a column costs
_FORMULA = re.compile(r"^(?=[=@\t\r]|[+-](?![\d.]*$))")


@dataclass(frozen=True)
class Predicted:
    version: int
    frame: pd.DataFrame  # each row's key if the file has it, prediction and scores
    notes: list[str]

    def as_csv(self) -> str:
        """A spreadsheet would run text that starts like a formula, so such text gets a leading apostrophe."""
        text = {
            name: column.astype("string").str.replace(_FORMULA, "'", regex=True)
            for name, column in self.frame.items()
            if column.dtype.kind == "O"
        }
        safe = self.frame.assign(**text).rename(columns=lambda name: _FORMULA.sub("'", name))
        return safe.to_csv(index=False, lineterminator="\n")


def served_version(version: Version) -> ServedVersion:
    key = version.training.config.data.key
    served = ServedVersion(name=version.name, version=version.version, seal=version.seal, key=key)
    with suppress(HoldgateError):  # a version from format 1 has no profile
        columns = version.load(Profile).columns
        served.relied_on = {name: column.gaps for name, column in columns.items() if column.reliance >= RELIED_ON}
    return served


def open_served(folder: Folder, served: ServedVersion) -> Model:
    return replace(load_model(SealedModel.read(folder, served.seal), served.version), relied_on=served.relied_on)


def predict_source(folder: Folder, served: ServedVersion, source: Source) -> Predicted:
    model = open_served(folder, served)
    with about(origin(source, ReadContext())):
        table = model.read(source, ReadContext(), served.key)
        outputs = model.outputs(table, notes := list(table.notes))
    outputs["prediction"] = outputs["prediction"].map(dict(zip(model.card.outputs, model.classes, strict=True)))
    for key in reversed(served.key):
        if table.has(key) and key not in outputs:
            outputs.insert(0, key, table.series(key).astype("string"))
    return Predicted(served.version, outputs, notes)
