"""The arithmetic of holdgate's own fitted pipelines, without scikit-learn's checks at every step.

Those checks are most of the time that one row takes. A shortcut is used only if it gives the pipeline's own scores.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, RandomForestClassifier

from holdgate.metrics.labels import Coded
from holdgate.models.features import Feature, as_frame
from holdgate.models.scoring import raw_scores
from holdgate.models.trees import Boosting, Forest

Scorer = Callable[[np.ndarray], np.ndarray]
_BLOCK_VALUES = 250_000  # a block stays in the processor's cache while every tree reads it
_UNSEEN = "Unseen"  # no key has a capital


class Shortcut:
    def __init__(self, pipeline: Any) -> None:
        estimator, self._scaling = pipeline[-1], None
        self._category_names: list[str] = []
        self._number_names: list[str] = list(pipeline.feature_names_in_)
        self._encodings: list[_Encoding] = []
        if len(pipeline) > 1:
            (_, encoder, self._category_names), (_, scaler, self._number_names) = pipeline[0].transformers_[:2]
            self._encodings = _encodings(encoder, self._category_names, estimator) if self._category_names else []
            if self._number_names and hasattr(scaler, "steps"):
                self._scaling = _Scaling(*scaler)
        self._score = _scorer(estimator)

    def of_row(self, row: Mapping[str, Any]) -> np.ndarray:
        """From a number or a category's key for each prepared feature."""
        numbers = np.array([[row[name] for name in self._number_names]], float)
        pairs = zip(self._category_names, self._encodings, strict=True)
        return self._scores([encoding.of_one(row[name]) for name, encoding in pairs], numbers)

    def of_columns(self, columns: Mapping[str, Any], rows: int) -> np.ndarray:
        categories = [columns[name] for name in self._category_names]
        tables = [encoding.of(column.names) for encoding, column in zip(self._encodings, categories, strict=True)]
        blocks, size = [], max(1000, _BLOCK_VALUES // len(columns))
        for start in range(0, rows, size):
            block = slice(start, start + size)
            numbers = np.array([columns[name][block] for name in self._number_names], float)
            encoded = [table[column.codes[block]] for table, column in zip(tables, categories, strict=True)]
            blocks.append(self._scores(encoded, numbers.reshape(-1, min(size, rows - start)).T))
        return np.concatenate(blocks)

    def probe(self) -> dict[str, Feature]:
        """Rows with small, large and missing numbers, and with known and unseen categories."""
        rng, rows = np.random.default_rng(0), 24
        columns: dict[str, Feature] = {}
        for name in self._number_names:
            numbers = rng.normal(size=rows) * 10.0 ** rng.integers(-1, 4, rows)
            if self._scaling:
                numbers = self._scaling.near(len(columns), rng.normal(size=rows))
            columns[name] = np.where(rng.random(rows) < 0.1, np.nan, numbers)
        for name, encoding in zip(self._category_names, self._encodings, strict=True):
            keys = [*encoding.places, _UNSEEN]
            columns[name] = Coded(np.append(rng.integers(len(keys), size=rows - 1), len(keys) - 1), keys)
        return columns

    def _scores(self, encoded: list[np.ndarray], numbers: np.ndarray) -> np.ndarray:
        numbers = self._scaling.apply(numbers) if self._scaling else numbers
        return self._score(np.concatenate([*encoded, numbers], axis=1) if encoded else numbers)


def find_shortcut(pipeline: Any) -> Shortcut | None:
    """None if this version of scikit-learn lays its models out in some other way."""
    try:
        shortcut = Shortcut(pipeline)
        columns = shortcut.probe()
        frame = as_frame(columns, prepared=True)[list(pipeline.feature_names_in_)]
        theirs, ours = raw_scores(pipeline, frame), shortcut.of_columns(columns, len(frame))
        alone = shortcut.of_row(frame.iloc[-1].to_dict())
        return shortcut if np.allclose([*ours, *alone], [*theirs, theirs[-1]], 1e-9, 1e-12) else None
    except Exception:
        return None


class _Encoding:
    """What the encoder makes of each category that it knows, and then of any other."""

    def __init__(self, keys: Sequence[str], table: np.ndarray) -> None:
        self.places, self._table = {key: place for place, key in enumerate(keys)}, table

    def of(self, keys: Sequence[str]) -> np.ndarray:
        return self._table[[self.places.get(key, -1) for key in keys]]

    def of_one(self, key: str) -> np.ndarray:
        return self._table[self.places.get(key, -1), None]


def _encodings(encoder: Any, names: list[str], estimator: Any) -> list[_Encoding]:
    """Found by asking the encoder, for as many rows as the longest list of categories."""
    known = [list(categories) for categories in encoder.categories_]
    places = np.arange(max(map(len, known)) + 1)
    asked = {
        name: Coded(np.minimum(places, len(keys)), [*keys, _UNSEEN]) for name, keys in zip(names, known, strict=True)
    }
    with warnings.catch_warnings(action="ignore"):
        encoded = encoder.transform(as_frame(asked, prepared=True))
    widths = getattr(encoder, "_n_features_outs", [1] * len(names))
    if isinstance(estimator, HistGradientBoostingClassifier):  # which numbers the categories once more
        encoded = estimator._preprocessor.named_transformers_["encoder"].transform(encoded)
    tables = np.split(encoded, np.cumsum(widths)[:-1], axis=1)
    return [_Encoding(keys, table[: len(keys) + 1].copy()) for keys, table in zip(known, tables, strict=True)]


class _Scaling:
    def __init__(self, imputer: Any, scaler: Any) -> None:
        self._medians, self._flagged = imputer.statistics_, imputer.indicator_.features_
        self._mean, self._scale = scaler.mean_, scaler.scale_

    def apply(self, numbers: np.ndarray) -> np.ndarray:
        gaps = np.isnan(numbers)
        filled = np.concatenate([np.where(gaps, self._medians, numbers), gaps[:, self._flagged]], axis=1)
        filled -= self._mean
        filled /= self._scale
        return filled

    def near(self, place: int, deviations: np.ndarray) -> np.ndarray:
        return self._mean[place] + deviations * self._scale[place]


def _scorer(estimator: Any) -> Scorer:
    if type(estimator) is HistGradientBoostingClassifier:
        return Boosting(estimator)
    if type(estimator) in (RandomForestClassifier, ExtraTreesClassifier):
        return Forest(estimator)
    return lambda matrix: raw_scores(estimator, matrix)
