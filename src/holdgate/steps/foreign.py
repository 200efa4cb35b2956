"""Measure predictions made elsewhere into a run folder, which the validate step can take up."""

from holdgate.config import Config, Job, Loaded
from holdgate.data.sources import Setting, origin
from holdgate.metrics.evaluation import Evaluation
from holdgate.report.html import render_html
from holdgate.steps.evaluate import Assessment
from holdgate.steps.measuring import measure_checked, measure_source, rivals_in
from holdgate.steps.start import Trigger, freeze
from holdgate.store.run import REPORT, Run


def evaluate_foreign(name: str, job: Job, setting: Setting, trigger: Trigger) -> tuple[Run, Evaluation]:
    suites = []
    if isinstance(job, Config):
        loaded = Loaded(job, setting.folder, name)
        if job.suites.metrics:
            from holdgate.steps.check import metric_suites

            suites = metric_suites(loaded)
        evaluation, warnings = measure_checked(loaded, setting, curves=True)
    else:
        evaluation, warnings = measure_source(job, setting, curves=True), []
    run = Run.new(name)
    Assessment(evaluation, rivals_in(evaluation, job.rules), warnings=warnings).save(run)
    if not job.rules:  # no validate step will follow to write it
        run.folder.write(REPORT, render_html({"name": name} | evaluation.to_dict()).encode())
    freeze(run, "predictions", job, trigger, {"source": origin(job.data, setting), "rivals": {}, "suites": suites})
    return run, evaluation
