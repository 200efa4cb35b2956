"""A measurement: one metric on one class and slice. A list of them is the table every later step reads."""

import math
from dataclasses import dataclass
from typing import Any

from holdgate.metrics.definitions import METRICS
from holdgate.metrics.intervals import exact_bounds, normal_bounds

MIN_ROWS = 10
TOLERANCE = 0.01  # a change smaller than this is not worth a guard's attention

Place = tuple[str, str | None, str | None, str | None]


@dataclass(slots=True)
class Change:
    """The challenger minus the champion. NaN where either is undefined."""

    champion: float
    value: float
    se: float
    spread: float
    error: float
    rows: int

    def bounds(self, alpha: float) -> tuple[float, float]:
        low, high = (self.value, self.value)
        if not math.isnan(self.spread):
            low, high = normal_bounds(self.value, self.spread, alpha)
        return low - self.error, high + self.error


@dataclass(slots=True)
class Measurement:
    metric: str
    label: str | None  # None for a summary, and for the positive class of two
    by: str | None
    slice: str | None
    rows: int  # of evidence
    value: float  # NaN where undefined
    low: float
    high: float
    se: float
    spread: float
    trials: float
    error: float
    change: Change | None = None

    @property
    def place(self) -> Place:
        return self.metric, self.label, self.by, self.slice

    @property
    def cause(self) -> str | None:
        return METRICS[self.metric].undefined if math.isnan(self.value) else None

    def bounds(self, alpha: float) -> tuple[float, float]:
        """One-sided bounds, each with error rate `alpha`. A count has no sampling error."""
        metric = METRICS[self.metric]
        low, high = self.value, self.value
        if not metric.is_count and not math.isnan(self.value):
            low, high = exact_bounds(metric, self.value, self.trials, alpha) if self.trials > 0 else (math.nan,) * 2
        return low - self.error, high + self.error

    def to_dict(self, min_rows: int = MIN_ROWS) -> dict[str, Any]:
        number = plain_count if METRICS[self.metric].is_count else plain
        entry: dict[str, Any] = {"value": number(self.value)}
        if self.cause:
            entry["cause"] = self.cause
        elif not math.isnan(self.low):
            entry |= {"low": self.low, "high": self.high, "se": plain(self.se), "rows": self.rows}
            if self.rows < min_rows:
                entry["unreliable"] = True
        if self.error > 0:
            entry["binning_error"] = self.error
        if change := self.change:
            entry |= {"champion": number(change.champion), "change": {"value": number(change.value)}}
            if not math.isnan(change.value + change.spread):
                low, high = change.bounds(0.025)
                entry["change"] |= {"low": low, "high": high, "se": plain(change.se)}
        return entry


def plain(number: float) -> float | None:
    """For strict JSON, which has no NaN."""
    return float(number) if math.isfinite(number) else None


def plain_count(number: float) -> float | None:
    return int(number) if float(number).is_integer() else plain(number)
