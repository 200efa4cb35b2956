"""Gather all that the gate reads of a run that trained."""

from holdgate.comparison.holdout import Holdout, fall_since_promotion
from holdgate.config import Config
from holdgate.config.rules import AS_PROMOTED, CHAMPION
from holdgate.store.records.assessment import Assessment, FitRecord, Rival, ScoringRecord, TrainingFacts
from holdgate.store.records.run import TrainingRecord
from holdgate.store.run import Run


def assess(run: Run, config: Config, curves: bool = False) -> Assessment:
    """Measure a run's stored predictions for these rules: its own, or others in a replay."""
    record, fit, scoring = run.training, run.folder.load(FitRecord), run.folder.load(ScoringRecord)
    holdout = Holdout(run, config, scoring.cutoff, curves)
    facts = TrainingFacts(overlap=record.overlap, strongest_columns=fit.strongest_columns, unchanged=scoring.unchanged)
    if scoring.unchanged or not record.rivals:
        assessment = Assessment(evaluation=holdout.measure(), facts=facts)
    else:
        assessment = _against_rivals(holdout, record, scoring, facts)
    assessment.seal = scoring.seal
    assessment.warnings[:0] = [*record.warnings, *filter(None, [fit.warning])]
    assessment.evaluation.notes[:0] = record.notes
    assessment.evaluation.learning_curve = fit.learning_curve
    return assessment


def _against_rivals(
    holdout: Holdout, record: TrainingRecord, scoring: ScoringRecord, facts: TrainingFacts
) -> Assessment:
    champion = record.rivals[CHAMPION]
    compared = {
        version: holdout.compare(version, scoring.failures.get(version.version))
        for version in dict.fromkeys(record.rivals.values())
    }
    evaluation = compared[champion].evaluation
    rivals = {
        name: Rival(whose=f"version {version.version}'s", evaluation=compared[version].evaluation)
        if version != champion
        else Rival()
        for name, version in record.rivals.items()
    }
    warnings = [each.caveat for each in compared.values()]
    facts.withdrawn = max((version.version for version in record.withdrawn if holdout.repeats(version)), default=None)

    if not compared[champion].caveat:  # it was scored on today's rows, which may flatter or handicap it
        facts.drift = None if record.champion_by_key else holdout.champion_on_new_rows(champion)
        if scoring.damage:
            earlier, basis = holdout.compare_as_promoted(champion)
            rivals[AS_PROMOTED] = Rival(whose="the champion's earlier", evaluation=earlier)
            warnings.append(f"{scoring.damage}, so the regression guard also compares with {basis}")
        else:
            warnings.append(fall_since_promotion(evaluation, champion))
    return Assessment(evaluation=evaluation, rivals=rivals, facts=facts, warnings=list(filter(None, warnings)))
