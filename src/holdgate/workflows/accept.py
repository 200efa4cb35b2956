"""Promote a held run on a person's word."""

from holdgate.errors import InputError, PromotionRefused
from holdgate.steps.promote import promote
from holdgate.store.history import find_run
from holdgate.store.records.history import Decider
from holdgate.store.records.result import Promotion, RunState


def accept(name: str, run_id: str, decider: Decider) -> Promotion:
    try:
        outcome = promote(find_run(name, run_id), decider.actor, decider.reason or "", decider.request)
    except PromotionRefused as error:  # nothing broke: the run that was named is the wrong one
        raise InputError(str(error)) from None
    if outcome.promotion == RunState.SUPERSEDED:
        number = outcome.version
        raise InputError(f"that run is version {number}. Restore it with: holdgate rollback {name} --to {number}")
    return outcome
