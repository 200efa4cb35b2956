"""Turn rules into claims: rows of margins for GX to judge. Nothing here compares a margin with zero."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from holdgate.config.rules import COMPARISONS, EACH, Kind, Rule
from holdgate.errors import counted
from holdgate.metrics.evaluation import Evaluation
from holdgate.metrics.measurement import Measurement
from holdgate.store.records.assessment import Assessment, Rival
from holdgate.store.records.result import Observation, Subject


@dataclass(frozen=True)
class Check:
    """Each margin holds when it is zero or more."""

    assured: float  # the limit is met, by the pessimistic bound if the rule has a confidence; NaN if undefined
    possible: float  # it is met by the optimistic bound
    evidence: float = 0.0  # rows beyond min_rows
    best_case: float = 0.0  # for a group short of evidence: the exact optimistic bound meets it
    settled: float = 0.0  # nothing stands in the way of judging it, whatever `when_unsure` says
    comfort: float = 0.0  # a pass needs no warning
    finding: str = ""  # what was seen
    lacking: str = ""  # why the evidence may be short
    advice: str = ""  # what would settle it, should it be inconclusive
    observed: Observation | None = None

    @classmethod
    def impossible(cls, why: str, observed: Observation | None = None) -> "Check":
        return cls(0.0, 0.0, evidence=-1.0, lacking=why, observed=observed)


@dataclass(frozen=True)
class Claim:
    """One limit of a rule, or one guard."""

    checks: Sequence[Check] = ()
    subject: Subject = field(default_factory=lambda: Subject(rule=""))  # a guard's is filled in for it
    grouped: bool = False
    pass_when_unsure: bool = False
    skipped: str = ""  # why it does not apply


def rule_claims(rules: Sequence[Rule], assessment: Assessment) -> list[Claim]:
    evaluation = assessment.evaluation
    measured = _index(evaluation)
    compared = {
        name: _index(rival.evaluation) if rival.evaluation else measured for name, rival in assessment.rivals.items()
    }
    claims = []
    for rule in rules:
        labels = rule.labels(evaluation.classes, evaluation.positive)
        for kind, limit in rule.limits:
            about = {"rule": rule.text(kind), "severity": rule.severity, "metric": rule.metric, kind: limit}
            subject = Subject.model_validate(about)
            if kind in COMPARISONS and assessment.why_alone:
                claims.append(Claim(subject=subject, skipped=assessment.why_alone))
                continue
            table = compared.get(rule.rival, {}) if kind in COMPARISONS else measured
            found = [m for label in labels for m in table.get((rule.metric, label, rule.slicing), [])]
            whose = (assessment.rivals.get(rule.rival) or Rival()).whose
            checks = [limit_check(rule, kind, m, len(found), whose) for m in found]
            checks = checks or [Check.impossible("it was not measured")]
            if grouped := bool(rule.by) or rule.label == EACH:
                checks += _vanished(rule, labels, assessment)
            claims.append(Claim(checks, subject, grouped, pass_when_unsure=rule.when_unsure == "pass"))
    return claims


def _vanished(rule: Rule, labels: Sequence[str | None], assessment: Assessment) -> Iterator[Check]:
    """A group that is gone would otherwise be passed over, however the model now treats it."""
    for metric, label, by, name in assessment.facts.vanished if assessment.facts else ():
        if (metric, by) == (rule.metric, rule.slicing) and (label in labels or (label and rule.label == EACH)):
            group = " where ".join(filter(None, [label and f"class {label!r}", by and f"{by} is {name!r}"]))
            finding = f"the champion was judged on rows {'of' if label else 'where'} {group}, and they have vanished"
            observed = Observation(metric=metric, label=label, slice=name)
            advice = "mend the data, or accept that with holdgate promote"
            yield Check(0, 0, settled=-1, finding=finding, advice=advice, observed=observed)


def _index(evaluation: Evaluation) -> dict[tuple[str, str | None, str | None], list[Measurement]]:
    table: dict[tuple[str, str | None, str | None], list[Measurement]] = {}
    for m in evaluation.measurements:
        table.setdefault((m.metric, m.label, m.by), []).append(m)
    return table


def limit_check(rule: Rule, kind: Kind, m: Measurement, groups: int, whose: str) -> Check:
    """`groups` counts the checks of this claim, and `whose` names the rival of a comparison."""
    limit, compares = getattr(rule, kind), kind in COMPARISONS
    place = {"metric": m.metric, "label": m.label, "slice": m.slice, "rows": m.rows}
    observed = Observation(**m.figure(rule.min_rows).fields() | place)
    judged = m.change if compares else m
    if judged is None or (compares and observed.champion is None and not m.cause):
        observed.uncompared = True
        return Check.impossible(f"the champion has no {_subject(m)} to compare with", observed)

    direction = (1 if rule.definition.higher_is_better else -1) if compares else (1 if kind == "min" else -1)
    threshold = direction * limit if not compares else limit if kind == "min_better" else -limit
    observed.limit, observed.compares = direction * threshold, compares

    def margin(value: float) -> float:
        return (direction * value - threshold) / max(1.0, abs(threshold))

    def by_bound(pick: Callable[..., float], alpha: float) -> float:
        return pick(map(margin, judged.bounds(alpha)))

    alpha = 1 - (rule.confidence or 0.95)
    assured = possible = point = margin(judged.value) - judged.error
    advice, bounds = "", None
    if rule.confidence:
        assured, possible, bounds = by_bound(min, alpha), by_bound(max, alpha), judged.bounds(alpha)
        if rule.when_unsure == "pass":  # here the optimistic bound decides, so binning error counts against it
            possible, bounds = by_bound(max, alpha / groups) - 2 * judged.error, judged.bounds(alpha / groups)
        advice = rows_to_settle(judged.rows, point, assured, possible)
    return Check(
        assured,
        possible,
        evidence=judged.rows - rule.min_rows,
        best_case=by_bound(max, alpha / groups),
        comfort=point,
        finding=_finding(m, whose if compares else None, direction * threshold, bounds),
        lacking=f"{_subject(m)} rests on {counted(judged.rows, 'row')} of evidence, and needs {rule.min_rows}",
        advice=advice,
        observed=observed,
    )


def rows_to_settle(rows: int, point: float, assured: float, possible: float) -> str:
    """Bounds close in with the square root of the rows."""
    reach = point - assured if point > 0 else possible - point
    needed = rows * (reach / point) ** 2 if abs(point) > 1e-9 else math.inf
    if not needed < 1e9:
        return "it sits on the limit, so no number of rows is likely to settle it"
    rounding = 10 ** max(0, len(str(int(needed))) - 2)
    needed = max(math.ceil(needed / rounding) * rounding, rows + 1)
    return f"about {needed:,} rows of evidence would settle it, up from {rows:,}"


def shown(value: float, beside: float = math.nan) -> str:
    """Three decimals, or as many more as it takes not to look equal to the limit."""
    digits = 3
    while digits < 12 and abs(value - beside) > 1e-12 and round(value, digits) == round(beside, digits):
        digits += 1
    return f"{round(value, digits) + 0.0:,.{digits}f}".rstrip("0").rstrip(".")


def _subject(m: Measurement) -> str:
    return m.metric + (f" of {m.label}" if m.label else "") + (f" where {m.by} is {m.slice}" if m.by else "")


def _finding(m: Measurement, rival: str | None, limit: float, bounds: tuple[float, float] | None) -> str:
    if m.cause:
        return f"{_subject(m)} is undefined: {m.cause}"
    reach = ""
    if bounds and math.isfinite(sum(bounds)):
        reach = f" (one-sided bounds {shown(bounds[0], limit)} to {shown(bounds[1], limit)})"
    if rival and m.change:
        change = f"a change of {shown(m.change.value, limit)}{reach}"
        value = m.change.champion + m.change.value
        where = " on the rows both share" if abs(value - m.value) > 1e-9 else ""
        return f"{_subject(m)}{where} is {shown(value)} against {rival} {shown(m.change.champion)}, {change}"
    return f"{_subject(m)} is {shown(m.value, limit)}{reach}"
