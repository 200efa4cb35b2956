"""A measurement: one metric on one class and slice. A list of them is the table every later step reads."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator

from holdgate.metrics.catalogue import METRICS
from holdgate.metrics.intervals import exact_bounds, normal_bounds
from holdgate.metrics.summary import Figure

MIN_ROWS = 10
TOLERANCE = 0.01  # a change smaller than this is not worth a guard's attention

Place = tuple[str, str | None, str | None, str | None]
MaybeNaN = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]  # null in JSON


@dataclass(slots=True)
class Change:
    """The challenger minus the champion. NaN where either is undefined."""

    champion: MaybeNaN
    value: MaybeNaN
    se: MaybeNaN
    spread: MaybeNaN
    error: float
    rows: int

    def bounds(self, alpha: float) -> tuple[float, float]:
        low, high = (self.value, self.value)
        if not math.isnan(self.spread):
            low, high = normal_bounds(self.value, self.spread, alpha)
        return low - self.error, high + self.error

    def fields(self, number: Callable[[float], float | None]) -> dict[str, float | None]:
        if math.isnan(self.value + self.spread):
            return {"value": number(self.value)}
        low, high = self.bounds(0.025)
        return {"value": number(self.value), "low": low, "high": high, "se": plain(self.se)}


@dataclass(slots=True)
class Measurement:
    metric: str
    label: str | None  # None for a summary, and for the positive class of two
    by: str | None
    slice: str | None
    rows: int  # of evidence
    value: MaybeNaN  # NaN where undefined
    low: MaybeNaN
    high: MaybeNaN
    se: MaybeNaN
    spread: MaybeNaN
    trials: MaybeNaN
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

    def figure(self, min_rows: int = MIN_ROWS) -> Figure:
        return Figure.model_validate(self.fields(min_rows))

    def fields(self, min_rows: int = MIN_ROWS) -> dict[str, object]:
        number = plain_count if METRICS[self.metric].is_count else plain
        fields: dict[str, object] = {"value": number(self.value)}
        if math.isnan(self.value):
            fields["cause"] = self.cause
        elif not math.isnan(self.low):
            fields |= {"low": self.low, "high": self.high, "se": plain(self.se), "rows": self.rows}
            if self.rows < min_rows:
                fields["unreliable"] = True
        if self.error > 0:
            fields["binning_error"] = self.error
        if self.change:
            fields |= {"champion": number(self.change.champion), "change": self.change.fields(number)}
        return fields


def plain(number: float) -> float | None:
    """For strict JSON, which has no NaN."""
    return float(number) if math.isfinite(number) else None


def plain_count(number: float) -> float | None:
    return int(number) if float(number).is_integer() else plain(number)
