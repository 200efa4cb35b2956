"""How a table was read in training, so that serving can read its input the same way."""

from holdgate.record import Record


class TableReading(Record):
    decimal: str | None = None
    day_first: bool | None = None
