"""What a change to its input, or to the labels, does to a model's headline metric."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from holdgate.comparison.measuring import headline_request
from holdgate.comparison.scoring import Scorer
from holdgate.diagnosis.rows import Rows
from holdgate.metrics.evidence import InMemory
from holdgate.metrics.measurement import TOLERANCE, Measurement
from holdgate.metrics.measuring import Request, measure
from holdgate.metrics.predictions import Output, Predictions
from holdgate.store.records.card import Card
from holdgate.tables.table import Table

PRICED_ROWS = 4_000
_STACKED_CELLS = 8_000_000
# Does to sound values what seems to have been done to today's. Numbers come as floats, and categories as strings.
Imitation = Callable[[np.ndarray, np.random.Generator], np.ndarray]


class Price(NamedTuple):
    """In points of the headline metric: more is worse."""

    cost: float
    se: float = 0.0
    at_cutoff: float = 0.0  # a clear loss of balanced accuracy: shifted scores may rank well and yet cross the cutoff

    @property
    def proven(self) -> bool:
        return self.cost >= TOLERANCE and self.cost > 2.5 * self.se

    @property
    def evident(self) -> bool:
        """Enough where the data is plainly broken, and only the harm is in doubt."""
        return self.at_cutoff > 0 or (self.cost >= TOLERANCE / 2 and self.cost > 2 * self.se)

    @property
    def plausible(self) -> bool:
        """Enough where, besides, the column is known to bear on the label."""
        return self.cost + 1.5 * self.se >= TOLERANCE / 2


def shuffled(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(values)


def as_predictions(card: Card, truth: np.ndarray, *scores: np.ndarray, group: np.ndarray | None = None) -> Predictions:
    """Each of the scores has a column for each of the card's outputs."""
    positive = card.outputs.index(card.positive) if card.positive in card.outputs else None
    scored = [] if card.score_kind == "none" else range(len(card.outputs)) if positive is None else [positive]
    outputs = [
        Output(card.choose(each), {code: each[:, code].astype(float) for code in scored}, None) for each in scores
    ]
    return Predictions(card.outputs, positive, truth, outputs, group=group)


def headline_of(predictions: Predictions, intervals: bool = True) -> Measurement:
    return measure(InMemory(predictions), [headline_request(predictions)], intervals).headline


def price_between(
    card: Card, truth: np.ndarray, damaged: np.ndarray, sound: np.ndarray, group: np.ndarray | None = None
) -> Price:
    predictions = as_predictions(card, truth, damaged, sound, group=group)
    evaluation = measure(InMemory(predictions), [headline_request(predictions), Request("balanced_accuracy")])
    change, decisions = evaluation.headline.change, evaluation.measurements[-1].change
    if change is None or decisions is None or math.isnan(change.value + change.se):
        return Price(0.0)
    is_clear = -decisions.value > max(2 * TOLERANCE, 2.5 * decisions.se)
    return Price(-change.value, change.se, -decisions.value if is_clear else 0.0)


@dataclass(frozen=True)
class Trial:
    """A model, and sound rows that it did not train on, for trying damage out."""

    scorer: Scorer
    rows: Rows

    @cached_property
    def sound(self) -> np.ndarray:
        return self.scorer.scores(self.rows.table)

    def price(self, imitations: Mapping[str, Imitation]) -> Price:
        """Few rows are used several times, to average out which of them happen to be hit."""
        if not len(self.rows):
            return Price(0.0)
        repeats, rng = int(np.clip(PRICED_ROWS // 2 // len(self.rows), 1, 5)), np.random.default_rng(0)
        rows = np.tile(np.arange(len(self.rows)), repeats)
        table = self.rows.table.take(rows) if repeats > 1 else self.rows.table
        columns = {name: _imitated(table.column(name), imitate, rng) for name, imitate in imitations.items()}
        damaged = self.scorer.scores(table.with_columns(columns))
        group = rows if repeats > 1 else None
        return price_between(self.scorer.model.card, self.rows.truth[rows], damaged, self.sound[rows], group)

    def reliance(self, names: Sequence[str]) -> Iterator[float]:
        """What shuffling each column costs. They are scored several at once, as each call has a cost of its own."""
        table, card = self.rows.table, self.scorer.model.card
        order = np.random.default_rng(0).permutation(len(table))
        step = max(1, _STACKED_CELLS // max(1, len(table) * max(len(table.names), len(card.outputs))))
        for start in range(0, len(names), step):
            batch = names[start : start + step]
            stacked = [table.with_columns({name: table.column(name).take(order)}).arrow for name in batch]
            for damaged in np.split(self.scorer.scores(Table(pa.concat_tables(stacked))), len(batch)):
                yield self._sound_figure - self._figure(damaged)

    @cached_property
    def _sound_figure(self) -> float:
        return self._figure(self.sound)

    def _figure(self, scores: np.ndarray) -> float:
        return headline_of(as_predictions(self.scorer.model.card, self.rows.truth, scores), intervals=False).value


def _imitated(column: pa.ChunkedArray, imitate: Imitation, rng: np.random.Generator) -> pa.Array:
    if not pa.types.is_timestamp(column.type):
        return pa.array(imitate(column.to_numpy().copy(), rng), column.type, from_pandas=True)
    moments = imitate(column.cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy().copy(), rng)
    return pa.array(moments, from_pandas=True).cast(pa.int64(), safe=False).cast(column.type)
