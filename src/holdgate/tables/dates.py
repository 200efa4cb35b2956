"""Dates in their usual spellings."""

import warnings

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from holdgate.errors import InputError
from holdgate.tables.table import Table, is_text

_DAY_OR_MONTH_FIRST = r"^(\d{1,2})([/.-])(\d{1,2})[/.-](?:\d{4}|\d{2})\b"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = "(?i)" + "|".join(
    [
        r"^(?:1[89]|2\d)\d\d(?:[/.-]\d{1,2}[/.-]\d{1,2}|-[01]\d$)",
        _DAY_OR_MONTH_FIRST,
        rf"^(?:(?:0?[1-9]|1[0-2])[/-]|{_MONTH}[ -])(?:19|20)\d\d$",
        rf"^(?:[a-z]{{3,9}},? )?(?:\d{{1,2}}(?:st|nd|rd|th)?[ -]{_MONTH}|{_MONTH} \d{{1,2}}(?:st|nd|rd|th)?),?[ -]\d\d",
    ]
)


def date_share(column: pa.ChunkedArray) -> float:
    if not is_text(column):
        return float(pa.types.is_timestamp(column.type) or pa.types.is_date(column.type))
    return pc.mean(pc.match_substring_regex(pc.utf8_trim_whitespace(column), _DATE)).as_py() or 0.0


def read_dates(table: Table, name: str) -> tuple[pd.Series, bool | None]:
    """The column as UTC times with no zone, NaT where there is no date; and whether days were found to come first."""
    column = table.column(name)
    if not is_text(column) and date_share(column):
        return column.cast(pa.timestamp("us"), safe=False).to_pandas(), None
    text = pc.utf8_trim_whitespace(column if is_text(column) else column.cast(pa.string()))
    codes, distinct = pd.factorize(text.to_pandas())
    written = pd.Series(distinct)
    dates = _parse(written.where(written.str.match(r"\d{4}")), format="ISO8601")
    rest = written[dates.isna() & written.str.match(_DATE)]
    day_first = _day_first(rest, name, table.day_first)
    # One guessed format reads most of them quickly; the few left are parsed one at a time.
    for options in ({}, {"format": "mixed"}):
        for year_first, part in rest.groupby(rest.str.match(r"\d{4}")):
            dates = dates.fillna(_parse(part, dayfirst=bool(day_first) and not year_first, **options))
        rest = rest[dates[rest.index].isna()]
    return pd.Series(dates.array.take(codes, allow_fill=True)), day_first


def _parse(text: pd.Series, **options: object) -> pd.Series:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return pd.to_datetime(text, errors="coerce", utc=True, **options).dt.tz_localize(None).dt.as_unit("us")


def _day_first(text: pd.Series, name: str, stated: bool | None) -> bool | None:
    parts = text.str.extract(_DAY_OR_MONTH_FIRST).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    days_lead, months_lead = (first > 12).any(), (second > 12).any()
    if days_lead and months_lead:
        raise InputError(
            f"column {name!r} has the day first in {text[(first > 12).idxmax()]!r} but the month first in "
            f"{text[(second > 12).idxmax()]!r}. Write them one way, or set data.types: {{{name}: category}}."
        )
    if days_lead or months_lead:
        return bool(days_lead)
    if stated is not None or (first == second).all():
        return stated
    if (parts[1] == ".").all():
        return True
    raise InputError(
        f"column {name!r}: {text[(first != second).idxmax()]!r} could have the day or the month first. "
        "Set data.day_first to true or false."
    )
