"""CSV and other delimited text."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Any

import charset_normalizer
import pyarrow as pa
import pyarrow.csv

from holdgate.config.schema import Source
from holdgate.errors import InputError, counted
from holdgate.tables.header import MAX_TITLE_ROWS, TOTAL, best_header, name_columns, require_header
from holdgate.tables.numbers import evident_decimal
from holdgate.tables.quotes import RowShape, scan
from holdgate.tables.table import Table, find_column, fold, is_text
from holdgate.tables.wanted import Wanted

Opener = Callable[[], IO[bytes]]

_HEAD_BYTES = 4 << 20
_SEPARATORS = "\t;|, "
_PLAIN_NUMBER = re.compile(r"-?\d{1,14}\.\d+(e[+-]?\d+)?|-?(0|[1-9]\d{0,8})|", re.ASCII)
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class _Layout:
    encoding: str
    separator: str
    header: list[str]
    header_line: int
    sample: list[list[str]]
    padded: bool  # spaces align the columns, or precede quotes
    keeps_empty_lines: bool = False


def read_delimited(opener: Opener, source: Source, wanted: Wanted) -> Table:
    layout = _sniff(opener, source, wanted.columns)
    require_header(layout.header, layout.sample, wanted.columns)
    decimal = source.decimal or evident_decimal([cell for row in layout.sample for cell in row])
    header = [name.strip() for name in layout.header]
    places = list(range(len(header)))
    if wanted.only:
        names = {fold(find_column(name, list(filter(None, header)))) for name in wanted.columns}
        places = [place for place in places if fold(header[place]) in names or place == places[-1]]

    # Parsing plain numbers as they are read saves time and memory. A surprise further down means reading as text.
    numeric, codes = {}, set(map(fold, wanted.columns)) - set(map(fold, wanted.numbers))
    for place in places:
        cells = [row[place] for row in layout.sample if len(row) == len(header)]
        if any(cells) and all(map(_PLAIN_NUMBER.fullmatch, cells)):
            whole = "." not in "".join(cells)
            # A code stays text, in case a later one is 007 or 3.10.
            is_binary_label = fold(header[place]) in map(fold, wanted.labels) and set(cells) <= {"0", "1", ""}
            if (is_binary_label or fold(header[place]) not in codes) and (whole or decimal == "."):
                numeric[str(place)] = pa.int64() if whole else pa.float64()
    # In a file of one column, a row of gaps is an empty line.
    layout = replace(layout, keeps_empty_lines=wanted.every_row and len(header) == 1)
    try:
        try:
            arrow, ragged = _parse(opener, layout, places, numeric, source)
        except pa.ArrowInvalid:
            arrow, ragged = _parse(opener, layout, places, {}, source)
    except (pa.ArrowInvalid, UnicodeError) as error:
        hint = "Save it as UTF-8, or set data.encoding." if "utf" in str(error).lower() else "Is a quote left open?"
        raise InputError(f"cannot be read as delimited text ({str(error)[:200]}). {hint}") from None

    last = arrow.columns[-1]
    if len(last) and is_text(last) and re.search(r"[\r\n].*[\r\n]\Z", last[-1].as_py() or "", re.DOTALL):
        raise InputError(f"a quote opened in row {len(last):,} of the data is never closed. Close or remove it.")
    with opener() as file:
        seen = scan(file)
    if seen.quoted_lines > layout.header_line + len(arrow):
        _refuse_swallowed_rows(opener, layout)
    notes = [f"Rows skipped for having the wrong number of fields: {ragged:,}."] if ragged else []
    table = name_columns(
        Table(arrow, decimal, point_is_usual=layout.separator != ";", notes=notes), header, wanted.every_row
    )
    # Only the other columns can tell whether a row is blank, or holds totals.
    if len(places) < len(header) and (len(table) < len(arrow) or TOTAL.search(seen.tail)):
        return read_delimited(opener, source, replace(wanted, only=False))
    return table


def _sniff(opener: Opener, source: Source, expected: Sequence[str]) -> _Layout:
    with opener() as file:
        head = file.read(_HEAD_BYTES)
    while len(head) > _HEAD_BYTES - 4096 and head[-1] >= 0x80:  # never cut a character in two
        head = head[:-2]
    encodings = [source.encoding] if source.encoding else ["utf_8", "utf_16", "cp1252"]
    # Judged by what decodes, not by a sample of the text, on which Windows-1252 can outscore UTF-8 that has symbols.
    match = charset_normalizer.from_bytes(head, cp_isolation=encodings, steps=1, chunk_size=1, threshold=10).best()
    if match is None or str(match).count("\0") > len(head) // 10:
        raise InputError(f"is not text in {' or '.join(encodings)}. Save it as CSV in UTF-8, or set data.encoding.")
    text = str(match)[: 1 << 20]
    if not text.strip():
        raise InputError("the file is empty, so the table has no rows.")
    if re.search(r"(?im)^@attribute\s", text[:100_000]) and re.search(r"(?im)^@relation\s", text[:100_000]):
        raise InputError("this is an ARFF file, which holdgate does not read. Save it as CSV or Parquet.")

    candidates = []
    for separator in source.separator or _SEPARATORS:
        lines, rows = zip(*islice(_rows(io.StringIO(text, newline=""), separator), MAX_TITLE_ROWS + 200), strict=True)
        (named, fits, *_), index = best_header(rows, expected)
        padded = separator == " " or f'{separator} "' in text
        layout = _Layout(match.encoding, separator, rows[index], lines[index], list(rows[index + 1 :]), padded)
        if _has_row_names(layout, text):
            layout, fits = replace(layout, header=["", *layout.header]), True
        candidates.append(((named, fits, separator != " ", len(rows[index]) > 1, -index), layout))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _has_row_names(layout: _Layout, text: str) -> bool:
    """R starts each row with its name, and gives that field no place in the header."""
    rows = [row for row in layout.sample if row]
    rows = rows[:-1] if len(text) == 1 << 20 else rows  # the last may be cut short
    if {len(row) for row in rows} != {len(layout.header) + 1} or not any(row[-1] for row in rows):
        return False
    names = {row[0] for row in rows}
    # Between commas, the field too many is more likely a decimal comma, unless the names are in R's quotes.
    quoted = f'"\n"{rows[0][0]}"{layout.separator}' in text.replace("\r", "")
    return len(names) == len(rows) and (quoted or (layout.separator != "," and len(rows) >= 5))


def _rows(lines: IO[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its last line."""
    trimmed = (line.strip(" \r\n") + "\n" for line in lines) if separator == " " else lines
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader)


