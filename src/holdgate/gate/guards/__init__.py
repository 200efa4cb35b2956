"""A file for each guard that `config/guards.py` lists, with a function `claim(assessment, rules)`.

It returns a Claim, or None where the guard has nothing to say.
"""

from dataclasses import replace
from importlib import import_module

from holdgate.config import Config
from holdgate.config.guards import GUARDS
from holdgate.gate.claims import Claim
from holdgate.store.records.assessment import Assessment
from holdgate.store.records.result import Subject

NO_TRAINING_ROWS = Claim(skipped="not applicable: there are no training rows here")


def guard_claims(assessment: Assessment, config: Config) -> list[Claim]:
    claims = []
    for guard in GUARDS:
        subject = Subject(rule=f"{guard.name}: {guard.holds_when}", guard=guard.name, severity="block")
        if guard.name in config.waive:
            subject.waived = True
            claims.append(Claim(subject=subject, skipped="waived"))
        elif claim := import_module(f"{__name__}.{guard.name}").claim(assessment, config.rules):
            claims.append(replace(claim, subject=subject))
    return claims
