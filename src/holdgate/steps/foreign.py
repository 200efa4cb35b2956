"""Measure predictions made elsewhere into a run folder, which the validate step can take up."""

from holdgate.config import Config, Job
from holdgate.data.sources import Setting, origin
from holdgate.metrics.evaluation import Evaluation
from holdgate.report.html import render_html
from holdgate.steps.evaluate import Assessment
from holdgate.steps.measuring import measure_source, rivals_in
from holdgate.steps.start import Trigger, freeze
from holdgate.store.run import REPORT, Run


def evaluate_foreign(name: str, job: Job, setting: Setting, trigger: Trigger) -> tuple[Run, Evaluation]:
    suites = []
    if isinstance(job, Config) and job.suites.metrics:
        from holdgate.gate.suites import read_suite

        suites = [read_suite(setting.folder / path) for path in job.suites.metrics]
    evaluation, run = measure_source(job, setting, curves=True), Run.new(name)
    Assessment(evaluation, rivals_in(evaluation, job.rules)).save(run)
    if not job.rules:  # no validate step will follow to write it
        run.folder.write(REPORT, render_html({"name": name} | evaluation.to_dict()).encode())
    freeze(run, "predictions", job, trigger, {"source": origin(job.data, setting), "rivals": {}, "suites": suites})
    return run, evaluation
