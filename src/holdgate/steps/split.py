"""Step 1: read and check the data, deal its rows, and freeze them with the config and the champion."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.config import Config, Loaded
from holdgate.data.columns import is_constant
from holdgate.data.dataset import prepare
from holdgate.data.identity import Hasher, Identity
from holdgate.data.predictions import predictions_for
from holdgate.data.sources import Setting, origin, read_table
from holdgate.data.split import HOLDOUT, TRAIN
from holdgate.data.table import about, fold
from holdgate.errors import InputError, listing
from holdgate.gate.data_checks import check_data
from holdgate.gate.suites import read_suite
from holdgate.metrics.predictions import Predictions, Said
from holdgate.steps.dealing import deal_rows, foreign_training_ids, shortfall_warning, split_summary
from holdgate.steps.fingerprints import fingerprint
from holdgate.steps.past import choose_rivals
from holdgate.steps.seen import seen_by
from holdgate.steps.start import Trigger, freeze
from holdgate.store.registry import Registry
from holdgate.store.run import Run
from holdgate.store.sides import sides_table


def split(loaded: Loaded, setting: Setting | None = None, trigger: Trigger | None = None) -> Run:
    """Every call starts a new run, so a retry never meets a half-written folder."""
    config, data = loaded.config, loaded.config.data
    setting = replace(setting or Setting(), folder=loaded.folder)
    if not (data.path or data.query) or not data.label:
        raise InputError(f"{loaded.origin}: training needs data.label, and data.path or data.query.")
    suites = {kind: [read_suite(loaded.folder / path) for path in paths] for kind, paths in vars(config.suites).items()}
    registry, run = Registry(), Run.new(config.name)
    rivals = choose_rivals(registry, config)
    champion_features = rivals["champion"].frozen["features"] if rivals else None

    with about(origin(data, setting)):
        dataset = prepare(read_table(data, setting, [data.label, *data.key]), config)
        table, hasher = dataset.table, Hasher(dataset.table, data.label)
        key = Identity.of("key", list(map(table.find, data.key)))
        warnings, validations = check_data(dataset, data.label, data.key, champion_features, suites["data"])
        # Coding the labels against themselves finds a wrong positive label, slice or weight before any training.
        layout = predictions_for(table, config, [Said(predictions=table.series(data.label))])
    with about(loaded.origin):
        _refuse_misfits(config, layout)
    if lone := [name for name, rows in zip(layout.classes, np.bincount(layout.truth), strict=False) if 0 < rows < 3]:
        warnings.append(f"classes with only a row or two, which may be typing slips: {listing(lone)}")
    if rivals and fold(earlier := rivals["champion"].frozen["config"]["data"]["label"]) != fold(data.label):
        warnings.append(f"the label is now {data.label!r}, but the champion learnt {earlier!r}: is it the same target?")
    foreign_ids = foreign_training_ids(config, setting, dataset, key)
    if len(foreign_ids) and not pd.Index(hasher.ids(key)).isin(foreign_ids).any():
        warnings.append(
            f"none of the {len(foreign_ids):,} keys in model.trained_on is in the table: are they spelt alike?"
        )
    seen = {version.version: seen_by(version, hasher, data.key, list(dataset.features)) for version in rivals.values()}
    with about(origin(data, setting)):
        identity, units, held = deal_rows(config, dataset, hasher, layout, seen, foreign_ids)

    ids = hasher.ids(identity)
    order = np.argsort(ids + layout.truth.astype(np.uint64))  # the source's own order must not shape the model
    holdout, train = order[held[order]], order[~held[order]]
    for name, rows in [("holdout", holdout), ("train", train)]:
        run.folder.write_table(f"{name}.parquet", table.arrow, rows)
        past = {f"judged_at_{number}": each.judged_at[rows] for number, each in seen.items() if name == "holdout"}
        run.folder.write_table(f"{name}_ids.parquet", pa.table({"id": ids[rows], "unit": units[rows], **past}))
    trained = np.concatenate([ids[train], np.setdiff1d(foreign_ids, ids) if len(foreign_ids) else foreign_ids])
    sides = np.repeat([HOLDOUT, TRAIN], [len(holdout), len(trained)])
    run.folder.write_table("rows.parquet", sides_table(np.concatenate([ids[holdout], trained]), sides))
    for name, validation in validations.items():
        run.folder.write_json(f"gx_{name}.json", validation.to_dict())

    shared = pd.Index(ids[holdout]).isin(trained)
    if config.split.group:
        shared |= pd.Index(units[holdout]).isin(units[train])
    overlap: dict[str, int | None] = {"the challenger": int(shared.sum())}
    overlap |= {f"version {n}": None if s.trained is None else int(s.trained[held].sum()) for n, s in seen.items()}
    summary = split_summary(config, layout, held)
    fingerprints = fingerprint(run, config, setting, dataset)
    numbers = registry.withdrawn(config.name)
    withdrawn = [version for number, version in registry.versions(config.name).items() if number in numbers]
    facts = {
        "source": origin(data, setting),
        "config_folder": str(loaded.folder),
        "rivals": {name: asdict(version) for name, version in rivals.items()},
        "classes": layout.classes,
        "positive": None if layout.positive is None else layout.classes[layout.positive],
        "features": dataset.features,
        "constant": [name for name in table.names if is_constant(table, name)],
        "decimal": table.decimal,
        "day_first": table.day_first,
        "identity": [identity.kind, identity.columns],
        "split": summary,
        "overlap": overlap,
        "withdrawn": [asdict(each) for each in withdrawn if each.frozen["data_hash"] == fingerprints["data_hash"]],
        "champion_by_key": bool(rivals) and seen[rivals["champion"].version].by_key,
        "suites": suites["metrics"],
        "notes": table.notes,
        "warnings": warnings + shortfall_warning(summary),
    }
    freeze(run, "training", config, trigger or Trigger(), facts | fingerprints)
    return run


def _refuse_misfits(config: Config, layout: Predictions) -> None:
    positive = None if layout.positive is None else layout.classes[layout.positive]
    for rule in config.rules:
        rule.labels(layout.classes, positive)
    if config.cutoff and positive is None:
        raise InputError(f"a cutoff suits two classes, but there are {len(layout.classes)}. Remove it.")
