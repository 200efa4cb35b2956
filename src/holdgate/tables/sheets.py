"""Spreadsheets: xlsx, xls and ods."""

from collections.abc import Sequence
from typing import IO, Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from holdgate.errors import InputError, listing, suggest
from holdgate.metrics.labels import spelling
from holdgate.tables.header import MAX_TITLE_ROWS, best_header, name_columns
from holdgate.tables.numbers import evident_decimal
from holdgate.tables.table import Table, match_column


def read_sheet(file: IO[bytes], sheet: str | None, expected: Sequence[str]) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(file)
        name = book.sheet_names[0] if sheet is None else match_column(sheet, book.sheet_names)
        if name is None:
            raise InputError(f"there is no sheet {sheet!r}. {suggest(str(sheet), book.sheet_names)}")
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
    except CalamineError as error:
        raise InputError(f"cannot be read as a spreadsheet ({error}). Save it again, with no password.") from None

    (named, *_), index = best_header(rows[: MAX_TITLE_ROWS + 20], expected)
    if others := [other for other in book.sheet_names if other != name]:
        if named < 1 and expected:
            raise InputError(
                f"the sheet {name!r} has no column {expected[0]!r}. "
                f"Set data.sheet (--sheet) to one of {listing(others)}."
            )
    elif not rows:
        raise InputError(f"the sheet {name!r} is empty, so the table has no rows.")
    header = [spelling(cell) if isinstance(cell, float) else cell for cell in rows[index]] if rows else []
    columns = {str(place): _column([row[place] for row in rows[index + 1 :]]) for place in range(len(header))}
    notes = [] if sheet else [f"Read the first sheet, {name!r}."]
    decimal = evident_decimal([cell for row in rows[index:][:200] for cell in row if isinstance(cell, str)])
    return name_columns(Table(pa.table(columns), decimal, point_is_usual=False, notes=notes), header)


def _column(cells: list[Any]) -> pa.Array:
    cells = [None if cell == "" else cell for cell in cells]
    if all(type(cell) in (int, float, type(None)) for cell in cells):
        return pa.array(cells, pa.float64())
    # A number among text is written in a form that no decimal convention can misread.
    return pa.array([_unambiguous(cell) if cell is not None else None for cell in cells], pa.string())


def _unambiguous(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return str(int(cell)) if cell.is_integer() else f"{cell!r}0" if repr(cell)[-4:-3] == "." else repr(cell)
