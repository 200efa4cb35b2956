"""How a table was read in training, so that serving can read its input the same way."""

from pydantic import Field

from holdgate.record import Record

DURATION = "h:m:s"  # the unit of a length of time, which is read as seconds
SEVERAL_ZONES = "several"


class ColumnReading(Record):
    exact_name: bool = False  # another column had the same name but for case or spacing

    # A number or a date
    strays: list[str] = Field(default_factory=list)  # values that became gaps

    # A number
    units: list[str] = Field(default_factory=list)  # such as kg, % or $; and "" if others had none
    decimal: str | None = None  # unless it was a point that no reader would doubt
    thousands: bool = False  # whether it had thousands marks
    boolean: bool = False  # whether it held only 0 and 1

    # A date
    zone: str | None = None  # a name, an offset, or SEVERAL_ZONES
    day_first: bool | None = None

    # A category
    values: list[str] | None = None  # commonest first, with "" for a gap; None if there were too many to keep


class TableReading(Record):
    # For the columns that are not in `columns`.
    decimal: str | None = None
    day_first: bool | None = None

    columns: dict[str, ColumnReading] = Field(default_factory=dict)
    merges_categories: bool = False  # models of format 1 learnt 3.10 as 3.1, and None as a gap

    def of(self, name: str) -> ColumnReading:
        return self.columns.get(name) or ColumnReading()
