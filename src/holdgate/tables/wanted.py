"""What a caller wants of a table, which guides how it is read."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Wanted:
    columns: Sequence[str]  # they single out the header and the separator, and are kept as written
    numbers: Sequence[str] = ()  # those of them that need not be kept as written
    labels: Sequence[str] = ()  # those that need not be if they begin as 0 and 1
    only: bool = False  # no other column is needed
    every_row: bool = False  # a row of gaps is a row
