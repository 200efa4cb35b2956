"""The one place where options, from a command, a function or an operator, take the place of a config's keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from holdgate.config.schema import Data, PredictionColumns, Split

Document = dict[str, Any]
Scores = str | Mapping[str, str] | None
_SECTIONS: dict[str, type[BaseModel]] = {"data": Data, "predictions": PredictionColumns, "split": Split}


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """A value replaces the config's, a list extends it, and None leaves it as it is."""

    path: str | None = None
    label: str | None = None
    positive: Any = None
    weight: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    score: Scores = None
    prediction: str | None = None
    champion_score: Scores = None
    champion_prediction: str | None = None
    champion_cutoff: float | None = None
    stream: bool | None = None
    spark: str | None = None
    group: str | None = None
    cutoff: float | None = None
    slices: Sequence[Any] | None = None
    rules: Sequence[Any] | None = None
    waive: Sequence[str] | None = None

    def apply(self, document: Document) -> Document:
        merged = {key: dict(value) if isinstance(value, dict) else value for key, value in document.items()}
        for key, value in vars(self).items():
            if value is None:
                continue
            under = next((name for name, kind in _SECTIONS.items() if key in kind.model_fields), None)
            section = merged.setdefault(under, {}) if under else merged
            if not isinstance(section, dict):  # the config's own fault, which parsing it will name
                continue
            if key in ("slices", "rules", "waive"):
                value = _as_list(section.get(key, [])) + _as_list(value)
            if key == "path":
                section.pop("query", None)
            section[key] = value
        return merged


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
