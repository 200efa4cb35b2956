"""Gate an evaluation of predictions made elsewhere, in one go."""

from collections.abc import Sequence
from typing import Any

from holdgate.config import Config, Loaded
from holdgate.gate.suites import Suite, read_suite
from holdgate.gate.verdict import decide
from holdgate.metrics.evaluation import Evaluation
from holdgate.steps.measuring import rivals_in


def check(evaluation: Evaluation, config: Config, suites: Sequence[Suite] = ()) -> dict[str, Any]:
    """The result document. Nothing is stored."""
    return evaluation.to_dict() | decide(config, evaluation, rivals_in(evaluation, config.rules), None, suites).document


def metric_suites(loaded: Loaded) -> list[Suite]:
    return [read_suite(loaded.folder / path) for path in loaded.config.suites.metrics]
