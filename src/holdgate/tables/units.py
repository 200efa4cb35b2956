"""What a number is counted in: a unit, a currency, a percentage, or a length of time."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from holdgate.errors import InputError
from holdgate.tables.reading import DURATION, ColumnReading
from holdgate.tables.table import is_text, without_gaps

CURRENCY = r"R\$|US\$|[$€£¥₹]"
_WORD = r"[A-Za-z°µ/]{1,12}[²³]?"
_AFTER_A_NUMBER = re.compile(rf"\d ({_WORD})$")
_NUMERAL = r"\d[eE][+-]?\d|[\d\s\x{a0}\x{202f}.,'’()+\-−–]"
_CLOCK = r"\d+:\d\d:\d\d(\.\d+)?"
_WITH_DAYS = rf"^(-?\d+ days?,? \+?{_CLOCK}|-?P(\d+D)?T(\d+H)?(\d+M)?([\d.]+S)?)$"
_DURATION = rf"{_WITH_DAYS}|^-?({_CLOCK}|\d+ days?)$"


def without_unit(text: pa.ChunkedArray, trained: ColumnReading | None = None) -> pa.ChunkedArray:
    """A unit that every value carries says nothing; one that only some carry ("5k") may change the number."""
    if trained:
        units = {unit for unit in trained.units if re.fullmatch(_WORD, unit)}
    else:
        numerals = text[:1000].filter(pc.match_substring_regex(text[:1000], r"\d")).to_pylist()
        units = {found[1] if found else "" for found in map(_AFTER_A_NUMBER.search, numerals)}
    if len(units) == 1 and (unit := units.pop()):
        return pc.replace_substring_regex(text, rf"\s*{re.escape(unit)}$", "")
    return text


def holds_durations(column: pa.ChunkedArray) -> bool:
    """Clock times alone do not count, as they may be times of day."""
    if not is_text(column):
        return pa.types.is_duration(column.type)
    values = without_gaps(column[:5000])
    if not pc.any(pc.match_substring_regex(values, _WITH_DAYS)).as_py():
        return False
    return pc.mean(pc.match_substring_regex(values, _DURATION)).as_py() >= 0.95


def read_seconds(column: pa.ChunkedArray) -> np.ndarray:
    if is_text(column):
        text = pc.utf8_trim_whitespace(column)
        column = pc.if_else(pc.match_substring_regex(text, _DURATION), text, None)
    return pd.to_timedelta(column.to_pandas(), errors="coerce").dt.total_seconds().to_numpy()


def units_in(column: pa.ChunkedArray, strays: list[str]) -> dict[str, str]:
    """Each unit, "" among them, with a value that has it. The strays have none."""
    if not is_text(column):
        if column.null_count == len(column):
            return {}
        example = column[0] if column[0].is_valid else column.drop_null()[0]
        return {DURATION if pa.types.is_duration(column.type) else "": str(example.as_py())}
    text = pc.utf8_trim_whitespace(column)
    text = text.filter(pc.and_not(pc.match_substring_regex(text, r"\d"), pc.is_in(text, pa.array(strays, text.type))))
    units = pc.replace_substring_regex(text, _NUMERAL, "")
    units = pc.if_else(pc.match_substring_regex(text, _DURATION), DURATION, units)
    return {unit: text[pc.index(units, unit).as_py()].as_py() for unit in pc.unique(units)[:100].to_pylist()}


def takes_bare_numbers(trained: ColumnReading) -> bool:
    """12.3 is surely 12.3 kg, but may be 12.3% or 1,230%, and seconds or days."""
    return "" in trained.units or not {"%", DURATION} & set(trained.units)


def refuse_other_units(column: pa.ChunkedArray, name: str, trained: ColumnReading) -> None:
    if takes_bare_numbers(trained) and not (is_text(column) or pa.types.is_duration(column.type)):
        return
    for unit, example in units_in(column, trained.strays).items():
        if unit in trained.units or (not unit and takes_bare_numbers(trained)):
            continue
        # Beside plain numbers a currency sign changes nothing, and "2A" is a stray rather than a measure.
        if trained.units or unit in ("%", DURATION) or _AFTER_A_NUMBER.search(example):
            was = " or ".join(filter(None, trained.units))
            raise InputError(
                f"column {name!r} was written {f'in {was}' if was else 'with no unit'} in training, but here holds "
                f"{example[:60]!r}. Write it {f'in {was}, with that unit' if was else 'as a plain number'}."
            )
