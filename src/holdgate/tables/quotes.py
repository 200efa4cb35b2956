"""Two stray quotes turn the rows between them into one value, which is valid CSV and loses those rows."""

import re
from collections.abc import Sequence
from typing import IO, NamedTuple

import numpy as np

_NUMBER = re.compile(r"-?\d[\d.,e+-]*")


class Scan(NamedTuple):
    """A quick look at a file's bytes, to tell whether it needs a slow one."""

    quoted_lines: int  # how many lines it has, or 0 if it has no quote
    tail: str


def scan(file: IO[bytes]) -> Scan:
    breaks, has_quotes, tail = 0, False, b""
    while block := file.read(1 << 20):
        breaks += int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10)) or block.count(b"\r")
        has_quotes, tail = has_quotes or b'"' in block, (tail + block[-2000:])[-2000:]
    tail = tail.replace(b"\0", b"")
    return Scan(breaks + (not tail.endswith((b"\n", b"\r"))) if has_quotes else 0, tail.decode("latin-1"))


class RowShape:
    """What the rows of a table look like, from a sample of them."""

    def __init__(self, sample: Sequence[Sequence[str]], width: int, separator: str) -> None:
        rows = [row for row in sample if len(row) == width]
        self._values = [{_shape(row[place]) for row in rows} for place in range(width)]
        self._separator = separator

    def rows_within(self, row: Sequence[str]) -> int:
        """How many lines the row spans, if nearly all of them would pass for rows; otherwise 0."""
        lines = [line for line in self._separator.join(row).splitlines() if line.strip()]
        return len(lines) if len(lines) > 1 and sum(map(self._fits, lines)) > 0.9 * len(lines) else 0

    def _fits(self, line: str) -> bool:
        cells = line.split(self._separator)
        familiar = sum(bool(cell) and _shape(cell) in values for cell, values in zip(cells, self._values, strict=False))
        return len(cells) == len(self._values) and familiar >= max(1, (len(cells) - 1) // 3)


def _shape(cell: str) -> str:
    return "0" if _NUMBER.fullmatch(cell := cell.strip()) else cell
