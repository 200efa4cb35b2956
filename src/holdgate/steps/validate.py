"""Step 5: GX gives the verdict, which is recorded and reported."""

import pyarrow as pa

from holdgate.errors import InputError
from holdgate.gate.verdict import decide
from holdgate.report.html import render_html
from holdgate.store.history import history
from holdgate.store.records.assessment import Assessment, ScoringRecord
from holdgate.store.records.history import History, RunEntry
from holdgate.store.records.result import Decision, Provenance, Result, RunState
from holdgate.store.records.run import RunKind
from holdgate.store.registry import Registry
from holdgate.store.run import REPORT, Run


def validate(run: Run) -> Result:
    """A rejection is a result, not an error."""
    config, registry = run.config, Registry()
    [entry] = registry.runs(run=run.id)
    entry.verdict = None
    registry.record_verdict(entry, RunState.RUNNING)  # an earlier verdict must not outlive an attempt that breaks

    assessment = run.folder.load(Assessment)
    if (facts := assessment.facts) and facts.causes is None and not facts.unchanged:
        raise InputError(
            "an earlier holdgate scored this run, so its data was never diagnosed. Run again, from the split."
        )
    judgement = decide(config, assessment, run.record.suites)
    run.folder.write_table("checks.parquet", pa.Table.from_pandas(judgement.checks))
    for name, validation in judgement.validations.items():
        validation.save(run.folder, name)

    result = _result(run, assessment, judgement.decision)
    entry.verdict, entry.reason, entry.seal = result.verdict, result.reason.replace("\0", ""), assessment.seal
    entry.figures = {name: figure.value for name, figure in result.metrics.items()}
    run.folder.write(REPORT, render_html(result, _history_up_to(entry, registry)).encode())
    result = result.without_curves()
    run.folder.save(result)
    state = registry.record_verdict(entry, _state(run, result))
    if state in (RunState.AWAITING_APPROVAL, RunState.SUPERSEDED):
        result.promotion = state
    return result


def _state(run: Run, result: Result) -> RunState:
    if result.approved and run.record.kind == RunKind.TRAINING:
        if run.folder.load(ScoringRecord).unchanged:
            return RunState.UNCHANGED
        if run.config.approval:
            return RunState.AWAITING_APPROVAL
    return RunState(str(result.verdict))


def _result(run: Run, assessment: Assessment, decision: Decision) -> Result:
    record = run.record
    result = Result(
        name=run.name,
        run=run.id,
        kind=record.kind,
        champion_version=record.champion.version if record.champion else None,
        report=str(run.folder / REPORT),
        provenance=Provenance(source=record.source, seal=assessment.seal),
        **assessment.evaluation.summary().fields(),
        **decision.fields(),
    )
    if record.kind == RunKind.TRAINING:
        kept = {name: getattr(run.training, name) for name in Provenance.model_fields if name != "seal"}
        result.provenance = Provenance(seal=assessment.seal, **kept)
        result.split, result.version = run.training.split, None
    return result


def _history_up_to(entry: RunEntry, registry: Registry) -> History:
    past = history(registry, entry.name, last=60, kind=entry.kind)
    past.runs = [*(earlier for earlier in past.runs if earlier.at < entry.at), entry]
    return past
