"""Find the header among title rows, and name the columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from holdgate.tables.table import Table, fold, is_text, unique_names

MAX_TITLE_ROWS = 50
TOTAL = re.compile(r"\b((grand )?total[se]?( geral| general)?|totaal|sum|summe|gesamt)\b:?", re.IGNORECASE)
_BLANK_OR_RULED = r"^\s*(:?[-=]{3,}:?)?\s*$"


def best_header(rows: Sequence[Sequence[object]], expected: Sequence[str]) -> tuple[tuple[int, ...], int]:
    """How convincing the likeliest header is, and its position.

    It names the most expected columns; then it is as wide as the rows below it, and the fullest.
    """
    wanted, best = {fold(name) for name in expected}, ((-1,), 0)
    filled = [{fold(cell) for cell in row} - {""} for row in rows]
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if filled[index]:
            below = [len(other) for other, cells in zip(rows[index:], filled[index:], strict=True) if cells][:20]
            fits = len(row) > 1 and below.count(len(row)) * 2 > len(below)
            merit = (len(wanted & filled[index]), fits, sum(bool(str(cell).strip()) for cell in row))
            if merit > best[0]:
                best = (merit, index)  # type: ignore[assignment]
    return best


def name_columns(table: Table, header: Sequence[object]) -> Table:
    """Columns arrive named by position. Blank and ruled rows, repeated headers, totals and nameless columns go."""
    arrow, notes = table.arrow, list(table.notes)
    names = [str(header[int(place)]).strip() for place in arrow.column_names]
    junk = None
    for name, column in zip(names, arrow.columns, strict=True):
        empty = pc.is_null(column)
        if is_text(column):
            repeats = pc.equal(pc.utf8_trim_whitespace(column), name)
            empty = pc.fill_null(pc.or_(repeats, pc.match_substring_regex(column, _BLANK_OR_RULED)), True)
        junk = empty if junk is None else pc.and_(junk, empty)
        if not pc.any(junk).as_py():
            break
    else:
        arrow = arrow.filter(pc.invert(junk)) if junk is not None else arrow
    if word := _total(arrow):
        arrow = arrow[:-1]
        notes.append(f"The last row is marked {word!r}, so it is left out.")
    for place, name, column in zip(arrow.column_names, names, arrow.columns, strict=True):
        if not name and column.null_count < len(column):
            notes.append(f"Column {int(place) + 1} has no name, so it is left out.")
    named = [index for index, name in enumerate(names) if name]
    return replace(table, arrow=arrow.select(named).rename_columns(unique_names(filter(None, names))), notes=notes)


def _total(arrow: pa.Table) -> str | None:
    """The word that marks the last row as one of totals: its first value, found nowhere above."""
    for column in arrow.columns if len(arrow) > 2 else ():
        if (cell := column[-1].as_py()) not in (None, ""):
            is_total = isinstance(cell, str) and TOTAL.fullmatch(cell.strip())
            return cell.strip() if is_total and pc.index(column, cell).as_py() == len(column) - 1 else None
    return None
