"""A rule: limits on one metric, absolute or against a past champion."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from holdgate.errors import InputError, listing
from holdgate.metrics.catalogue import METRICS, find_metric
from holdgate.metrics.metric import Metric


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, bool | int | float) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | bool | float), Field(min_length=1)]
Names = Annotated[list[Text], BeforeValidator(_as_list, json_schema_input_type=Text | list[Text])]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Kind = Literal["min", "max", "max_worse", "min_better"]
KINDS: tuple[Kind, ...] = ("min", "max", "max_worse", "min_better")
COMPARISONS = KINDS[2:]
EACH = "each"
CHAMPION = "champion"
BASELINE = "baseline"  # the rival that small drops are added up against


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, serialize_by_alias=True, use_attribute_docstrings=True
    )


class Rule(Section):
    metric: str
    label: Text | None = Field(None, alias="class")
    """One class, or `each`."""
    by: Names = Field(default_factory=list)
    """Judge every slice of this column, or of these columns crossed."""
    min: Number | None = None
    max: Number | None = None
    max_worse: Number | None = Field(None, ge=0)
    """How much worse than the champion the metric may be."""
    min_better: Number | None = Field(None, ge=0)
    """How much better than the champion it must be."""
    against: Literal["champion", "best"] = "champion"
    confidence: Number | None = Field(None, gt=0.5, lt=1)
    """Judge the one-sided bound at this level, not the measured value."""
    when_unsure: Literal["inconclusive", "pass"] = "inconclusive"
    severity: Literal["block", "warn"] = "block"
    min_rows: int = Field(10, ge=1, strict=True)

    @field_validator(*KINDS, "confidence", "label", mode="before")
    @classmethod
    def _not_blank(cls, value: Any) -> Any:
        if value is None:
            raise ValueError("this is blank, so it would check nothing. Give it a value, or remove it.")
        return value

    @field_validator("metric")
    @classmethod
    def _known_metric(cls, name: str) -> str:
        return find_metric(name).name

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        metric = self.definition
        if not self.limits:
            raise ValueError("give a limit: min, max, max_worse or min_better.")
        for kind, limit in self.limits:
            low, high = (metric.low, metric.high) if kind in ("min", "max") else (0, metric.high - metric.low)
            if not low <= limit <= high:
                hint = f" For {limit:g}%, write {limit / 100:g}." if high == 1 and 1 < limit <= 100 else ""
                raise ValueError(f"{kind}: {limit:g} is outside the range of {metric.name}, {low:g} to {high:g}.{hint}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max, so no model could pass.")
        if self.label and not metric.per_class:
            raise ValueError(f"{metric.name} covers all the classes at once: remove class.")
        if self.confidence and metric.is_count:
            raise ValueError(f"{metric.name} is a count and has no interval: remove confidence, or use a rate.")
        if self.when_unsure == "pass" and not self.confidence:
            raise ValueError("when_unsure needs confidence, such as confidence: 0.95.")
        if self.against == "best" and not self.compares:
            raise ValueError("against needs max_worse or min_better.")
        return self

    @property
    def definition(self) -> Metric:
        return METRICS[self.metric]

    @property
    def limits(self) -> list[tuple[Kind, float]]:
        return [(kind, getattr(self, kind)) for kind in KINDS if getattr(self, kind) is not None]

    @property
    def compares(self) -> bool:
        return self.max_worse is not None or self.min_better is not None

    @property
    def slicing(self) -> str | None:
        return slicing_name(self.by) or None

    @property
    def rival(self) -> str:
        """Names the model that this rule compares with."""
        return CHAMPION if self.against == "champion" else f"best {self.metric} {self.label or ''}".strip()

    def text(self, kind: Kind) -> str:
        limit = f"{getattr(self, kind):.10g}"
        rival = "the champion" if self.against == "champion" else "the best past champion"
        subject = self.metric + (
            "" if not self.label else " of each class" if self.label == EACH else f" of {self.label}"
        )
        claim = {
            "min": f">= {limit}",
            "max": f"<= {limit}",
            "max_worse": f"at most {limit} worse than {rival}",
            "min_better": f"at least {limit} better than {rival}",
        }[kind]
        sliced = f" by {self.slicing}" if self.by else ""
        return f"{subject} {claim}{sliced}" + (f" ({self.confidence * 100:g}% confidence)" if self.confidence else "")

    def labels(self, classes: Sequence[str], positive: str | None) -> list[str | None]:
        """The classes this rule is about. None stands for the positive class of two, or for no single class."""
        from holdgate.metrics.labels import position  # brings pandas, which parsing a DAG must not

        if self.label == EACH:
            return list(classes)
        if self.label:
            if (code := position(self.label, classes)) is None:
                raise InputError(
                    f"the rule on {self.metric} names the class {self.label!r}; found: {listing(classes)}."
                )
            return [None if classes[code] == positive else classes[code]]
        if positive is None and self.definition.per_class:
            average = "" if self.definition.is_count else f", or use {self.metric}_macro"
            raise InputError(
                f"with {len(classes)} classes, {self.metric} needs a class: add class: each or one label{average}."
            )
        highest = self.definition.highest(binary=positive is not None)
        if any(limit > highest for kind, limit in self.limits) and highest < self.definition.high:
            raise InputError(f"with two classes, {self.metric} runs from 0 to {highest:g}: lower the rule's limit.")
        return [None]


def slicing_name(columns: Sequence[str]) -> str:
    return " / ".join(columns)


def require_blocking_limit(rules: Sequence[Rule]) -> None:
    """Comparisons alone would let any first model through."""
    if not any(rule.severity == "block" and (rule.min is not None or rule.max is not None) for rule in rules):
        raise InputError("there must be a blocking rule with min or max, such as {metric: recall, min: 0.8}.")
