"""A table of predictions as evidence to measure: whole in memory, or tallied a part at a time."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from holdgate.config import Job
from holdgate.errors import InputError
from holdgate.metrics.evidence import Evidence, InMemory
from holdgate.tables.locations import download_if_unseekable, reading_faults
from holdgate.tables.parquet import is_parquet, parquet_dataset
from holdgate.tables.predictions import columns_needed, predictions_in
from holdgate.tables.sources import ReadContext, read_table
from holdgate.tables.table import Table

STREAM_ABOVE = 20_000_000


def read_evidence(job: Job, context: ReadContext, vet: Callable[[Table], None] | None) -> tuple[Evidence, list[str]]:
    """From the source that the job names, with notes on the reading. `vet` is shown the whole of it first."""
    needed = columns_needed(job)
    if (parts := _too_large(job, context)) is not None:
        if vet:
            raise InputError("data.key and suites.data are checked in memory. Remove them, or do not stream.")
        return _tallied(parts, job), []
    table = read_table(job.data, context, replace(needed, only=not vet))
    if vet:
        vet(table)
    return InMemory(predictions_in(table, job)), table.notes


def evidence_in(data: Any, job: Job) -> Evidence:
    """From a pandas or Spark DataFrame."""
    needed = columns_needed(job)
    if hasattr(data, "mapInArrow"):
        return _tallied(data, job)
    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
    return InMemory(predictions_in(Table.of_frame(frame, needed.columns), job))


def _too_large(job: Job, context: ReadContext) -> Any:
    """A Spark DataFrame or a Parquet dataset to take a part at a time; None to read the source whole."""
    how, location = job.predictions, context.locate(job.data.path or "")
    if how.spark:
        from holdgate.tables.spark import read_with_spark

        return read_with_spark(location, how.spark)
    with reading_faults(location):
        if not (job.data.path and how.stream is not False and is_parquet(location)):
            if how.stream:
                raise InputError("only Parquet can be streamed.")
            return None
        dataset = parquet_dataset(location, download_if_unseekable(location))
        limit = 0 if how.stream else math.inf if job.split.group else STREAM_ABOVE
        return dataset if dataset.count_rows() > limit else None


def _tallied(parts: Any, job: Job) -> Evidence:
    from holdgate.tables.lake import ParquetPartitions, tally_partitions
    from holdgate.tables.spark import SparkPartitions

    kind = SparkPartitions if hasattr(parts, "mapInArrow") else ParquetPartitions
    return tally_partitions(kind.of(parts, job), job)
