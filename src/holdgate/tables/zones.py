"""Between UTC and the clock of a time zone. Times are Arrow timestamps with no zone."""

import re

import pyarrow as pa
import pyarrow.compute as pc

MOMENT = pa.timestamp("us")
_AFTER_A_TIME = (
    r"\d:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[AaPp][Mm]\s*)?"
    r"(?:Z|UTC|GMT|(?:UTC|GMT)?(?P<hours>[+-]\d\d):?(?P<minutes>\d\d)?)$"
)


def offsets_in(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """The offset that each time is written with, as +09:00; null where there is none."""
    parts = pc.extract_regex(text, _AFTER_A_TIME)
    hours, minutes = (pc.struct_field(parts, name).cast(pa.string()) for name in ("hours", "minutes"))
    hours = pc.if_else(pc.equal(hours, ""), "+00", hours)
    return pc.binary_join_element_wise(hours, pc.ascii_lpad(minutes, 2, "0"), ":")


def to_local(moments: pa.ChunkedArray, zone: str) -> pa.ChunkedArray:
    if (offset := _fixed_offset(zone)) is not None:
        return pc.add(moments, offset)
    return pc.local_timestamp(moments.cast(pa.timestamp("us", zone)))


def to_utc(clock: pa.ChunkedArray, zone: str) -> pa.ChunkedArray:
    """Where the clocks go back, a time is taken as the first of its two."""
    if (offset := _fixed_offset(zone)) is not None:
        return pc.subtract(clock, offset)
    return pc.assume_timezone(clock, zone, ambiguous="earliest", nonexistent="latest").cast(MOMENT)


def _fixed_offset(zone: str) -> pa.Scalar | None:
    if not (parts := re.fullmatch(r"([+-])(\d\d):?(\d\d)", "+00:00" if zone == "UTC" else zone)):
        return None
    return pa.scalar(int(f"{parts[1]}60") * (int(parts[2]) * 60 + int(parts[3])), pa.duration("s"))
