"""Numbers as people write them: decimal commas, thousands marks, currency signs, percentages."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from holdgate.errors import InputError
from holdgate.tables.categories import TRUTH
from holdgate.tables.reading import DURATION, ColumnReading
from holdgate.tables.table import Table, is_text
from holdgate.tables.units import CURRENCY, holds_durations, read_seconds, without_unit


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{2,3}})*[{thousands}]\d{{3}})"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"


_WRITTEN = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_OTHER = {".": ",", ",": "."}
_TIDYING = [
    (rf"^(-?)({CURRENCY})[\s\x{{a0}}]*|[\s\x{{a0}}]*[$€£¥₹%]$", r"\1"),
    (r"(\d)[ '’\x{a0}\x{202f}](\d{3})", r"\1\2"),
    (r"(\d)[ '’\x{a0}\x{202f}](\d{3})", r"\1\2"),  # again, because matches cannot overlap
    (r"^\(\$?(.*)\)$|^[−–](.*)$|^(.*\d)-$", r"-\1\2\3"),
    (r"^'", ""),
]


def evident_decimal(cells: Sequence[str]) -> str | None:
    """The decimal mark, if some of the cells can be read in one way only and none in the other way only."""
    point, comma = ({cell for cell in set(cells) if re.match(_WRITTEN[mark], cell.strip())} for mark in ".,")
    return {(True, False): ".", (False, True): ","}.get((bool(point - comma), bool(comma - point)))


def read_numbers(table: Table, name: str, trained: ColumnReading | None = None) -> np.ndarray:
    """The column as floats, with NaN for whatever is not a number. A length of time is in seconds."""
    column = table.column(name)
    if pa.types.is_decimal(column.type):  # through text, which rounds as a file of the same numbers would
        return column.cast(pa.string()).cast(pa.float64()).to_numpy()
    if pa.types.is_duration(column.type):
        return read_seconds(column)
    if not is_text(column):
        if pa.types.is_temporal(column.type):
            raise InputError(f"column {name!r} holds dates or times, not numbers.")
        return (column if column.type == pa.float32() else column.cast(pa.float64(), safe=False)).to_numpy()
    if not (trained and trained.decimal == ",") and (plain := _plain(table, column)) is not None:
        return plain
    if DURATION in trained.units if trained else holds_durations(column):
        return read_seconds(column)
    text = pc.utf8_trim_whitespace(column)
    if trained and trained.boolean:
        word = pc.index_in(pc.utf8_lower(text), pa.array(TRUTH))
        text = pc.coalesce(pa.array(map(str, TRUTH.values()), text.type).take(word), text)
    scale = pc.if_else(pc.ends_with(text, "%"), 100.0, 1.0)
    text = _tidy(text, trained)
    fits = _fits(text)
    decimal = _decimal_mark(table, name, text, fits, trained)
    text = pc.replace_substring(pc.if_else(fits[decimal], text, None), _OTHER[decimal], "")
    return pc.divide(pc.replace_substring(text, ",", ".").cast(pa.float64()), scale).to_numpy()


def marks_in(table: Table, name: str) -> tuple[str | None, bool]:
    """The decimal mark, unless it is a point that no reader would doubt; and whether there are thousands marks."""
    column, decimal, thousands = table.column(name), table.decimal, False
    if is_text(column) and _plain(table, column) is None and not holds_durations(column):
        text = _tidy(pc.utf8_trim_whitespace(column))
        fits = _fits(text)
        mark = _decimal_mark(table, name, text, fits, None)
        thousands = bool(pc.any(pc.match_substring(text.filter(fits[mark]), _OTHER[mark])).as_py())
        decimal = mark if pc.any(pc.match_substring_regex(text.filter(fits[mark]), "[.,]")).as_py() else decimal
    return decimal if thousands or decimal == "," or not table.point_is_usual else None, thousands


def number_share(text: pa.ChunkedArray) -> float:
    """The share of the values that are numbers in either convention."""
    return pc.mean(pc.or_(*_fits(_tidy(text)).values())).as_py() or 0.0


def _plain(table: Table, text: pa.ChunkedArray) -> np.ndarray | None:
    if table.decimal == "." or (table.decimal is None and table.point_is_usual):
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.float64()).to_numpy()
    return None


def _tidy(text: pa.ChunkedArray, trained: ColumnReading | None = None) -> pa.ChunkedArray:
    text = without_unit(text, trained)
    if pc.any(pc.match_substring_regex(text, r"[^\w.,?+-]|\d-$")).as_py():
        for pattern, replacement in _TIDYING:
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _fits(text: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
    return {mark: pc.fill_null(pc.match_substring_regex(text, pattern), False) for mark, pattern in _WRITTEN.items()}


def _decimal_mark(
    table: Table, name: str, text: pa.ChunkedArray, fits: dict[str, pa.ChunkedArray], trained: ColumnReading | None
) -> str:
    def first(rows: pa.ChunkedArray) -> str | None:
        index = pc.index(pc.fill_null(rows, False), True).as_py()
        return None if index < 0 else f"{text[index].as_py()!r} (row {index + 1:,} of the data)"

    point, comma = first(pc.and_not(fits["."], fits[","])), first(pc.and_not(fits[","], fits["."]))
    if point and comma:
        raise InputError(
            f"column {name!r} mixes decimal points, as in {point}, with decimal commas, as in {comma}. "
            f"Write them one way, or set data.types: {{{name}: category}}."
        )
    evident = "." if point else "," if comma else table.decimal
    if evident and (table.decimal_is_stated or not trained):
        return evident
    # A value such as 1.234 must not be one number alone and another beside other rows.
    for mark in ".,":
        if example := first(pc.and_(pc.and_(*fits.values()), pc.match_substring(text, mark))):
            alone = _mark_alone(mark, table, trained)
            if not (alone or evident):
                raise InputError(
                    f"column {name!r}: the mark in {example} could be a decimal mark or a thousands mark. "
                    "Set data.decimal (--decimal) to '.' or ','."
                )
            if alone and evident and alone != evident:
                raise InputError(
                    f"column {name!r}: {example} would be read with {alone!r} as the decimal mark, as in training, but "
                    f"other values here have {evident!r}. Write them as in training, or set data.decimal (--decimal)."
                )
            evident = evident or alone
    return evident or "."


def _mark_alone(mark: str, table: Table, trained: ColumnReading | None) -> str | None:
    """The decimal mark for a value that has `mark` before three digits, with no other value to go by."""
    if trained and trained.decimal and (trained.thousands or trained.decimal == mark):
        return trained.decimal
    return "." if mark == "." and table.point_is_usual else None
