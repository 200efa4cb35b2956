"""A Spark DataFrame as partitions. Only surveys and tallies travel to the driver."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import pyarrow as pa

from holdgate.config import Job
from holdgate.errors import InputError
from holdgate.tables.lake import BATCH_ROWS, Part
from holdgate.tables.locations import can_open
from holdgate.tables.parquet import refuse_table_formats
from holdgate.tables.predictions import columns_needed
from holdgate.tables.table import find_column


def read_with_spark(location: str, master: str) -> Any:
    if can_open(location):  # Spark may reach a store that fsspec cannot
        refuse_table_formats(location)
    try:
        from pyspark.errors import AnalysisException
        from pyspark.sql import SparkSession
    except ImportError:
        raise InputError("Spark needs the spark extra: pip install 'holdgate[spark]'.") from None
    builder = SparkSession.builder.appName("holdgate")
    session = (builder.remote(master) if master.startswith("sc://") else builder.master(master)).getOrCreate()
    try:
        return session.read.parquet(location)
    except AnalysisException as error:
        raise InputError(f"Spark cannot read it as Parquet: {str(error).splitlines()[0]}") from None


@dataclass(frozen=True)
class SparkPartitions:
    frame: Any
    names: list[str]

    @classmethod
    def of(cls, frame: Any, job: Job) -> "SparkPartitions":
        names = list({find_column(name, frame.columns): 0 for name in columns_needed(job).columns})
        # Columns go by position, because Spark reads dots and backticks in a name as syntax.
        numbered = frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))
        return cls(numbered.select(*(f"c{frame.columns.index(name)}" for name in names)), names)

    def rows(self) -> int:
        return self.frame.count()

    def fold(self, each: Callable[[pa.Table], Part], merge: Callable[[Part, Part], Part]) -> Part:
        names = self.names  # so that the closure does not carry the DataFrame

        def on_executor(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            results: list[Any] = []
            try:
                for table in _gather(batches):
                    results = [reduce(merge, [*results, each(table.rename_columns(names))])]
            except InputError as error:  # returned, so that Spark neither retries it nor wraps it in a Java trace
                results = [error]
            yield pa.record_batch([pa.array(map(pickle.dumps, results), pa.binary())], ["result"])

        def result(row: Any) -> Part:
            if isinstance(part := pickle.loads(row[0]), InputError):
                raise part
            return part

        # The shuffle lets all partitions run at once, while the driver takes their results a few at a time.
        results = self.frame.mapInArrow(on_executor, "result binary").repartition(16)
        return reduce(merge, map(result, results.toLocalIterator()))


def _gather(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Spark's batches are small, and each tally has a fixed cost."""
    held: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        held.append(batch)
        if sum(map(len, held)) >= BATCH_ROWS:
            yield pa.Table.from_batches(held)
            held = []
    if held:
        yield pa.Table.from_batches(held)
