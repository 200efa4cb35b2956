"""Categories, and the other spellings of those that training met."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from holdgate.errors import InputError, listing
from holdgate.metrics.labels import Coded, factorize, label_key, spelling, value_key
from holdgate.tables.reading import TableReading
from holdgate.tables.table import GAP_MARKS, Table, is_text

MAX_KEPT = 2_000
_NO_AND_YES = [
    ("0", "1"),  # which are also the keys of false and true
    ("f", "t"),
    ("n", "y"),
    ("no", "yes"),
    ("off", "on"),
    ("falsch", "wahr"),
    ("faux", "vrai"),
    ("falso", "verdadero"),
    ("falso", "verdadeiro"),
]
TRUTH = {word: truth for pair in _NO_AND_YES for truth, word in enumerate(pair)} | {"false": 0, "true": 1}


def read_text(table: Table, name: str) -> pa.Array:
    column = table.column(name)
    if is_text(column):
        text = pc.utf8_trim_whitespace(column)
        return pc.if_else(pc.equal(text, ""), None, text)
    if pa.types.is_integer(column.type):
        return column.cast(pa.string())
    codes, distinct = factorize(table.series(name))
    return pa.array([spelling(value) for value in distinct], pa.string()).take(pa.array(codes, mask=codes < 0))


def read_categories(table: Table, name: str, known: Sequence[str] | None = None) -> Coded:
    """With "" for a gap, and spelt as the `known` values are. A name may occur twice."""
    column = table.column(name)
    text = column if is_text(column) else pa.chunked_array(read_text(table, name))
    coded = text.dictionary_encode("encode").combine_chunks()
    names = [value or "" for value in pc.utf8_trim_whitespace(coded.dictionary).to_pylist()]
    if known:
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            _refuse_numbers_for_codes(name, names, known)
        names = _respelt(names, known)
    return Coded(coded.indices.to_numpy(), names)


def with_known_spellings(table: Table, reading: TableReading) -> Table:
    known = {name: column.values for name, column in reading.columns.items() if column.values}
    return table.with_columns({table.find(name): as_text(read_categories(table, name, known[name])) for name in known})


def as_text(categories: Coded) -> pa.Array:
    return pa.array([name or None for name in categories.names], pa.string()).take(categories.codes)


def values_in(table: Table, name: str) -> list[str] | None:
    coded = read_categories(table, name)
    if len(coded.names) > MAX_KEPT:
        return None
    rows = np.bincount(coded.codes).tolist()
    return [value for _, value in sorted(zip(rows, coded.names, strict=True), key=lambda pair: (-pair[0], pair[1]))]


def _respelt(names: list[str], known: Sequence[str]) -> list[str]:
    if set(names) <= (exact := set(known)):
        return names
    by_key = {label_key(value): value for value in reversed(known)}
    by_value = {value_key(value): value for value in reversed(known)}
    # A gap in a new spelling is the gap that training had. NA stays a category of its own if training had that too.
    gap = "" if "" in exact else next((value for value in known if label_key(value) in GAP_MARKS), "")
    others = dict.fromkeys(GAP_MARKS, gap)
    if pair := next((pair for pair in _NO_AND_YES if set(pair) <= by_key.keys()), None):
        others |= {word: by_key[pair[truth]] for word, truth in TRUTH.items()}

    def respelt(name: str) -> str:
        key = label_key(name)
        return by_key.get(key, others.get(key, by_value.get(value_key(name), name)))

    return [name if name in exact else respelt(name) for name in names]


def _refuse_numbers_for_codes(column: str, numbers: list[str], known: Sequence[str]) -> None:
    alike = Counter(map(value_key, set(map(label_key, known))))
    if number := next((number for number in numbers if alike[value_key(number)] > 1), None):
        codes = [value for value in known if value_key(value) == value_key(number)]
        raise InputError(
            f"column {column!r} holds the number {number}, which could be {listing(codes)}. Give it as text."
        )
