"""The result of a run or a check: the document that `--json` prints, and that every report is made from."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from holdgate.metrics.summary import Figure, Summary
from holdgate.record import Record
from holdgate.store.records.diagnosis import Diagnosis
from holdgate.store.records.run import Identity, RunKind, SplitSummary
from holdgate.store.records.stored import Stored

Severity = Literal["block", "warn"]


class Verdict(StrEnum):
    APPROVED = "approved"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"


class Outcome(StrEnum):
    """Of one rule or guard, worst first."""

    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"
    SKIPPED = "skipped"

    @property
    def missed(self) -> bool:
        return self in (Outcome.FAIL, Outcome.INCONCLUSIVE)


class RunState(StrEnum):
    """Where a run stands. The registry records one for each."""

    RUNNING = "running"
    BROKE = "broke"
    MEASURED = "measured"  # it has no rules to be judged by
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"
    APPROVED = "approved"  # final for predictions and monitoring; a model is about to be promoted
    AWAITING_APPROVAL = "awaiting approval"
    REFUSED = "refused"
    SUPERSEDED = "superseded"  # a newer run or another champion came first
    UNCHANGED = "unchanged"  # it is the champion's own model
    PROMOTED = "promoted"
    OVERRIDDEN = "overridden"
    WITHDRAWN = "withdrawn"


class Observation(Figure):
    """The figure that a check is about."""

    metric: str | None = None
    label: str | None = Field(None, alias="class")
    slice: str | None = None
    limit: float | None = None
    compares: bool = False  # the limit is on the change from a rival
    uncompared: bool = False  # the rival has no such figure


class CheckResult(Observation):
    outcome: Outcome
    reason: str
    warning: bool = False


class Subject(Record):
    """One limit of a rule, or one guard."""

    rule: str
    severity: Severity = "block"
    guard: str | None = None
    waived: bool = False
    metric: str | None = None
    min: float | None = None
    max: float | None = None
    max_worse: float | None = None
    min_better: float | None = None


class Finding(CheckResult, Subject):
    """What became of a rule or a guard. Its figures are those of its worst check."""

    groups: list[CheckResult] = Field(default_factory=list)


class Decision(Record):
    verdict: Verdict | None = None
    reason: str = ""
    blockers: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    standing_warnings: list[str] = Field(default_factory=list)  # those that the champion's own run had too
    rules: list[Finding] = Field(default_factory=list)
    guards: list[Finding] = Field(default_factory=list)
    diagnosis: Diagnosis | None = None

    @property
    def new_warnings(self) -> list[str]:
        return [warning for warning in self.warnings if warning not in self.standing_warnings]


class Provenance(Record):
    source: str | None = None
    data_hash: str | None = None
    identity: Identity | None = None
    overlap: dict[str, int | None] = Field(default_factory=dict)
    libraries: dict[str, str] = Field(default_factory=dict)
    seal: str | None = None


class Promotion(Record):
    version: int | None = None
    promotion: RunState | None = None


class Result(Promotion, Decision, Summary, Stored):
    """Predictions that were only measured have no verdict, and a check has no run."""

    file = "result.json"

    name: str = "predictions"
    run: str | None = None
    kind: RunKind | None = None
    champion_version: int | None = None
    split: SplitSummary | None = None
    report: str | None = None
    provenance: Provenance | None = None
    delivery_failures: list[str] = Field(default_factory=list)

    @property
    def approved(self) -> bool:
        return self.verdict == Verdict.APPROVED

    def to_stored(self) -> dict[str, object]:
        return self.to_dict()

    def without_curves(self) -> "Result":
        """They are large, and only the HTML report draws them."""
        return Result(**{name: value for name, value in self.fields().items() if name != "curves"})
