"""A model that was rolled back does not come back by itself."""

from collections.abc import Sequence

from holdgate.config.rules import Rule
from holdgate.gate.claims import Check, Claim
from holdgate.store.records.assessment import Assessment


def claim(assessment: Assessment, rules: Sequence[Rule]) -> Claim | None:
    if not (assessment.facts and (version := assessment.facts.withdrawn)):
        return None
    finding = f"version {version} came from the same data, is this very model, and was rolled back"
    return Claim([Check(-1, -1, finding=finding)])
