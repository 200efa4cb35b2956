"""Predict a file with the champion, reading it as training read its own."""

import pandas as pd

from holdgate.config.schema import Source
from holdgate.models.loading import open_version
from holdgate.store.registry import Registry
from holdgate.tables.sources import ReadContext, origin
from holdgate.tables.table import about


def predict_file(name: str, path: str, sheet: str | None = None) -> tuple[int, pd.DataFrame, list[str]]:
    """The champion's version; each row's key if the file has it, prediction and scores; and notes on the reading."""
    champion = Registry().require_champion(name)
    model, keys = open_version(champion), champion.training.config.data.key
    with about(origin(Source(path=path), ReadContext())):
        table = model.read(path, sheet, keys)
        outputs = model.outputs(table)
    outputs["prediction"] = outputs["prediction"].map(dict(zip(model.card.outputs, model.classes, strict=True)))
    for key in reversed(keys):
        if table.has(key) and key not in outputs:
            outputs.insert(0, key, table.series(key).astype("str"))
    return champion.version, outputs, table.notes
