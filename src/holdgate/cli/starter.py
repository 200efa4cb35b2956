"""A commented first config, from a user's real columns."""

import json
import re
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from holdgate.config import Config, parse_config
from holdgate.errors import InputError, listing, printable
from holdgate.metrics.classes import choose_classes
from holdgate.metrics.labels import label_key
from holdgate.tables.dataset import prepare
from holdgate.tables.sources import ReadContext, origin, read_table
from holdgate.tables.table import about

_COPY_UP_TO = 200_000_000


def starter_files(data: str, label: str, positive: str | None, sheet: str | None, directory: Path) -> dict[str, bytes]:
    """The config first. A small local table is copied into the project too, where containers can see it."""
    document = {"data": {"path": data, "label": label, "sheet": sheet}, "rules": [{"metric": "accuracy", "min": 0}]}
    config, file = parse_config(Config, document), Path(data.partition("?")[0])
    with about(origin(config.data, ReadContext())):
        dataset = prepare(read_table(config.data, ReadContext(), [label]), config)
        table, names = dataset.table, dataset.labels.names
        rows = dict(zip(names, np.bincount(dataset.labels.codes).tolist(), strict=True))
        guessed = positive is None and len(names) == 2
        if guessed:
            positive = next(
                (name for name in names if label_key(name) in ("1", "yes")), min(rows, key=rows.__getitem__)
            )
        classes, code = choose_classes(names, [], [], positive)

    files, path = {}, data if "://" in data else str(file.absolute())
    if file.is_file() and file.stat().st_size <= _COPY_UP_TO:
        copy = directory / "include" / "data" / file.name
        if copy.exists() and copy.read_bytes() != file.read_bytes():
            raise InputError(f"{copy} already holds a different table. Move it, or rename {file.name}.")
        files[f"include/data/{file.name}"], path = file.read_bytes(), f"../data/{file.name}"
    unused = [name for name in table.names if name not in dataset.features and name != table.find(label)]
    keys = [name for name in unused if _could_be_a_key(table.column(name))]
    name = re.sub(r"[\W_]+", "_", file.name.partition(".")[0]).strip("_").lower()[:100] or "model"
    chance = 1 / len(classes)
    lines = [
        "# For completion in an editor: holdgate schema > holdgate.schema.json",
        f"name: {_quoted(name)}",
        'schedule: "@weekly"',
        "",
        "data:",
        f"  path: {_quoted(path)}" + ("  # a copy: put new rows there, or point this at the source" if files else ""),
        *([f"  sheet: {_quoted(sheet)}"] if sheet else []),
        f"  label: {_quoted(table.find(label))}  # {len(table):,} rows of {printable(listing(classes))}",
        *(
            []
            if code is None
            else [f"  positive: {_quoted(classes[code])}" + ("  # a guess: check it" if guessed else "")]
        ),
        f"  key: {_quoted(keys[0])}  # it looks like what identifies a row"
        if keys
        else "  # key: COLUMN  # what identifies a row; needed if a row's values change over time",
        "  # ignore: [COLUMN]  # list any that is unknown at the moment of prediction",
        "",
        "# The model will see:",
        *(f"#   {printable(column)} ({kind})" for column, kind in dataset.features.items()),
        *(f"# {printable(note)}" for note in table.notes),
        "",
        "# These limits are only a start. After a few runs, try others on them with: holdgate replay THIS_FILE",
        "rules:",
        f"  - {{metric: balanced_accuracy, min: {round(chance + (1 - chance) / 10, 2)}}}  # chance is {chance:.2g}",
        "  - {metric: recall, class: each, min: 0.5, severity: warn}",
    ]
    return {f"include/models/{name}.yml": "\n".join([*lines, ""]).encode()} | files


def _could_be_a_key(column: object) -> bool:
    text = pc.cast(column, "string")
    return pc.count_distinct(text).as_py() == len(text) and not pc.any(pc.match_substring(text, " ")).as_py()


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())
