"""Step 6: make the run's model the champion."""

from holdgate.errors import InputError, PromotionRefused
from holdgate.store.records.assessment import Assessment
from holdgate.store.records.card import Card
from holdgate.store.records.history import Decider
from holdgate.store.records.profile import Profile
from holdgate.store.records.result import Promotion, RunState, Verdict
from holdgate.store.records.run import RunKind, RunRecord
from holdgate.store.registry import Registry
from holdgate.store.run import Run
from holdgate.store.seal import SealedModel
from holdgate.store.version import version_folder

_KEPT_WITH_A_VERSION = (RunRecord.file, "rows.parquet", "predictions.parquet", Assessment.file)
_KEPT_IF_MADE = (Profile.file,)


def promote(run: Run, person: str | None = None, reason: str | None = None, request: str | None = None) -> Promotion:
    """Promote only on a recorded approval of this exact model, unless a person overrides it with a reason."""
    registry = Registry()
    entry = next(iter(registry.runs(run=run.id, name=run.name, kind=RunKind.TRAINING, judged=True)), None)
    if entry is None or entry.seal is None:
        raise PromotionRefused(f"run {run.id} has no verdict on a model of its own, so nothing is promoted.")
    if reason is not None and not (reason.strip() and person):
        raise InputError("an override needs a person and a reason.")
    if entry.verdict != Verdict.APPROVED and not reason:
        raise PromotionRefused(f"the verdict is {entry.verdict}, so nothing is promoted: {entry.reason}")

    if (champion := run.training.champion) and champion.seal == entry.seal:
        SealedModel.read(run.folder, entry.seal)
        registry.change_state(run.id, RunState.UNCHANGED)
        return Promotion(version=None, promotion=RunState.UNCHANGED)
    if not any(version.run == run.id for version in registry.versions(run.name).values()):
        if entry.state == RunState.SUPERSEDED and not reason:
            return Promotion(version=None, promotion=RunState.SUPERSEDED)
        if run.config.approval and not person:
            raise PromotionRefused("this model needs a person's approval, and has none.")
        _copy_to_version(run, entry.seal)
    overrides = entry.verdict != Verdict.APPROVED or entry.state in (RunState.REFUSED, RunState.SUPERSEDED)
    decider = Decider(actor=person or Decider().actor, reason=reason, request=request)
    number = registry.promote(run, entry, "override" if overrides else "promotion", decider)
    is_champion = registry.models()[run.name] == number
    return Promotion(version=number, promotion=RunState.PROMOTED if is_champion else RunState.SUPERSEDED)


def _copy_to_version(run: Run, seal: str) -> None:
    """The files mean nothing until the registry points at them."""
    if not all(map(run.folder.has, run.folder.load(Card).files)):
        raise PromotionRefused(f"the model of run {run.id} is gone; `holdgate prune` removes those of old runs.")
    target = version_folder(run.name, run.id)
    SealedModel.read(run.folder, seal).write(target)
    for name in (*_KEPT_WITH_A_VERSION, *filter(run.folder.has, _KEPT_IF_MADE)):
        target.write(name, run.folder.read(name))
