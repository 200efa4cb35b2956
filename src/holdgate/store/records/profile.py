"""profile.json: what a version's table looked like, and what its model made of it. It holds no rows."""

from pydantic import Field

from holdgate.config.schema import ColumnKind
from holdgate.record import Record
from holdgate.store.records.stored import Stored

Crosstab = list[list[int]]  # rows counted by the bins of two columns


class ColumnProfile(Record):
    kind: ColumnKind
    gaps: float  # a share of the rows, like all shares here
    quantiles: list[float] = Field(default_factory=list)  # of a number or a date
    spikes: list[tuple[float, float]] = Field(default_factory=list)  # numbers that many rows hold, with their shares
    levels: dict[str, float] = Field(default_factory=dict)  # a category's common values, commonest first
    moves_with_time: bool = False  # it is set per period, not per row, so new rows leave its range
    reliance: float = 0.0  # what shuffling it costs, in points of the headline metric; 0 if it was not tried
    with_label: Crosstab = Field(default_factory=list)
    steady_with_label: bool = True  # that relation held throughout the table's span of time
    partners: dict[str, Crosstab] = Field(default_factory=dict)  # the columns that it is most, and steadily, related to


class Profile(Stored):
    file = "profile.json"

    rows: int
    sampled: int  # the rows that the columns' figures come from
    classes: dict[str, int]  # rows of each, in the order of the model's outputs
    distinct: float  # the share of rows that have no copy
    exact_spelling: bool  # the model tells "North" from "north"
    columns: dict[str, ColumnProfile]
    # Changes that a person let through and that are still going on, each with the share of new rows that it hit.
    accepted: dict[str, float] = Field(default_factory=dict)
