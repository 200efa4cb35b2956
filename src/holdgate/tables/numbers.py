"""Numbers as people write them: decimal commas, thousands marks, currency signs, percentages."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from holdgate.errors import InputError
from holdgate.tables.table import Table, is_text


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{2,3}})*[{thousands}]\d{{3}})"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"


_WRITTEN = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_UNIT = re.compile(r"\d( [A-Za-z°µ/]{1,12}[²³]?)$")
_TIDYING = [
    (r"^(-?)(R\$|US\$|[$€£¥₹])[\s\x{a0}]*|[\s\x{a0}]*[$€£¥₹%]$", r"\1"),
    (r"(\d)[ '’\x{a0}\x{202f}](\d{3})", r"\1\2"),
    (r"(\d)[ '’\x{a0}\x{202f}](\d{3})", r"\1\2"),  # again, because matches cannot overlap
    (r"^\(\$?(.*)\)$|^[−–](.*)$|^(.*\d)-$", r"-\1\2\3"),
    (r"^'", ""),
]


def evident_decimal(cells: Sequence[str]) -> str | None:
    """The decimal mark, if some of the cells can be read in one way only and none in the other way only."""
    point, comma = ({cell for cell in set(cells) if re.match(_WRITTEN[mark], cell.strip())} for mark in ".,")
    return {(True, False): ".", (False, True): ","}.get((bool(point - comma), bool(comma - point)))


def read_numbers(table: Table, name: str) -> np.ndarray:
    """The column as floats, with NaN for whatever is not a number."""
    column = table.column(name)
    if pa.types.is_decimal(column.type):  # through text, which rounds as a file of the same numbers would
        return column.cast(pa.string()).cast(pa.float64()).to_numpy()
    if not is_text(column):
        if pa.types.is_temporal(column.type):
            raise InputError(f"column {name!r} holds dates or times, not numbers.")
        return (column if column.type == pa.float32() else column.cast(pa.float64(), safe=False)).to_numpy()
    if table.decimal == "." or (table.decimal is None and table.point_is_usual):
        try:
            return column.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            pass
    text = pc.utf8_trim_whitespace(column)
    scale = pc.if_else(pc.ends_with(text, "%"), 100.0, 1.0)
    text = _tidy(text)
    fits = _fits(text)
    decimal = _decimal_mark(table, name, text, fits)
    text = pc.replace_substring(pc.if_else(fits[decimal], text, None), "," if decimal == "." else ".", "")
    return pc.divide(pc.replace_substring(text, ",", ".").cast(pa.float64()), scale).to_numpy()


def number_share(text: pa.ChunkedArray) -> float:
    """The share of the values that are numbers in either convention."""
    return pc.mean(pc.or_(*_fits(_tidy(text)).values())).as_py() or 0.0


def _tidy(text: pa.ChunkedArray) -> pa.ChunkedArray:
    # A unit that every value carries says nothing; one that only some carry ("5k") may change the number.
    numerals = text[:1000].filter(pc.match_substring_regex(text[:1000], r"\d")).to_pylist()
    units = {unit and unit[1] for unit in map(_UNIT.search, numerals)}
    if len(units) == 1 and (unit := units.pop()):
        text = pc.replace_substring_regex(text, re.escape(unit) + "$", "")
    if pc.any(pc.match_substring_regex(text, r"[^\w.,?+-]|\d-$")).as_py():
        for pattern, replacement in _TIDYING:
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _fits(text: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
    return {mark: pc.fill_null(pc.match_substring_regex(text, pattern), False) for mark, pattern in _WRITTEN.items()}


def _decimal_mark(table: Table, name: str, text: pa.ChunkedArray, fits: dict[str, pa.ChunkedArray]) -> str:
    def first(rows: pa.ChunkedArray) -> str | None:
        index = pc.index(pc.fill_null(rows, False), True).as_py()
        return None if index < 0 else f"{text[index].as_py()!r} (row {index + 1:,} of the data)"

    point, comma = first(pc.and_not(fits["."], fits[","])), first(pc.and_not(fits[","], fits["."]))
    if point and comma:
        raise InputError(
            f"column {name!r} mixes decimal points, as in {point}, with decimal commas, as in {comma}. "
            f"Write them one way, or set data.types: {{{name}: category}}."
        )
    if point or comma or table.decimal:
        return "." if point else "," if comma else str(table.decimal)
    doubtful = "," if table.point_is_usual else "[.,]"
    if example := first(pc.and_(fits["."], pc.match_substring_regex(text, doubtful))):
        raise InputError(
            f"column {name!r}: the mark in {example} could be a decimal mark or a thousands mark. "
            "Set data.decimal (--decimal) to '.' or ','."
        )
    return "."
