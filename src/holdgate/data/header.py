"""Find the header among title rows, and name the columns."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from holdgate.data.table import Table, fold, is_text, unique_names

MAX_TITLE_ROWS = 50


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
    """Columns arrive named by position. Blank rows, repeated headers and nameless columns are dropped."""
    arrow, notes = table.arrow, list(table.notes)
    names = [str(header[int(place)]).strip() for place in arrow.column_names]
    junk = None
    for name, column in zip(names, arrow.columns, strict=True):
        empty = pc.is_null(column)
        if is_text(column):
            empty = pc.or_(empty, pc.is_in(pc.utf8_trim_whitespace(column), pa.array(["", name])))
        junk = empty if junk is None else pc.and_(junk, empty)
        if not pc.any(junk).as_py():
            break
    else:
        arrow = arrow.filter(pc.invert(junk)) if junk is not None else arrow
    for place, name, column in zip(arrow.column_names, names, arrow.columns, strict=True):
        if not name and column.null_count < len(column):
            notes.append(f"Column {int(place) + 1} has no name, so it is left out.")
    named = [index for index, name in enumerate(names) if name]
    return replace(table, arrow=arrow.select(named).rename_columns(unique_names(filter(None, names))), notes=notes)
