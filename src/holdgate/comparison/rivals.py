"""Past champions: which to compare with, and what they scored."""

import math

import numpy as np
import pandas as pd

from holdgate.config import Config
from holdgate.config.rules import BASELINE, CHAMPION, EACH, Rule
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.labels import label_key
from holdgate.store.records.assessment import Assessment
from holdgate.store.registry import Registry
from holdgate.store.version import Version


def figures_at_promotion(version: Version) -> Evaluation:
    return version.load(Assessment).evaluation


def stored_predictions(version: Version) -> pd.DataFrame:
    """What it said of its own hold-out."""
    return version.read_table("predictions.parquet").to_pandas()


def choose_rivals(registry: Registry, config: Config) -> dict[str, Version]:
    """The champion, its baseline, and for each `against: best` rule the version that was best at its promotion."""
    if (champion := registry.champion(config.name)) is None:
        return {}
    rivals = {CHAMPION: champion}
    if baseline := _baseline_of(champion, registry, config):
        rivals[BASELINE] = baseline
    if rules := [rule for rule in config.rules if rule.against == "best"]:
        withdrawn = registry.withdrawn(config.name)
        standing = [version for number, version in registry.versions(config.name).items() if number not in withdrawn]
        figures = {version: figures_at_promotion(version) for version in standing}
        for rule in rules:
            rivals[rule.rival] = max(reversed(standing), key=lambda version: _merit(rule, figures[version]))
    return rivals


def withdrawn_with(registry: Registry, name: str, data_hash: str) -> list[Version]:
    """The rolled-back versions that came from this data."""
    versions = registry.versions(name)
    withdrawn = [versions[number] for number in sorted(registry.withdrawn(name))]
    return [version for version in withdrawn if version.training.data_hash == data_hash]


def _baseline_of(champion: Version, registry: Registry, config: Config) -> Version | None:
    """What a person has let through is the new standard."""
    overridden = any(
        event.kind == "override" and event.version == champion.version for event in registry.events(config.name)
    )
    number = None if overridden else champion.load(Assessment).baseline
    if number is None or number in registry.withdrawn(config.name):
        return None
    return registry.versions(config.name)[number]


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
