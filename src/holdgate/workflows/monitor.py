"""Judge the champion on newly labelled rows, by the rules and against its own figures at promotion."""

from dataclasses import replace

import numpy as np

from holdgate.comparison.measuring import measure_outputs
from holdgate.comparison.rivals import figures_at_promotion
from holdgate.comparison.unpaired import compare_unpaired
from holdgate.config import Config, ConfigFile
from holdgate.config.kinds import refuse_predictions
from holdgate.config.rules import CHAMPION
from holdgate.config.schema import Source
from holdgate.errors import InputError
from holdgate.gate.suites import read_suites
from holdgate.metrics.classes import encode_labels
from holdgate.metrics.evaluation import Evaluation
from holdgate.models.loading import open_version
from holdgate.models.model import Model
from holdgate.notify.alerts import apprise_targets
from holdgate.notify.announce import alerting_on_error, conclude
from holdgate.splitting.identity import Hasher
from holdgate.splitting.seen import seen_by
from holdgate.steps.validate import validate
from holdgate.store.records.assessment import Assessment, Rival
from holdgate.store.records.history import Trigger
from holdgate.store.records.result import Result, Verdict
from holdgate.store.records.run import RunKind, RunRecord
from holdgate.store.registry import Registry
from holdgate.store.run import Run
from holdgate.store.version import Version
from holdgate.tables.categories import with_known_spellings
from holdgate.tables.columns import apply_kinds, refuse_lost_slices
from holdgate.tables.conforming import conform, reading_defaults
from holdgate.tables.dataset import code_columns, role_kinds
from holdgate.tables.sources import ReadContext, origin
from holdgate.tables.table import Table, about


class _NothingToJudge(Exception):
    pass


def run_monitor(file: ConfigFile, context: ReadContext | None = None) -> Result:
    """With alerts."""
    with alerting_on_error(file.config):
        result = monitor(file, context)
    return conclude(file.config, result, apprise_targets(file.config.alerts))


def monitor(file: ConfigFile, context: ReadContext | None = None, trigger: Trigger | None = None) -> Result:
    """The result has no run if there was nothing to judge."""
    context = replace(context or ReadContext(), folder=file.folder)
    refuse_predictions(file.config, file.origin)
    config, registry = _without_comparisons(file.config), Registry()
    source = (config.monitor and config.monitor.data) or config.data
    if not config.data.label or not (source.path or source.query):
        raise InputError(f"{file.origin}: monitoring needs data.label, and a path or a query.")
    try:
        if (champion := registry.champion(config.name)) is None:
            raise _NothingToJudge("there is no champion yet")
        evaluation = _measure_new_rows(champion, config, source, context)
    except _NothingToJudge as why:
        return Result(name=config.name, kind=RunKind.MONITOR, verdict=Verdict.INCONCLUSIVE, rows=0, reason=str(why))

    run = Run.new(config.name)
    run.folder.save(Assessment(evaluation=evaluation, rivals={CHAMPION: Rival()}))
    record = RunRecord(
        kind=RunKind.MONITOR,
        config=config,
        source=origin(source, context),
        rivals={CHAMPION: champion},
        suites=read_suites(file.folder, config.suites.metrics),
    )
    registry.begin(run, record, trigger)
    return validate(run)


def _without_comparisons(config: Config) -> Config:
    """They are about a challenger; here the regression guard compares the champion with itself."""
    absolute = {"max_worse": None, "min_better": None, "against": CHAMPION}
    rules = [rule.model_copy(update=absolute) for rule in config.rules]
    waived = [name for name in config.waive if name != "regression"]
    return config.model_copy(update={"rules": [rule for rule in rules if rule.limits], "waive": waived})


def _measure_new_rows(champion: Version, config: Config, source: Source, context: ReadContext) -> Evaluation:
    model, figures, label = open_version(champion), figures_at_promotion(champion), str(config.data.label)
    with about(origin(source, context)):
        table = model.read(source, context, code_columns(config), to_predict=False)
        labels = encode_labels(table.series(label), figures.classes)
        if not len(table := table.take(np.flatnonzero(labels.codes >= 0))):
            raise _NothingToJudge("no row has a label yet")
        typed = _typed(table, model, config)
        seen = seen_by(champion, Hasher(typed, label), config.data.key, list(model.card.features))
        if seen.trained is None and "overlap" not in config.waive:
            raise InputError(
                "the rows that trained the champion cannot be recognised here. Set data.key, or waive overlap."
            )
        new = np.flatnonzero((seen.judged_at < 0) & (True if seen.trained is None else ~seen.trained))
        if not len(new):
            raise _NothingToJudge(f"version {champion.version} has already seen every labelled row")
        outputs = [model.outputs(typed.take(new))]
        evaluation = measure_outputs(typed.take(new), config, figures.classes, outputs, model.cutoff, curves=True)

    evaluation = compare_unpaired(evaluation, figures)
    evaluation.notes += [*typed.notes, f"Rows left out because the champion has seen them: {len(table) - len(new):,}."]
    evaluation.notes.append("Here 'champion' figures are the same model's, at its promotion.")
    return evaluation


def _typed(table: Table, model: Model, config: Config) -> Table:
    """As the table that trained the model was, so that its rows and slices are recognised."""
    features, reading = model.card.features, model.card.reading
    typed = with_known_spellings(conform(table, features, reading), reading)
    refuse_lost_slices(table, typed, config.slice_columns)
    return apply_kinds(reading_defaults(typed, reading), role_kinds(table, config))
