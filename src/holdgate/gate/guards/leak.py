"""No column gives the label away."""

from collections.abc import Sequence

from holdgate.config.rules import Rule
from holdgate.gate.claims import Check, Claim, shown
from holdgate.gate.guards import NO_TRAINING_ROWS
from holdgate.metrics.measurement import MIN_ROWS
from holdgate.store.records.assessment import Assessment

BLOCKS, WARNS = 0.975, 0.9


def claim(assessment: Assessment, rules: Sequence[Rule]) -> Claim:
    if not assessment.facts:
        return NO_TRAINING_ROWS
    checks = [_alone(name, strength) for name, strength in assessment.facts.strongest_columns]
    return Claim(checks or [Check.impossible(f"the test needs two classes with {MIN_ROWS} training rows each")])


def _alone(name: str, strength: float) -> Check:
    finding = f"column {name!r} alone predicts the label with balanced accuracy {shown(strength, BLOCKS)}"
    return Check(BLOCKS - strength, BLOCKS - strength, comfort=WARNS - strength, finding=finding)
