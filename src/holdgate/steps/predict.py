"""Predict a file with the champion, reading it as training read its own."""

import pandas as pd

from holdgate.config.schema import Source
from holdgate.data.sources import Setting, origin
from holdgate.data.table import about
from holdgate.steps.past import open_version
from holdgate.store.registry import Registry


def predict_file(name: str, path: str, sheet: str | None = None) -> tuple[int, pd.DataFrame, list[str]]:
    """The champion's version; each row's key if the file has it, prediction and scores; and notes on the reading."""
    champion = Registry().require_champion(name)
    model, keys = open_version(champion), champion.frozen["config"]["data"].get("key", [])
    with about(origin(Source(path=path), Setting())):
        table = model.read(path, sheet, keys)
        outputs = model.outputs(table)
    outputs["prediction"] = outputs["prediction"].map(dict(zip(model.card.outputs, model.classes, strict=True)))
    for key in reversed(keys):
        if table.has(key) and key not in outputs:
            outputs.insert(0, key, table.series(key).astype("str"))
    return champion.version, outputs, table.notes
