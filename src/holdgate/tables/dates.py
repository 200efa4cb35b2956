"""Dates in their usual spellings."""

import warnings
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from holdgate.errors import InputError
from holdgate.tables.reading import SEVERAL_ZONES, ColumnReading
from holdgate.tables.table import Table, is_text
from holdgate.tables.zones import MOMENT, offsets_in, to_local, to_utc

_DAY_OR_MONTH_FIRST = r"^(\d{1,2})([/.-])(\d{1,2})[/.-](?:\d{4}|\d{2})\b"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = "(?i)" + "|".join(
    [
        r"^(?:1[89]|2\d)\d\d(?:[/.-]\d{1,2}[/.-]\d{1,2}|-[01]\d$)",
        r"^\d{4}[/-][01]\d[/-][0-3]\d\b",  # 9999-12-31 often stands for never
        _DAY_OR_MONTH_FIRST,
        rf"^(?:(?:0?[1-9]|1[0-2])[/-]|{_MONTH}[ -])(?:19|20)\d\d$",
        rf"^(?:[a-z]{{3,9}},? )?(?:\d{{1,2}}(?:st|nd|rd|th)?[ -]{_MONTH}|{_MONTH} \d{{1,2}}(?:st|nd|rd|th)?),?[ -]\d\d",
    ]
)


def date_share(column: pa.ChunkedArray) -> float:
    if not is_text(column):
        return float(pa.types.is_timestamp(column.type) or pa.types.is_date(column.type))
    return pc.mean(pc.match_substring_regex(pc.utf8_trim_whitespace(column), _DATE)).as_py() or 0.0


class Dates(NamedTuple):
    moments: pa.ChunkedArray  # in UTC, with no zone
    day_first: bool | None = None
    zone: str | None = None  # that they came in


def read_dates(table: Table, name: str, trained: ColumnReading | None = None) -> Dates:
    column, day_first = table.column(name), None
    if not is_text(column) and date_share(column):
        moments, zone = column.cast(MOMENT, safe=False), getattr(column.type, "tz", None)
        zoned = np.full(len(column), zone is not None)
        shifted = zone is not None and not to_local(moments, zone).equals(moments)
    else:
        text = pc.utf8_trim_whitespace(column if is_text(column) else column.cast(pa.string()))
        moments, day_first = _parse_text(text, name, table.day_first, trained)
        offsets = pc.if_else(moments.is_valid(), offsets_in(text), None)
        zones, zoned = pc.unique(offsets).drop_null().to_pylist(), offsets.is_valid().to_numpy()
        zone, shifted = SEVERAL_ZONES if len(zones) > 1 else next(iter(zones), None), bool(set(zones) - {"+00:00"})
        if zone and offsets.null_count > moments.null_count:  # those that have none are taken as UTC
            zone = "UTC"
    if trained and table.raw:
        moments = _in_trained_zone(moments, zoned, shifted, name, trained.zone)
    return Dates(moments, day_first, zone)


def _in_trained_zone(
    moments: pa.ChunkedArray, zoned: np.ndarray, shifted: bool, name: str, zone: str | None
) -> pa.ChunkedArray:
    if zone is None and shifted:
        raise InputError(
            f"column {name!r} had no time zone in training, but here it has one, so the times may not be on the same "
            "clock. Give them on training's clock, with no zone."
        )
    if zone is None or moments.filter(~zoned).null_count == (~zoned).sum():
        return moments
    if zone == SEVERAL_ZONES:
        raise InputError(f"column {name!r} had several UTC offsets in training, but here a time has none. Add it.")
    return pc.if_else(zoned, moments, to_utc(moments, zone))


def _parse_text(
    text: pa.ChunkedArray, name: str, stated: bool | None, trained: ColumnReading | None
) -> tuple[pa.ChunkedArray, bool | None]:
    """Also whether days were found to come first."""
    with suppress(pa.ArrowInvalid):
        return text.cast(MOMENT), stated
    distinct = pc.unique(text).drop_null()
    written = distinct.to_pandas()
    dates = _parse(written.where(written.str.match(r"\d{4}")), format="ISO8601")
    rest = written[dates.isna() & written.str.match(_DATE)]
    day_first = _day_first(rest, name, stated, trained.day_first if trained else None)
    # One guessed format reads most of them quickly; the few left are parsed one at a time.
    for options in ({}, {"format": "mixed"}):
        for year_first, part in rest.groupby(rest.str.match(r"\d{4}")):
            dates = dates.fillna(_parse(part, dayfirst=bool(day_first) and not year_first, **options))
        rest = rest[dates[rest.index].isna()]
    for place, value in rest[rest.str.contains(r"9999|0001|^\d{4}-")].items():  # too far off for pandas 2's arrays
        with suppress(ValueError, OverflowError):
            dates[place] = pd.Timestamp(value).as_unit("us").to_datetime64()
    return pa.chunked_array([pa.array(dates, MOMENT)]).take(pc.index_in(text, distinct)), day_first


def _parse(text: pd.Series, **options: object) -> pd.Series:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return pd.to_datetime(text, errors="coerce", utc=True, **options).dt.tz_localize(None).dt.as_unit("us")


def _day_first(text: pd.Series, name: str, stated: bool | None, trained: bool | None) -> bool | None:
    parts = text.str.extract(_DAY_OR_MONTH_FIRST).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    days_lead, months_lead = (first > 12).any(), (second > 12).any()
    if days_lead and months_lead:
        raise InputError(
            f"column {name!r} has the day first in {text[(first > 12).idxmax()]!r} but the month first in "
            f"{text[(second > 12).idxmax()]!r}. Write them one way, or set data.types: {{{name}: category}}."
        )
    doubtful = (first != second) & (first <= 12) & (second <= 12)
    if days_lead or months_lead:
        # Such a date must not be one day alone and another beside other rows.
        if stated is None and trained not in (None, days_lead) and doubtful.any():
            raise InputError(
                f"column {name!r} had the {'day' if trained else 'month'} first in training, but not in "
                f"{text[((first > 12) | (second > 12)).idxmax()]!r}, so {text[doubtful.idxmax()]!r} is in doubt. "
                "Write them as in training, or set data.day_first (predict: --day-first or --month-first)."
            )
        return bool(days_lead)
    if (known := trained if stated is None else stated) is not None or not doubtful.any():
        return known
    if (parts[1] == ".").all():
        return True
    raise InputError(
        f"column {name!r}: {text[doubtful.idxmax()]!r} could have the day or the month first. "
        "Set data.day_first to true or false (predict: --day-first or --month-first)."
    )
