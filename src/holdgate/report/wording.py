"""How every format words a result."""

from collections.abc import Mapping
from typing import NamedTuple

from holdgate.errors import counted
from holdgate.metrics.catalogue import METRICS
from holdgate.metrics.summary import ChangeFigure, Figure
from holdgate.store.records.result import CheckResult, Finding, Result, Verdict
from holdgate.store.records.run import RunKind

MARKS = {"pass": "✓", "fail": "✗", "inconclusive": "?", "skipped": "–", "warning": "!", "waived": "–"}
_WORST_FIRST = ("fail", "inconclusive", "warning", "pass", "waived", "skipped")
_MONITORED = {Verdict.APPROVED: "Healthy", Verdict.REJECTED: "Regressed", Verdict.INCONCLUSIVE: "Inconclusive"}


class Part(NamedTuple):
    """A class or a slice."""

    name: str
    rows: int
    metrics: Mapping[str, Figure]


def number(value: float | None, signed: bool = False) -> str:
    if value is None:
        return "undefined"
    sign = "+" if signed and value else ""
    if isinstance(value, int) or abs(value) >= 1000:
        return f"{value:{sign},.0f}"
    return f"{value:{sign}.3f}"


def interval(figure: Figure | ChangeFigure, signed: bool = False) -> str:
    if figure.low is None:
        return ""
    mark = "*" if isinstance(figure, Figure) and figure.unreliable else ""
    return f"{number(figure.low, signed)} to {number(figure.high, signed)}{mark}"


def status(finding: Finding) -> str:
    """The outcome as shown: a miss that does not block is a warning."""
    if finding.waived:
        return "waived"
    return "warning" if finding.warning or (finding.outcome.missed and finding.severity == "warn") else finding.outcome


def worst_first(result: Result) -> list[Finding]:
    """Damage leads, as it may explain the rest."""

    def rank(finding: Finding) -> int:
        return -1 if finding.guard == "damage" and finding.outcome.missed else _WORST_FIRST.index(status(finding))

    return sorted([*result.rules, *result.guards], key=rank)


def group_name(group: CheckResult) -> str:
    if group.slice:
        return ", ".join(filter(None, (group.label, group.slice)))
    return (group.metric or "") + (f" of {group.label}" if group.label else "")


def group_finding(finding: Finding, group: CheckResult) -> Finding:
    """One check of a rule, to be shown as the rule is."""
    subject = {"rule": group_name(group), "severity": finding.severity, "max": finding.max}
    return Finding(**group.fields() | subject)


def skipped_groups(finding: Finding, most: int = 8) -> str:
    names = [group_name(group) for group in finding.groups if group.outcome == "skipped"]
    more = f"; and {len(names) - most:,} more" if len(names) > most else ""
    return f"Skipped for lack of evidence: {'; '.join(names[:most])}{more}." if names else ""


def sentence(text: str) -> str:
    """Not capitalised when it starts with a metric's name, which is spelt as in a config."""
    return (text if text.split(" ")[0] in METRICS or "_" in text.split(" ")[0] else text[:1].upper() + text[1:]) + "."


def main_reason(result: Result, others_are: str = "below") -> str:
    """The first thing that blocks, in a sentence."""
    first, *others = result.blockers or [result.reason]
    return sentence(first[:1000]) + (
        f" Also in the way: {counted(len(others), 'other check')}, listed {others_are}." if others else ""
    )


def verdict_word(verdict: Verdict | None, kind: RunKind | None) -> str:
    if verdict is None:
        return "Evaluation"
    return _MONITORED[verdict] if kind == RunKind.MONITOR else verdict.capitalize()


def headline(result: Result) -> str:
    with_warnings = result.approved and result.warnings and result.kind != RunKind.MONITOR
    return verdict_word(result.verdict, result.kind) + (" with warnings" if with_warnings else "")


def subject(result: Result) -> str:
    """'114 hold-out rows, positive class malignant, cutoff 0.5'."""
    parts = [f"{result.rows:,} {'hold-out ' if result.split else ''}rows"]
    parts.append(f"positive class “{result.positive}”" if result.positive else f"{len(result.classes)} classes")
    if result.cutoff is not None:
        parts.append(f"cutoff {result.cutoff:.4g}")
    if result.champion_version:
        parts.append(f"champion version {result.champion_version}")
    return ", ".join(parts)


def filled_formula(name: str, result: Result) -> str:
    """The metric's formula with this run's counts in it."""
    matrix, text = result.confusion_matrix, METRICS[name].text
    actual, predicted = [sum(row) for row in matrix], [sum(column) for column in zip(*matrix, strict=True)]
    right, total = sum(row[code] for code, row in enumerate(matrix)), sum(actual)
    recalls = [f"{number(matrix[code][code])}/{number(rows)}" for code, rows in enumerate(actual) if rows]
    values = {
        "right": number(right),
        "total": number(total),
        "accuracy": number(right / total),
        "chance": number(sum(a * p for a, p in zip(actual, predicted, strict=True)) / total**2),
        "recalls": " + ".join(recalls if len(recalls) <= 4 else [*recalls[:3], "…"]),
        "classes": str(len(recalls)),
    }
    if result.positive is not None:
        yes = result.classes.index(result.positive)
        cells = {"tp": (yes, yes), "fn": (yes, 1 - yes), "fp": (1 - yes, yes), "tn": (1 - yes, 1 - yes)}
        values |= {cell: number(matrix[row][column]) for cell, (row, column) in cells.items()}
    elif name == "mcc":
        return "correlation between true and predicted classes"
    return text.format(**values)


def worst_classes(result: Result) -> list[Part]:
    """Lowest recall first."""
    rows = dict(zip(result.classes, result.class_rows, strict=True))
    classes = [Part(name, rows[name], metrics) for name, metrics in result.per_class.items()]
    return sorted(classes, key=lambda part: _worst_first(part, "recall")[1])


def worst_slices(result: Result) -> list[Part]:
    """Lowest accuracy first, those with enough rows to trust before the rest."""
    slices = [Part(f"{each.by} = {each.slice}", each.rows, each.metrics) for each in result.slices]
    return sorted(slices, key=lambda part: _worst_first(part, "accuracy"))


def breakdown_columns(parts: list[Part]) -> list[str]:
    """A rule may ask for a metric of only some of the parts."""
    wanted = ("accuracy", "recall", "precision", "f1", "roc_auc", "balanced_accuracy", "f1_macro")
    return [name for name in wanted if any(name in part.metrics for part in parts)][:5]


def _worst_first(part: Part, metric: str) -> tuple[bool, float]:
    figure = part.metrics.get(metric) or Figure()
    return figure.unreliable, 2.0 if figure.value is None else figure.value
