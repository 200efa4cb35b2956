"""Turn labels, however they are typed or spelt, into small integer codes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,300})(?:\.0*|,00?)?", re.ASCII)
_DECIMAL = re.compile(r"[+-]?\d*\.\d{1,15}", re.ASCII)
_TRUTH = {"true": "1", "false": "0"}


def spelling(value: object) -> str:
    """How a label is shown: trimmed, with 1.0 as 1. Text such as 007 or 3.10 keeps its zeros."""
    text = unicodedata.normalize("NFC", str(value)).strip()
    return _without_empty_fraction(text) if isinstance(value, str) else _plain_number(text)


def label_key(value: object) -> str:
    """The same for every spelling of one label."""
    text = _without_empty_fraction(_folded(value if isinstance(value, str) else spelling(value)))
    return _TRUTH.get(text, text)


def value_key(value: object) -> str:
    """Also the same for 007 and 7, or 3.10 and 3.1: what is left of a code that was once taken for a number."""
    text = _plain_number(_folded(str(value)))
    return _TRUTH.get(text, text)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _without_empty_fraction(text: str) -> str:
    return text if text.isdigit() or not _WHOLE_NUMBER.fullmatch(text) else _plain_number(text)


def _plain_number(text: str) -> str:
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return str(int(whole[1]))
    return str(float(text)) if _DECIMAL.fullmatch(text) else text


def in_order(names: Iterable[str]) -> list[str]:
    """Numbers by size, then words alphabetically."""

    def place(name: str) -> tuple[float, str]:
        key = label_key(name)
        return (float(key) if _WHOLE_NUMBER.fullmatch(key) or _DECIMAL.fullmatch(key) else np.inf, key)

    return sorted(names, key=place)


def positions(labels: Iterable[object], names: Sequence[str]) -> list[int]:
    """Where each label is among the names, or -1. 7 stands for 007 only if neither list has both."""
    labels = list(labels)
    index = {label_key(name): place for place, name in enumerate(names)}
    places = [index.get(label_key(label), -1) for label in labels]
    if -1 not in places:
        return places
    by_value, taken = [value_key(name) for name in names], set(places)
    alike = Counter(by_value)
    free = {key: place for place, key in enumerate(by_value) if alike[key] == 1 and place not in taken}
    return [
        place if place >= 0 else free.pop(value_key(label), -1) for label, place in zip(labels, places, strict=True)
    ]


def position(label: object, names: Sequence[str]) -> int | None:
    place = names.index(label) if label in names else positions([label], names)[0]
    return None if place < 0 else place


@dataclass(frozen=True)
class Coded:
    """Row i holds names[codes[i]]; a code of -1 is a missing value."""

    codes: np.ndarray
    names: list[str]

    def under(self, names: Sequence[str]) -> np.ndarray:
        """The codes as positions in another list of names."""
        return _recode(self.codes, positions(self.names, names))

    def take(self, rows: np.ndarray) -> "Coded":
        return Coded(self.codes[rows], self.names)


def encode(values: Any) -> Coded:
    """Code a column of labels. Where one label has several spellings, the commonest names it."""
    codes, distinct = factorize(values)
    spellings = [_moment(value) if isinstance(value, np.datetime64) else spelling(value) for value in distinct]
    keys = [label_key(text) for text in spellings]
    order: Iterable[int] = range(len(keys))
    if len(set(keys)) < len(keys):
        rows = np.bincount(codes[codes >= 0], minlength=len(keys))
        order = sorted(order, key=lambda index: (rows[index], spellings[index]))
    names = {keys[index]: spellings[index] for index in order if keys[index]}
    index = {key: code for code, key in enumerate(names)}
    return Coded(_recode(codes, [index.get(key, -1) for key in keys]), list(names.values()))


def _moment(value: np.datetime64) -> str:
    """As a text file would have it."""
    return str(pd.Timestamp(value)).removesuffix(" 00:00:00")


def factorize(values: Any) -> tuple[np.ndarray, Sequence[Any]]:
    """Codes and distinct values exactly as given, by the quickest route for the type."""
    if isinstance(values, pd.Series) and isinstance(values.dtype, np.dtype):
        values = values.to_numpy()
    if isinstance(values, np.ndarray) and len(values):
        if values.dtype.kind in "bi" and (codes := _small_integers(values)) is not None:
            present = [code for code in range(codes.max() + 1) if (codes == code).any()]
            lookup = np.full(present[-1] + 1, -1)
            lookup[present] = range(len(present))
            return _recode(codes, lookup.tolist()), [values.dtype.type(code) for code in present]
        if values.dtype.kind == "U":
            return _fixed_width_text(values)
    return pd.factorize(values)


def _small_integers(values: np.ndarray) -> np.ndarray | None:
    if values.dtype.kind == "b":
        return values.view(np.int8)
    return values.astype(np.int8) if 0 <= np.bitwise_or.reduce(values) < 16 else None


def _fixed_width_text(values: np.ndarray) -> tuple[np.ndarray, Sequence[str]]:
    # Hashing the raw bytes spares making a Python string of every row.
    raw = pa.py_buffer(np.ascontiguousarray(values).view(np.uint8))
    coded = pa.FixedSizeBinaryArray.from_buffers(pa.binary(values.itemsize), len(values), [None, raw])
    coded = coded.dictionary_encode()
    return coded.indices.to_numpy(), np.frombuffer(b"".join(coded.dictionary.to_pylist()), values.dtype).tolist()


def _recode(codes: np.ndarray, lookup: list[int]) -> np.ndarray:
    small = np.min_scalar_type(-max(lookup, default=0) - 2)
    if lookup == list(range(len(lookup))):
        return codes.astype(small, copy=False)
    return np.array([*lookup, -1], small)[codes]
