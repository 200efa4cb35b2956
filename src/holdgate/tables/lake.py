"""Evaluate predictions too large for memory, in two passes over their partitions.

The first pass takes a small survey, which fixes the classes, the slices and the score bins. The second tallies
each partition against that survey, and the tallies are added up.
"""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from holdgate.config import Job
from holdgate.errors import InputError
from holdgate.metrics.classes import MAX_CLASSES, encode_labels, refuse_too_many_unlabelled
from holdgate.metrics.labels import encode, factorize
from holdgate.metrics.predictions import cross
from holdgate.metrics.tally import Bins, Tally
from holdgate.tables.parquet import INT96_UNIT
from holdgate.tables.predictions import columns_needed, predictions_in
from holdgate.tables.table import Table, find_column

Part = TypeVar("Part")
BATCH_ROWS = 500_000
SURVEY_ROWS = 60_000


class Partitions(Protocol):
    def rows(self) -> int: ...

    def fold(self, each: Callable[[pa.Table], Part], merge: Callable[[Part, Part], Part]) -> Part:
        """Apply `each` to every non-empty partition, and merge the results."""


@dataclass(frozen=True)
class ParquetPartitions:
    dataset: Any
    columns: list[str]

    @classmethod
    def of(cls, dataset: Any, job: Job) -> "ParquetPartitions":
        return cls(dataset, list({find_column(name, dataset.schema.names): 0 for name in columns_needed(job).columns}))

    def rows(self) -> int:
        return self.dataset.count_rows()

    def fold(self, each: Callable[[pa.Table], Part], merge: Callable[[Part, Part], Part]) -> Part:
        return reduce(merge, map(each, self._tables()))

    def _tables(self) -> Iterator[pa.Table]:
        import pyarrow.dataset
        import pyarrow.parquet

        # A file at a time, because a dataset scan reads ahead without bound when its consumer is slower.
        for part in self.dataset.get_fragments():
            in_path = pyarrow.dataset.get_partition_keys(part.partition_expression)
            options = {"buffer_size": 1 << 20, "pre_buffer": False, "coerce_int96_timestamp_unit": INT96_UNIT}
            with part.open() as source, pyarrow.parquet.ParquetFile(source, **options) as file:
                stored = [name for name in self.columns if name in file.schema_arrow.names]
                for batch in file.iter_batches(BATCH_ROWS, columns=stored):
                    columns = [
                        batch[name] if name in stored else pa.repeat(in_path.get(name), len(batch))
                        for name in self.columns
                    ]
                    yield pa.table(columns, schema=pa.schema(map(self.dataset.schema.field, self.columns)))


def tally_partitions(partitions: Partitions, job: Job) -> Tally:
    if job.split.group:
        raise InputError("intervals by group need all the rows in memory. Remove split.group, or do not stream.")
    if not (rows := partitions.rows()):
        raise InputError("the table has no rows.")
    survey = partitions.fold(partial(_survey, job, SURVEY_ROWS / rows), lambda a, b: pa.concat_tables([a, b]))
    lenient = job.model_copy(update={"data": job.data.model_copy(update={"max_unlabelled": 1.0})})
    layout = _predictions(Table(survey), lenient)
    slicings = {by: replace(coded, codes=coded.codes[:0]) for by, coded in layout.slicings.items()}
    bins = Bins.of(layout)
    tally = partitions.fold(
        partial(_tally, lenient, replace(bins, layout=replace(layout, slicings=slicings))), operator.add
    )
    refuse_too_many_unlabelled(f"column {job.data.label!r}", tally.unlabelled, rows, job.data.max_unlabelled)
    return replace(tally, bins=bins)


def _survey(job: Job, share: float, part: pa.Table) -> pa.Table:
    """A few rows of each label, and one of every prediction and slice."""
    table = Table(part)
    label = encode(table.series(str(job.data.label))).codes
    chosen = [np.arange(0)]
    if label.max() >= MAX_CLASSES:
        return part.slice(0, 10 * MAX_CLASSES)  # enough to be refused
    for code in range(label.max() + 1):
        rows = np.flatnonzero(label == code)
        wanted = min(len(rows), math.ceil(share * len(label) / (label.max() + 1)))
        chosen.append(
            rows[np.random.default_rng(code).integers(len(rows), size=wanted)] if wanted < len(rows) else rows
        )
    guesses = filter(None, (job.predictions.prediction, job.predictions.champion_prediction))
    codes = [factorize(table.series(name))[0] for name in guesses]
    codes += [cross(name, [table.series(c) for c in by], len(table)).codes for name, by in job.slicings.items()]
    labelled = np.flatnonzero(label >= 0)
    for column in codes:
        chosen.append(labelled[~pd.Series(column[labelled]).duplicated()][:20_000])
    return part.take(np.unique(np.concatenate([*chosen, [0]])))


def _tally(job: Job, bins: Bins, part: pa.Table) -> Tally:
    table = Table(part)
    if encode_labels(table.series(str(job.data.label)), bins.layout.classes).codes.max() < 0:
        return Tally(bins, 0, len(table), {}, {})
    return Tally.of(_predictions(table, job, bins.layout.classes), bins)


def _predictions(table: Table, job: Job, classes: list[str] | None = None) -> Any:
    try:
        return predictions_in(table, job, classes or ())
    except InputError as error:
        raise InputError(f"{error} (Rows are counted within one part of the table.)") from None
