"""Spreadsheets: xlsx, xls and ods."""

from collections.abc import Mapping, Sequence
from typing import IO, Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from holdgate.errors import InputError, listing, suggest
from holdgate.metrics.labels import spelling
from holdgate.tables.header import MAX_TITLE_ROWS, best_header, name_columns, require_header
from holdgate.tables.numbers import evident_decimal
from holdgate.tables.table import Table, fold, match_column
from holdgate.tables.wanted import Wanted

Rows = list[list[Any]]
_COVER_ROWS = 200


def read_sheet(file: IO[bytes], sheet: str | None, wanted: Wanted) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(file)
        name = book.sheet_names[0] if sheet is None else match_column(sheet, book.sheet_names)
        if name is None:
            raise InputError(f"there is no sheet {sheet!r}. {suggest(str(sheet), book.sheet_names)}")
        rows, others = _rows(book, name), [other for other in book.sheet_names if other != name]
        (named, *_), index = best_header(rows[: MAX_TITLE_ROWS + 20], wanted.columns)
        if sheet is None and wanted.columns and (named < 1 or len(rows) < _COVER_ROWS):
            _refuse_cover(name, rows, {other: _rows(book, other) for other in others}, wanted.columns)
    except CalamineError as error:
        raise InputError(f"cannot be read as a spreadsheet ({error}). Save it again, with no password.") from None

    if rows:
        require_header(rows[index], rows[index + 1 :], wanted.columns)
    if others and named < 1 and wanted.columns:
        raise InputError(
            f"the sheet {name!r} has no column {wanted.columns[0]!r}. "
            f"Set data.sheet (--sheet) to one of {listing(others)}."
        )
    if not rows:
        raise InputError(f"the sheet {name!r} is empty, so the table has no rows.")
    header = [spelling(cell) if isinstance(cell, float) else cell for cell in rows[index]]
    columns = {str(place): _column([row[place] for row in rows[index + 1 :]]) for place in range(len(header))}
    notes = [] if sheet else [f"Read the first sheet, {name!r}."]
    decimal = evident_decimal([cell for row in rows[index:][:200] for cell in row if isinstance(cell, str)])
    return name_columns(Table(pa.table(columns), decimal, point_is_usual=False, notes=notes), header, wanted.every_row)


def _rows(book: CalamineWorkbook, name: str) -> Rows:
    return book.get_sheet_by_name(name, load_merged_cells=False).to_python()


def _refuse_cover(name: str, rows: Rows, others: Mapping[str, Rows], expected: Sequence[str]) -> None:
    """A cover may well mention the label. But it is short, and has few of the table's other columns."""
    named, header = _header(rows, expected)
    for other, its_rows in others.items():
        its_named, its_header = _header(its_rows, expected)
        is_unlike = len(header & its_header) * 2 <= len(its_header) and len(its_rows) > len(rows)
        if its_named > 0 and (named < 1 or (its_named >= named and is_unlike)):
            raise InputError(
                f"the first sheet, {name!r}, looks like a cover or notes; the table seems to be on {other!r}. "
                "Name the sheet to read in data.sheet (--sheet)."
            )


def _header(rows: Rows, expected: Sequence[str]) -> tuple[int, set[str]]:
    (named, *_), index = best_header(rows[: MAX_TITLE_ROWS + 20], expected)
    return named, set(map(fold, rows[index])) - {""} if rows else set()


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
