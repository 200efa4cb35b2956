"""Past champions: which to compare with, how to load them, and which of today's rows they have seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.config import Config
from holdgate.data.identity import Hasher, Identity
from holdgate.data.split import HOLDOUT, TRAIN, UNKNOWN, look_up
from holdgate.data.table import Table, fold
from holdgate.metrics.definitions import METRICS
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.labels import label_key, position
from holdgate.metrics.measurement import Change
from holdgate.rules import EACH, Rule
from holdgate.store.folder import Folder
from holdgate.store.registry import Registry
from holdgate.store.run import Run
from holdgate.store.sides import sides_in
from holdgate.store.version import Version, read_sealed

if TYPE_CHECKING:
    from holdgate.training.model import Model


@dataclass(frozen=True)
class Seen:
    """For each of today's rows."""

    trained: np.ndarray | None  # whether it trained the version; None if that cannot be known
    judged_at: np.ndarray  # its position in the version's stored predictions, or -1
    by_key: bool = False  # otherwise rows were recognised by their values, which may have drifted
    trained_here: bool = True  # a model trained elsewhere had no hold-out of ours to keep

    @property
    def sides(self) -> np.ndarray:
        sides = np.where((self.judged_at >= 0) & self.trained_here, HOLDOUT, UNKNOWN)
        return sides if self.trained is None else np.where(self.trained, TRAIN, sides)


def open_model(folder: Folder, seal: str, version: int | None = None) -> "Model":
    from holdgate.training.model import Card
    from holdgate.training.saving import load_model

    content, _, card = read_sealed(folder, seal)
    return load_model(content, Card(**card), version)


def open_version(version: Version) -> "Model":
    return open_model(version.folder, version.seal, version.version)


def figures_at_promotion(version: Version) -> Evaluation:
    return Evaluation.from_stored(version.folder.read_json("evaluation.json")["evaluation"])


def beside_figures(evaluation: Evaluation, figures: Evaluation) -> Evaluation:
    """The evaluation with its change from figures measured on other rows: an unpaired comparison."""

    # Two classes that are both spelt anew still have their positive class in common.
    respelt = evaluation.positive and position(evaluation.positive, figures.classes) is None

    def keyed(each: Evaluation) -> list[tuple[str, ...]]:
        def label(own: str | None, metric: str) -> str | None:
            return own or (each.positive if METRICS[metric].per_class and not respelt else None)

        return [tuple(map(label_key, (m.metric, label(m.label, m.metric), m.by, m.slice))) for m in each.measurements]

    earlier, measurements = dict(zip(keyed(figures), figures.measurements, strict=True)), []
    for key, m in zip(keyed(evaluation), evaluation.measurements, strict=True):
        change = None
        if (old := earlier.get(key)) and not METRICS[m.metric].is_count:
            spread = math.hypot(m.spread, old.spread)
            change = Change(old.value, m.value - old.value, math.hypot(m.se, old.se), spread, m.error, m.rows)
        measurements.append(replace(m, change=change))
    return replace(evaluation, measurements=measurements)


def choose_rivals(registry: Registry, config: Config) -> dict[str, Version]:
    """The champion, and for each `against: best` rule the version that was best at its promotion."""
    if (champion := registry.champion(config.name)) is None:
        return {}
    rivals = {"champion": champion}
    if rules := [rule for rule in config.rules if rule.against == "best"]:
        withdrawn = registry.withdrawn(config.name)
        standing = [version for number, version in registry.versions(config.name).items() if number not in withdrawn]
        figures = {version: figures_at_promotion(version) for version in standing}
        for rule in rules:
            rivals[rule.rival] = max(reversed(standing), key=lambda version: _merit(rule, figures[version]))
    return rivals


def _merit(rule: Rule, figures: Evaluation) -> float:
    wanted = label_key(rule.label or figures.positive)
    values = [
        m.value
        for m in figures.measurements
        if m.metric == rule.metric
        and not m.by
        and (rule.label == EACH or label_key(m.label or figures.positive) == wanted)
    ]
    merit = np.mean(values) * (1 if rule.definition.higher_is_better else -1) if values else math.nan
    return -math.inf if math.isnan(merit) else float(merit)


def seen_by(version: Version, hasher: Hasher, key: Sequence[str], features: Sequence[str]) -> Seen:
    frozen = version.frozen
    theirs = Identity.of(*frozen["identity"])
    ids, sides = sides_in(version.folder.read_table("rows.parquet"))

    if theirs.kind == "key" and not hasher.can(theirs) and len(key) == len(theirs.columns):
        # The key may only have been renamed.
        columns = dict(zip(frozen["config"]["data"]["key"], map(hasher.table.column, key), strict=True))
        renamed = Hasher(Table(pa.table(columns)), hasher.label)
        if pd.Index(renamed.ids(theirs)).isin(ids).any():
            hasher, key = renamed, ()

    # If a key is new, or a column is gone, the version's own table is hashed again on what both tables have.
    identity, table = theirs, None
    if (key and Identity.of("key", key) != theirs) or not hasher.can(theirs):
        table = _frozen_table(version)
    if table is not None:
        shared = [name for name in features if fold(name) in map(fold, frozen["features"])]
        if key and table.has(*key):
            identity = Identity.of("key", key)
        elif shared and not hasher.can(theirs):
            identity = Identity.of("counted" if theirs.kind == "counted" else "values", shared)
        if identity != theirs:
            ids, sides = Hasher(table, frozen["config"]["data"]["label"]).ids(identity), sides[: len(table)]
    if not hasher.can(identity):
        return Seen(None, np.full(len(hasher.table), -1))

    ours = hasher.ids(identity)
    judged = pd.Series(np.arange((sides == HOLDOUT).sum()), ids[sides == HOLDOUT])
    judged_at = judged[~judged.index.duplicated()].reindex(ours, fill_value=-1).to_numpy()
    model = frozen["config"].get("model", {})
    trained = look_up(ours, ids, sides) == TRAIN if "file" not in model or "trained_on" in model else None
    return Seen(trained, judged_at, identity.kind == "key", "file" not in model)


def _frozen_table(version: Version) -> Table | None:
    """In the order of rows.parquet."""
    folder, names = Run(version.name, version.run).folder, ("holdout.parquet", "train.parquet")
    return Table(pa.concat_tables(map(folder.read_table, names))) if all(map(folder.has, names)) else None
