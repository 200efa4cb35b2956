"""Past champions: which to compare with, how to load them, and what they scored."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from holdgate.config import Config
from holdgate.metrics.definitions import METRICS
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.labels import label_key, position
from holdgate.metrics.measurement import Change
from holdgate.rules import EACH, Rule
from holdgate.store.folder import Folder
from holdgate.store.registry import Registry
from holdgate.store.version import Version, read_sealed

if TYPE_CHECKING:
    from holdgate.training.model import Model


def open_model(folder: Folder, seal: str, version: int | None = None) -> "Model":
    from holdgate.training.model import Card
    from holdgate.training.saving import load_model

    content, _, card = read_sealed(folder, seal)
    return load_model(content, Card(**card), version)


def open_version(version: Version) -> "Model":
    return open_model(version.folder, version.seal, version.version)


def figures_at_promotion(version: Version) -> Evaluation:
    return Evaluation.from_stored(version.folder.read_json("evaluation.json")["evaluation"])


def stored_predictions(version: Version) -> pd.DataFrame:
    """What it said of its own hold-out."""
    return version.folder.read_table("predictions.parquet").to_pandas()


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
