"""Find the header among title rows, and name the columns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from holdgate.errors import InputError, counted, listing
from holdgate.tables.table import Table, fold, is_text, unique_names

MAX_TITLE_ROWS = 50
TOTAL = re.compile(r"\b((grand )?total[se]?( geral| general)?|totaal|sum|summe|gesamt)\b:?", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d[\d.,e+-]*")
_BLANK_OR_RULED = r"^\s*(:?[-=]{3,}:?)?\s*$"


def best_header(rows: Sequence[Sequence[object]], expected: Sequence[str]) -> tuple[tuple[int, ...], int]:
    """How convincing the likeliest header is, and its position.

    It names the most expected columns; then it is as wide as the rows below it, and the fullest.
    """
    wanted, best = {fold(name) for name in expected}, ((-1,), 0)
    widths = [len(row) if any(str(cell).strip() for cell in row) else 0 for row in rows]
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if widths[index]:
            below = list(filter(None, widths[index:]))[:20]
            fits = len(row) > 1 and below.count(len(row)) * 2 > len(below)
            merit = (len(wanted.intersection(map(fold, row))), fits, sum(bool(str(cell).strip()) for cell in row))
            if merit > best[0]:
                best = (merit, index)  # type: ignore[assignment]
    return best


def require_header(header: Sequence[object], below: Sequence[Sequence[object]], expected: Sequence[str]) -> None:
    """Where no expected column is named, the row taken for the header may be the first of the data."""
    if not expected or set(map(fold, expected)) & set(map(fold, header)):
        return
    columns = zip(header, *(row for row in below[:200] if len(row) == len(header)), strict=True)
    alike = [bool(_NUMBER.fullmatch(str(cell).strip())) or cell in others for cell, *others in columns if cell != ""]
    if sum(alike) * 2 >= max(len(alike), 1):
        raise InputError(
            f"there seems to be no header: the first row holds values ({listing(header, 4)}), and no column is named "
            f"{expected[0]!r}. Add a first row that names the columns."
        )


def name_columns(table: Table, header: Sequence[object], every_row: bool) -> Table:
    """Columns arrive named by position. Ruled rows, repeated headers, totals and nameless columns go.

    So do blank rows, unless `every_row` is wanted.
    """
    arrow, notes = table.arrow, list(table.notes)
    names = [str(header[int(place)]).strip() for place in arrow.column_names]
    if (junk := _rows_of_only(arrow, names, _is_not_data)) is not None:
        if every_row and (blank := _rows_of_only(arrow, names, _is_blank)) is not None:
            junk = pc.and_not(junk, blank)
            notes.append(f"Rows with no values, which are predicted all the same: {pc.sum(blank).as_py():,}.")
        if every_row and (rows := pc.sum(junk).as_py()):
            notes.append(f"Left out as ruled lines or repeats of the header: {counted(rows, 'row')}.")
        arrow = arrow.filter(pc.invert(junk))
    if word := _total(arrow, every_row):
        arrow = arrow[:-1]
        notes.append(f"The last row is marked {word!r}, so it is left out.")
    for place, name, column in zip(arrow.column_names, names, arrow.columns, strict=True):
        if not name and column.null_count < len(column):
            notes.append(f"Column {int(place) + 1} has no name, so it is left out.")
    named = [index for index, name in enumerate(names) if name]
    return replace(table, arrow=arrow.select(named).rename_columns(unique_names(filter(None, names))), notes=notes)


def _rows_of_only(
    arrow: pa.Table, names: list[str], test: Callable[[pa.ChunkedArray, str], pa.ChunkedArray]
) -> pa.ChunkedArray | None:
    """The rows whose every cell passes the test, if there are any."""
    rows = None
    for name, column in zip(names, arrow.columns, strict=True):
        passes = pc.fill_null(test(column, name), True) if is_text(column) else pc.is_null(column)
        rows = passes if rows is None else pc.and_(rows, passes)
        if not pc.any(rows).as_py():
            return None
    return rows


def _is_blank(text: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    return pc.equal(pc.utf8_trim_whitespace(text), "")


def _is_not_data(text: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    return pc.or_(pc.equal(pc.utf8_trim_whitespace(text), name), pc.match_substring_regex(text, _BLANK_OR_RULED))


def _total(arrow: pa.Table, every_row: bool) -> str | None:
    """The word that marks the last row as one of totals: its first value, found nowhere above."""
    if len(arrow) <= 2 or (every_row and all(column[-1].is_valid for column in arrow.columns)):
        return None  # a full row may be a customer called Total
    for column in arrow.columns:
        if (cell := column[-1].as_py()) not in (None, ""):
            is_total = isinstance(cell, str) and TOTAL.fullmatch(cell.strip())
            return cell.strip() if is_total and pc.index(column, cell).as_py() == len(column) - 1 else None
    return None
