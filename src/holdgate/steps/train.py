"""Step 2: fit the model on the training rows alone, and save it."""

import re
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from holdgate.data.table import Table, about, find_column, release_memory
from holdgate.errors import HoldgateError, InputError, listing
from holdgate.metrics.labels import encode, label_key, position
from holdgate.steps.past import open_version
from holdgate.store.folder import sha256
from holdgate.store.run import Run
from holdgate.store.version import CARD, MODEL, Version, copy_sealed
from holdgate.training.estimators import build_estimator, fit
from holdgate.training.features import feature_frame
from holdgate.training.leaks import strongest_columns
from holdgate.training.model import Card, score_kind
from holdgate.training.saving import dump, load_foreign, own_code, trusted_by
from holdgate.training.tuning import TrainingRows, choose_cutoff, learning_curve


def train(run: Run) -> None:
    """A run's model is made once: the card is written last, and a second call that finds it does nothing."""
    if run.folder.has(CARD):
        return
    config, frozen = run.config, run.frozen
    release_memory()
    side = "holdout" if config.model.file else "train"
    table = Table(run.folder.read_table(f"{side}.parquet"))
    units = run.folder.read_table(f"{side}_ids.parquet")["unit"].to_numpy()
    labels = encode(table.series(str(config.data.label)))
    # The positive class is last, so that estimators see it as 1.
    present = [name for name in frozen["classes"] if position(name, labels.names) is not None]
    outputs = sorted(present, key=lambda name: name == frozen["positive"])
    target = labels.under(outputs).astype(np.intp)
    findings: dict[str, Any] = {"strongest_columns": strongest_columns(table, frozen["features"], target, units)}

    if champion := _unchanged_champion(run, table):
        run.folder.write_json("training.json", findings)
        copy_sealed(champion.folder, run.folder, champion.seal)
        return

    features, prepared = frozen["features"], not config.model.brings_preprocessing
    code_folder = frozen["config_folder"] if config.model.build or config.model.trust else None
    label_type = _label_type(frozen["classes"])
    cutoff = config.cutoff.fixed if config.cutoff else None
    if config.model.file:
        with about("model.file"):
            estimator = load_foreign(run.folder.read("model.source"), config.model, code_folder)
            outputs, features = _foreign_outputs(run, estimator), _foreign_features(run, estimator)
    else:
        weight = table.column(config.data.weight).to_numpy() if config.data.weight else None
        rows = TrainingRows(feature_frame(table, features, prepared), target, weight, units)
        del table
        release_memory()
        template = build_estimator(config.model, rows.frame, outputs, config.split.seed, frozen["config_folder"])
        estimator = fit(template, rows.frame, target, weight)
        if config.cutoff and cutoff is None and score_kind(estimator) != "none":
            cutoff, findings["warning"] = choose_cutoff(config.cutoff, template, rows)
        if config.learning_curve:
            findings["learning_curve"] = learning_curve(template, rows)

    kind = score_kind(estimator)
    if config.cutoff and kind == "none":
        raise InputError("cutoff: this estimator has neither predict_proba nor decision_function. Remove the cutoff.")
    if cutoff is None and frozen["positive"] is not None:
        cutoff = {"probability": 0.5, "margin": 0.0, "none": None}[kind]
    content = dump(estimator)
    card = Card(
        outputs=outputs,
        positive=frozen["positive"],
        cutoff=cutoff,
        score_kind=kind,
        label_type=label_type,
        features=features,
        prepared=prepared,
        encoding=config.data.encoding,
        decimal=frozen["decimal"],
        day_first=frozen["day_first"],
        libraries=frozen["libraries"],
        trust=trusted_by(config.model),
        code_folder=code_folder,
        code=own_code(content),
        run=run.id,
        sha256=sha256(content),
    )
    run.folder.write_json("training.json", findings)
    run.folder.write(MODEL, content)
    run.folder.write_json(CARD, asdict(card))


def _unchanged_champion(run: Run, table: Table) -> Version | None:
    """The champion, if it came from the same data, config and libraries, and still works."""
    stored = run.frozen["rivals"].get("champion")
    if stored and stored["fingerprint"] == run.frozen["fingerprint"]:
        with suppress(HoldgateError):
            open_version(Version(**stored)).scores(table.take([0]))
            return Version(**stored)
    return None


def _label_type(classes: list[str]) -> Any:
    if {name.lower() for name in classes} == {"true", "false"}:
        return "boolean"
    return "integer" if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes) else "text"


def _foreign_outputs(run: Run, estimator: Any) -> list[str]:
    if not hasattr(estimator, "classes_"):
        raise InputError("this is not a fitted scikit-learn classifier.")
    classes, own = run.frozen["classes"], run.config.model.classes or list(estimator.classes_)
    if sorted(map(label_key, own)) != sorted(map(label_key, classes)) or len(own) != len(estimator.classes_):
        raise InputError(
            f"the model's classes are {listing(own)} but the table's are {listing(classes)}. "
            "List the labels that they stand for, in order, in model.classes."
        )
    return [classes[position(name, classes) or 0] for name in own]


def _foreign_features(run: Run, estimator: Any) -> dict[str, Any]:
    if not hasattr(estimator, "feature_names_in_"):
        raise InputError("the model does not record its columns. Fit it on a DataFrame, so that none can be mixed up.")
    features = run.frozen["features"]
    return {str(name): features[find_column(name, list(features))] for name in estimator.feature_names_in_}
