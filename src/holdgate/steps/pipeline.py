"""Whole jobs in one process, alerts included. Steps are imported as they are reached, so that progress shows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from holdgate.alerts import apprise_targets, broke
from holdgate.config import Config, Loaded
from holdgate.data.sources import Setting
from holdgate.steps.announce import announce, conclude


def run_pipeline(
    loaded: Loaded, setting: Setting | None = None, on_step: Callable[[str], None] = lambda step: None
) -> dict[str, Any]:
    with alerting_on_error(loaded.config):
        on_step("split")
        from holdgate.steps.split import split

        run = split(loaded, setting)
        on_step("train")
        from holdgate.steps import evaluate, promote, score, train, validate

        train.train(run)
        on_step("score")
        score.score(run)
        on_step("evaluate")
        evaluate.evaluate(run)
        on_step("validate")
        result = validate.validate(run)
        if result["verdict"] == "approved":
            on_step("promote")
            result |= {"promotion": "awaiting approval"} if promote.needs_approval(run) else promote.promote(run)
    return conclude(loaded.config, result, apprise_targets(loaded.config.alerts))


def run_monitor(loaded: Loaded, setting: Setting | None = None) -> dict[str, Any]:
    from holdgate.steps.monitor import monitor

    with alerting_on_error(loaded.config):
        result = monitor(loaded, setting)
    return conclude(loaded.config, result, apprise_targets(loaded.config.alerts))


def check_source(loaded: Loaded, curves: bool = False, report: str | None = None) -> dict[str, Any]:
    """Gate the table of predictions that the config names."""
    from holdgate.steps.measuring import measure_checked

    with alerting_on_error(loaded.config):
        evaluation, warnings = measure_checked(loaded, Setting(loaded.folder), curves)
        from holdgate.steps.check import check, metric_suites

        result: dict[str, Any] = {"name": loaded.config.name} | check(evaluation, loaded.config, metric_suites(loaded))
        result["warnings"] += warnings
    return conclude(loaded.config, result, apprise_targets(loaded.config.alerts), report)


@contextmanager
def alerting_on_error(config: Config) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        announce(broke(config.name, error), apprise_targets(config.alerts))
        raise
