"""A config's whole plan in one process, alerts included. Steps are imported as reached, so that progress shows."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

from holdgate.config import ConfigFile
from holdgate.config.folder import refuse_clash
from holdgate.notify.alerts import apprise_targets
from holdgate.notify.announce import alerting_on_error, conclude
from holdgate.store.records.result import Result
from holdgate.store.records.run import RunKind
from holdgate.store.run import Run
from holdgate.tables.sources import ReadContext
from holdgate.workflows.breaks import record_break, starting
from holdgate.workflows.plan import Step, plan


def run_plan(
    file: ConfigFile, context: ReadContext | None = None, on_step: Callable[[str], None] = lambda step: None
) -> Result:
    with alerting_on_error(file.config):
        result = _follow(file, replace(context or ReadContext(), folder=file.folder), on_step)
    return conclude(file.config, result, apprise_targets(file.config.alerts))


def _follow(file: ConfigFile, context: ReadContext, on_step: Callable[[str], None]) -> Result:
    refuse_clash(file)
    first, *steps = plan(file)
    on_step(first)
    with starting(file.config.name, RunKind.TRAINING if first == Step.SPLIT else RunKind.PREDICTIONS):
        run = _begin(first, file, context)
    try:
        return _finish(run, steps, on_step)
    except (Exception, KeyboardInterrupt) as error:
        record_break(run, error)
        raise


def _finish(run: Run, steps: list[Step], on_step: Callable[[str], None]) -> Result:
    for step in steps[: steps.index(Step.VALIDATE) + 1]:
        on_step(step)
        result = getattr(import_module(f"holdgate.steps.{step}"), step)(run)
    if not result.approved or result.promotion or Step.PROMOTE not in steps:
        return result
    from holdgate.steps.promote import promote

    on_step(Step.PROMOTE)
    return result.model_copy(update=promote(run).fields())


def _begin(step: Step, file: ConfigFile, context: ReadContext) -> Run:
    if step == Step.SPLIT:
        from holdgate.steps.split import split

        return split(file, context)
    from holdgate.workflows.predictions import begin_with_predictions

    return begin_with_predictions(file.config.name, file.config, context)[0]
