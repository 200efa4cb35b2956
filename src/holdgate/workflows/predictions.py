"""Measure predictions made elsewhere. Imports no scikit-learn, and GX only for a config's own checks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from holdgate.comparison.measuring import measure_for_rules
from holdgate.config import Config, Job
from holdgate.config.rules import CHAMPION, Rule
from holdgate.errors import InputError
from holdgate.metrics.evaluation import Evaluation
from holdgate.store.records.assessment import Assessment, Rival
from holdgate.store.records.history import Trigger
from holdgate.store.records.result import Result
from holdgate.store.records.run import RunKind, RunRecord
from holdgate.store.run import REPORT, Run
from holdgate.tables.evidence import read_evidence
from holdgate.tables.sources import ReadContext, origin
from holdgate.tables.table import Table, about, release_memory


def measure_source(
    job: Job, context: ReadContext, vet: Callable[[Table], None] | None = None, **options: Any
) -> Evaluation:
    """The table of predictions that the job names."""
    if not (job.data.path or job.data.query):
        raise InputError("name the table of predictions: a file, or data.path or data.query in a config.")
    with about(origin(job.data, context)):
        evidence, notes = read_evidence(job, context, vet)
        release_memory()
        evaluation = measure_for_rules(evidence, job.rules, **options)
    return replace(evaluation, notes=notes + evaluation.notes)


def assess_source(job: Job, context: ReadContext, curves: bool) -> Assessment:
    """The same, once it has passed a config's data checks."""
    if not (isinstance(job, Config) and (job.suites.data or job.data.key)):
        return assessment_of(measure_source(job, context, curves=curves), job.rules)
    from holdgate.gate.data_checks import check_predictions
    from holdgate.gate.suites import read_suites

    suites, warnings = read_suites(context.folder, job.suites.data), []

    def vet(table: Table) -> None:
        warnings.extend(check_predictions(table, str(job.data.label), job.data.key, suites))

    return assessment_of(measure_source(job, context, vet, curves=curves), job.rules, warnings)


def assessment_of(evaluation: Evaluation, rules: Sequence[Rule], warnings: Sequence[str] = ()) -> Assessment:
    """The champion columns are the only past champion known here, so they are the best one too."""
    names = [CHAMPION, *(rule.rival for rule in rules)] if evaluation.champion else []
    return Assessment(evaluation=evaluation, rivals=dict.fromkeys(names, Rival()), warnings=list(warnings))


def begin_with_predictions(
    name: str, job: Job, context: ReadContext, trigger: Trigger | None = None
) -> tuple[Run, Evaluation]:
    """Measure into a run folder, which the validate step can take up."""
    from holdgate.store.registry import Registry

    record = RunRecord(kind=RunKind.PREDICTIONS, config=job, source=origin(job.data, context))
    if isinstance(job, Config) and job.suites.metrics:
        from holdgate.gate.suites import read_suites

        record.suites = read_suites(context.folder, job.suites.metrics)
    assessment, run = assess_source(job, context, curves=True), Run.new(name)
    run.folder.save(assessment)
    if not job.rules:  # no validate step will follow to write it
        from holdgate.report.html import render_html

        run.folder.write(REPORT, render_html(Result(name=name, **assessment.evaluation.summary().fields())).encode())
    Registry().begin(run, record, trigger)
    return run, assessment.evaluation
