"""Run a GX suite so that nothing can go missing unnoticed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from holdgate.errors import HoldgateError
from holdgate.store.folder import Folder

_TAG = "holdgate_position"


@dataclass(frozen=True)
class Validation:
    suite: Any
    outcome: Any
    results: list[Any]  # in the order the expectations were declared

    def save(self, folder: Folder, name: str) -> None:
        folder.write_json(
            f"gx_{name}.json", {"suite": self.suite.to_json_dict(), "result": self.outcome.to_json_dict()}
        )


def validate(
    frame: pd.DataFrame, name: str, expectations: Sequence[Any], every_row: bool = False, meta: Any = None
) -> Validation:
    """GX drops what it cannot load and reorders the rest, so results are matched by a tag and counted."""
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(mode="ephemeral", project_config=config)
    asset = context.data_sources.add_pandas("holdgate").add_dataframe_asset(name)
    batch = asset.add_batch_definition_whole_dataframe("whole").get_batch({"dataframe": frame})
    for position, expectation in enumerate(expectations):
        expectation.meta = (expectation.meta or {}) | {_TAG: position}
    suite = gx.ExpectationSuite(name=name, expectations=list(expectations), meta=meta)
    detail = {"result_format": "COMPLETE" if every_row else "SUMMARY", "return_unexpected_index_query": False}
    outcome: Any = batch.validate(suite, result_format=detail | {"partial_unexpected_count": 0 if every_row else 5})

    by_position = {result.expectation_config.meta.get(_TAG): result for result in outcome.results}
    if (
        not expectations
        or len(outcome.results) != len(expectations)
        or set(by_position) != set(range(len(expectations)))
    ):
        raise HoldgateError(
            f"GX returned {len(outcome.results)} results for the {len(expectations)} expectations of {name!r}, "
            "so there is no verdict."
        )
    return Validation(suite, outcome, [by_position[position] for position in range(len(expectations))])


def raised(result: Any) -> str | None:
    """The message, if the expectation raised rather than ran. GX reports that in two shapes."""
    info = result.exception_info or {}
    for each in [info] if "raised_exception" in info else info.values():
        if each["raised_exception"]:
            return str(each["exception_message"])
    return None
