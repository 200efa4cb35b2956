"""What is wrong with the data, and where the model is weak."""

from typing import Literal

from pydantic import Field

from holdgate.record import Record


class Cause(Record):
    kind: str
    column: str | None  # None for the table as a whole
    rows: int
    effect: float | None  # in points of the headline metric
    text: str
    share_of_new_rows: float = 0.0  # where only those are hit, beside older rows that are sound

    @property
    def signature(self) -> str:
        """The same for the same change, met again."""
        return f"{self.kind}: {self.column}"


class Segment(Record):
    kind: Literal["weak", "regressed"]
    columns: list[str]
    rows: int
    text: str


class Diagnosis(Record):
    """The most harmful entry of each list is first."""

    causes: list[Cause] = Field(default_factory=list)
    segments: list[Segment] = Field(default_factory=list)
