"""A config's whole plan in one process, alerts included. Steps are imported as reached, so that progress shows."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

from holdgate.config import ConfigFile
from holdgate.notify.alerts import apprise_targets
from holdgate.notify.announce import alerting_on_error, conclude
from holdgate.store.records.result import Result, RunState
from holdgate.store.run import Run
from holdgate.tables.sources import ReadContext
from holdgate.workflows.plan import Step, plan


def run_plan(
    file: ConfigFile, context: ReadContext | None = None, on_step: Callable[[str], None] = lambda step: None
) -> Result:
    with alerting_on_error(file.config):
        result = _follow(file, replace(context or ReadContext(), folder=file.folder), on_step)
    return conclude(file.config, result, apprise_targets(file.config.alerts))


def _follow(file: ConfigFile, context: ReadContext, on_step: Callable[[str], None]) -> Result:
    first, *steps = plan(file)
    on_step(first)
    run = _begin(first, file, context)
    verdict_at = steps.index(Step.VALIDATE)
    for step in steps[: verdict_at + 1]:
        on_step(step)
        result = getattr(import_module(f"holdgate.steps.{step}"), step)(run)

    from holdgate.steps.promote import needs_approval, promote

    if not result.approved or Step.PROMOTE not in steps:
        return result
    if Step.APPROVE in steps and needs_approval(run):
        return result.model_copy(update={"promotion": RunState.AWAITING_APPROVAL})
    on_step(Step.PROMOTE)
    return result.model_copy(update=promote(run).fields())


def _begin(step: Step, file: ConfigFile, context: ReadContext) -> Run:
    if step == Step.SPLIT:
        from holdgate.steps.split import split

        return split(file, context)
    from holdgate.workflows.predictions import begin_with_predictions

    return begin_with_predictions(file.config.name, file.config, context)[0]
