"""One row's features without building a table, for the values that need no reading: floats, and known categories."""

import math
from collections.abc import Mapping

import numpy as np

from holdgate.models.features import category_key
from holdgate.store.records.card import Card
from holdgate.tables.units import takes_bare_numbers

_NUMBERS = (float, int, np.float64, np.float32, np.int64, np.int32)


class OneRow:
    def __init__(self, card: Card) -> None:
        self._numbers: list[str] = []
        self._categories: dict[str, dict[str, str]] = {}  # the key of each known value
        self._others: list[str] = []
        for name, kind in card.features.items():
            trained = card.reading.of(name)
            if kind == "number" and takes_bare_numbers(trained):
                self._numbers.append(name)
            elif kind == "category":
                self._categories[name] = {value: category_key(value, card.reading) for value in trained.values or ()}
            else:
                self._others.append(name)

    def read(self, row: Mapping[str, object]) -> tuple[dict[str, float | str], list[str]]:
        """The prepared features that it can give, and the columns that must be read as a table's are."""
        features: dict[str, float | str] = {}
        left = list(self._others)
        for name in self._numbers:
            number = math.nan if (value := row[name]) is None else value
            if type(number) in _NUMBERS and not math.isinf(number):  # type: ignore[arg-type]
                features[name] = number  # type: ignore[assignment]
            else:
                left.append(name)
        for name, keys in self._categories.items():
            value = row[name]
            text = "" if value is None or (type(value) is float and math.isnan(value)) else value
            if type(text) in (str, bool, np.bool_) and (key := keys.get(str(text))) is not None:
                features[name] = key
            else:
                left.append(name)
        return features, left
