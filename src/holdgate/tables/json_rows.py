"""JSON: an object per line, or an array of objects."""

import codecs
import json
from collections.abc import Mapping, Sequence
from typing import IO

from holdgate.errors import InputError
from holdgate.tables.table import Table


def read_json(file: IO[bytes]) -> Table:
    content = file.read().removeprefix(codecs.BOM_UTF8)
    rows = _array(content) if content.lstrip().startswith(b"[") else _lines(content)
    if len(rows) == 1 and rows[0] and all(isinstance(value, dict | list) for value in rows[0].values()):
        raise InputError("this JSON is one object of columns, not of rows. In pandas, save it with orient='records'.")
    return table_of_rows(rows)


def table_of_rows(rows: Sequence[Mapping[str, object]]) -> Table:
    names = dict.fromkeys(name for row in rows for name in row)
    return Table.of_columns([(name, [row.get(name) for row in rows]) for name in names])


def _array(content: bytes) -> list[Mapping[str, object]]:
    try:
        rows = json.loads(content)
    except ValueError as error:
        raise InputError(f"this is not a JSON array in UTF-8 ({error}). Mend it there.") from None
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise InputError(f"item {number:,} of the array is not a JSON object. Give an object for each row.")
    return rows


def _lines(content: bytes) -> list[Mapping[str, object]]:
    rows: list[Mapping[str, object]] = []
    for number, line in enumerate(content.splitlines(), 1):
        if line.strip():
            try:
                rows.append({**json.loads(line)})
            except (ValueError, TypeError):
                raise InputError(
                    f"line {number:,} is not a JSON object. Give one object per line, or an array of them, in UTF-8."
                ) from None
    return rows
