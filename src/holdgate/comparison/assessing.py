"""Gather all that the gate reads of a run that trained."""

from contextlib import suppress

from holdgate.comparison.holdout import Holdout, fall_since_promotion
from holdgate.comparison.rivals import figures_at_promotion
from holdgate.comparison.scoring import ignored_among
from holdgate.config import Config
from holdgate.config.rules import BASELINE, CHAMPION
from holdgate.errors import HoldgateError, listing
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.labels import label_key
from holdgate.metrics.measurement import MIN_ROWS, TOLERANCE, Place
from holdgate.store.records.assessment import Assessment, FitRecord, Rival, ScoringRecord, TrainingFacts
from holdgate.store.records.result import Result
from holdgate.store.run import Run


def assess(run: Run, config: Config, curves: bool = False) -> Assessment:
    """Measure a run's stored predictions for these rules: its own, or others in a replay."""
    record, fit, scoring = run.training, run.folder.load(FitRecord), run.folder.load(ScoringRecord)
    holdout = Holdout(run, config, scoring.cutoff, curves)
    facts = TrainingFacts(
        run=f"{run.name} {run.id}",
        overlap=record.overlap,
        strongest_columns=fit.strongest_columns,
        unchanged=scoring.unchanged,
        causes=scoring.causes,
        failed_before=scoring.failed_before,
    )
    if scoring.unchanged or not record.rivals:
        assessment = Assessment(evaluation=holdout.measure(), facts=facts)
    else:
        assessment = _against_rivals(run, holdout, scoring, facts)
    assessment.seal = scoring.seal
    assessment.warnings[:0] = [*record.warnings, *filter(None, [fit.warning])]
    assessment.evaluation.notes[:0] = record.notes
    if (copies := record.near_copies) and copies.moved:
        assessment.evaluation.notes.append(f"Rows moved to training, where they have a near copy: {copies.rows:,}.")
    assessment.evaluation.learning_curve = fit.learning_curve
    return assessment


def _against_rivals(run: Run, holdout: Holdout, scoring: ScoringRecord, facts: TrainingFacts) -> Assessment:
    record = run.training
    champion, versions = record.rivals[CHAMPION], dict(record.rivals)
    if BASELINE in versions and versions[BASELINE].version in scoring.failures:
        del versions[BASELINE]  # its old figures would count a harder world against the challenger
    compared = {
        version: holdout.compare(version, scoring.failures.get(version.version))
        for version in dict.fromkeys(versions.values())
    }
    evaluation = compared[champion].evaluation
    assessment = Assessment(evaluation=evaluation, facts=facts, rivals=dict.fromkeys(versions, Rival()))
    for name, version in versions.items():
        if version != champion:
            assessment.rivals[name] = Rival(
                whose=f"version {version.version}'s", evaluation=compared[version].evaluation
            )
    assessment.warnings = [each.caveat for each in compared.values() if each.caveat]

    if ignored := ignored_among(list(champion.training.features), record.config):
        evaluation.notes.append(f"The champion is scored without {listing(ignored)}, which the config now ignores.")
    if not compared[champion].caveat:  # it was scored on today's rows, which may flatter it
        facts.drift = None if record.champion_by_key else holdout.champion_on_new_rows(champion)
        assessment.warnings += filter(None, [None if scoring.causes else fall_since_promotion(evaluation, champion)])
    facts.withdrawn = max((version.version for version in record.withdrawn if holdout.repeats(version)), default=None)
    facts.vanished = [
        place for place in _vanished(figures_at_promotion(champion), evaluation) if not holdout.only_aged(place)
    ]
    with suppress(HoldgateError):
        facts.earlier_warnings = Run(champion.name, champion.run).folder.load(Result).warnings

    baseline = versions.get(BASELINE, champion)
    if not ("regression" in record.config.waive or _clearly_better(compared[baseline].evaluation)):
        assessment.baseline = baseline.version
    return assessment


def _clearly_better(evaluation: Evaluation) -> bool:
    """Only then does the baseline move: one that followed every lucky figure would become hard to match."""
    change = evaluation.headline.change
    return change is None or change.bounds(0.05)[0] > TOLERANCE


def _vanished(before: Evaluation, now: Evaluation) -> list[Place]:
    """Classes and slices that had enough rows to be judged, and now have next to none."""
    rows = {tuple(map(label_key, m.place)): m.rows for m in now.measurements}
    return [
        m.place
        for m in before.measurements
        if (m.label or m.by)
        and m.rows >= MIN_ROWS
        and rows.get(tuple(map(label_key, m.place)), 0) < min(MIN_ROWS, m.rows * now.rows / before.rows / 4)
    ]