def _body(opener: Opener, layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    with io.TextIOWrapper(opener(), layout.encoding, newline="") as lines:
        yield from (pair for pair in _rows(lines, layout.separator) if pair[0] > layout.header_line)


def _parse(
    opener: Opener, layout: _Layout, places: list[int], numeric: dict[str, pa.DataType], source: Source
) -> tuple[pa.Table, int]:
    names, ragged = [str(place) for place in range(len(layout.header))], []
    types = dict.fromkeys(names, pa.large_string()) | numeric
    if not layout.sample:
        return pa.schema((str(place), pa.string()) for place in places).empty_table(), 0

    def on_odd_row(row: Any) -> str:
        if not row.text.strip(layout.separator + ' \t"`\x1a'):
            return "skip"
        ragged.append(row)
        return "skip" if source.ragged_rows == "skip" else "error"

    encoding, skip = "utf8" if layout.encoding == "utf_8" else layout.encoding, layout.header_line
    file = opener()
    if layout.padded:
        file.close()
        tidy = io.StringIO()
        csv.writer(tidy, delimiter=layout.separator).writerows(row for _, row in _body(opener, layout))
        file, encoding, skip = io.BytesIO(tidy.getvalue().encode()), "utf8", 0
    try:
        with file:
            arrow = pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(column_names=names, skip_rows=skip, encoding=encoding, block_size=4 << 20),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=not layout.keeps_empty_lines,
                    invalid_row_handler=on_odd_row,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=[names[place] for place in places],
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
    except pa.ArrowInvalid:
        if ragged and source.ragged_rows == "refuse":
            raise _ragged_error(opener, layout) from None
        raise
    return arrow, len(ragged)


def _refuse_swallowed_rows(opener: Opener, layout: _Layout) -> None:
    shape, previous = RowShape(layout.sample, len(layout.header), layout.separator), layout.header_line
    for line, row in _body(opener, layout):
        if line > previous + 1 and (rows := shape.rows_within(row)):
            raise InputError(
                f"a quote on line {previous + 1:,} runs on to line {line:,}, and makes {rows:,} rows into one. "
                "Remove the stray quotes, or double them inside a quoted value."
            )
        previous = line


def _ragged_error(opener: Opener, layout: _Layout) -> InputError:
    width = len(layout.header)
    odd = (pair for pair in _body(opener, layout) if len(pair[1]) != width and "".join(pair[1]).strip())
    line, row = next(odd, (None, []))
    place = f"line {line:,} has {counted(len(row), 'field')}" if line else "a row has the wrong number of fields"
    return InputError(
        f"{place}, but the header on line {layout.header_line} has {width} (separator {layout.separator!r}). "
        "Mend the line or quote its values; or set data.separator; or set data.ragged_rows: skip."
    )
