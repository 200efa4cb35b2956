"""Step 1: read and check the data, deal its rows, and freeze them with the config, the code and the champion."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from holdgate.comparison.rivals import choose_rivals, withdrawn_with
from holdgate.config import Config, ConfigFile
from holdgate.config.kinds import require_training
from holdgate.config.rules import CHAMPION
from holdgate.errors import InputError, listing
from holdgate.gate.data_checks import check_data
from holdgate.gate.suites import read_suites
from holdgate.metrics.predictions import Predictions, RawOutput
from holdgate.models.fingerprints import fingerprints
from holdgate.models.gathering import gather
from holdgate.models.origins import origin_of
from holdgate.models.own_code import pack
from holdgate.models.trust import modules_named_by
from holdgate.splitting.copies import part_copies
from holdgate.splitting.frozen import write_sides
from holdgate.splitting.identity import Hasher
from holdgate.splitting.imported import imported_training_ids
from holdgate.splitting.recognising import key_has_moved, recognise
from holdgate.splitting.sides import assign_sides
from holdgate.splitting.summary import count_overlap, shortfall_warnings, split_summary
from holdgate.store.records.history import Trigger
from holdgate.store.records.run import RunKind, TrainingRecord
from holdgate.store.registry import Registry
from holdgate.store.run import Run
from holdgate.store.seal import CODE
from holdgate.store.version import Version
from holdgate.tables.dataset import Dataset, code_columns, prepare
from holdgate.tables.predictions import predictions_for
from holdgate.tables.sources import ReadContext, origin, read_table
from holdgate.tables.table import Table, about


def split(file: ConfigFile, context: ReadContext | None = None, trigger: Trigger | None = None) -> Run:
    """Every call starts a new run, so a retry never meets a half-written folder."""
    config, data, label = file.config, file.config.data, str(file.config.data.label)
    require_training(config, file.origin)
    context = replace(context or ReadContext(), folder=file.folder)
    source = origin(data, context)
    data_suites = read_suites(file.folder, config.suites.data)
    metric_suites = read_suites(file.folder, config.suites.metrics)
    registry, run = Registry(), Run.new(config.name)
    rivals = choose_rivals(registry, config)
    champion = rivals[CHAMPION].training if rivals else None

    with about(source):
        dataset = prepare(read_table(data, context, code_columns(config)), config)
        warnings, validations = check_data(
            dataset, label, data.key, champion.features if champion else None, data_suites
        )
        layout = _lay_out(dataset.table, config)
    with about(file.origin):
        _refuse_misfits(config, layout)

    hasher = Hasher(dataset.table, label)
    imported_ids, import_warning = imported_training_ids(config, context, hasher)
    identifying, key_warning = _with_a_sound_key(config, dataset, rivals.values())
    key, features = identifying.data.key, list(dataset.features)
    seen = {rival.version: recognise(rival, hasher, key, features) for rival in rivals.values()}
    with about(source):
        sides = assign_sides(identifying, dataset, hasher, layout.truth, seen.values(), imported_ids)
    sides, near_copies = part_copies(config, dataset, layout.truth, sides)
    summary = split_summary(config.split, layout, sides.held)

    write_sides(run, dataset.table, layout.truth, sides, seen, imported_ids)
    for name, validation in validations.items():
        validation.save(run.folder, name)
    hashes = fingerprints(config, dataset, _freeze_model(run, config, context))
    record = TrainingRecord(
        kind=RunKind.TRAINING,
        config=config,
        source=source,
        rivals=rivals,
        suites=metric_suites,
        classes=layout.classes,
        positive=layout.positive_class,
        features=dataset.features,
        reading=dataset.reading,
        identity=sides.identity,
        split=summary,
        overlap=count_overlap(config.split, sides, seen),
        withdrawn=withdrawn_with(registry, config.name, hashes.data_hash),
        champion_by_key=bool(rivals) and seen[rivals[CHAMPION].version].by_key,
        near_copies=near_copies,
        notes=dataset.table.notes,
        warnings=[*warnings, *_label_warnings(layout), *import_warning, *key_warning, *shortfall_warnings(summary)],
        **hashes.fields(),
    )
    registry.begin(run, record, trigger)
    return run


def _lay_out(table: Table, config: Config) -> Predictions:
    """Coding the labels against themselves finds a wrong positive label, slice or weight before any training."""
    return predictions_for(table, config, [RawOutput(predictions=table.series(str(config.data.label)))])


def _refuse_misfits(config: Config, layout: Predictions) -> None:
    for rule in config.rules:
        rule.labels(layout.classes, layout.positive_class)
    if config.cutoff and layout.positive is None:
        raise InputError(f"a cutoff suits two classes, but there are {len(layout.classes)}. Remove it.")


def _freeze_model(run: Run, config: Config, context: ReadContext) -> bytes:
    """Copy the user's code, and any model file, into the run. Returns their bytes."""
    if code := pack(gather(modules_named_by(config.model), context.folder)):
        run.folder.write(CODE, code)
    return code + origin_of(config.model).freeze(run, config.model, context)


def _with_a_sound_key(config: Config, dataset: Dataset, rivals: Iterable[Version]) -> tuple[Config, list[str]]:
    """Without its key, and with a warning, if that does not identify the same rows as before."""
    key = config.data.key
    moved = (key_has_moved(rival, dataset.table, key, list(dataset.features)) for rival in rivals)
    if not (key and config.model.trained_here and any(moved)):
        return config, []
    warning = f"the key {listing(key)} does not identify the same rows as before, so rows are known by their values"
    return config.model_copy(update={"data": config.data.model_copy(update={"key": []})}), [warning]


def _label_warnings(layout: Predictions) -> list[str]:
    lone = [name for name, rows in zip(layout.classes, np.bincount(layout.truth), strict=False) if 0 < rows < 3]
    return [f"classes with only a row or two, which may be typing slips: {listing(lone)}"] if lone else []
