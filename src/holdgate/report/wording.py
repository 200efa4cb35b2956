"""How every format words a result. All take the document that `--json` prints."""

from collections.abc import Mapping
from typing import Any

from holdgate.metrics.definitions import METRICS

Document = Mapping[str, Any]

MARKS = {"pass": "✓", "fail": "✗", "inconclusive": "?", "skipped": "–", "warning": "!", "waived": "–"}
_WORST_FIRST = ("fail", "inconclusive", "warning", "pass", "waived", "skipped")


def number(value: float | None, signed: bool = False) -> str:
    if value is None:
        return "undefined"
    sign = "+" if signed and value else ""
    if isinstance(value, int) or abs(value) >= 1000:
        return f"{value:{sign},.0f}"
    return f"{value:{sign}.3f}"


def interval(entry: Document, signed: bool = False) -> str:
    if "low" not in entry:
        return ""
    return f"{number(entry['low'], signed)} to {number(entry['high'], signed)}" + (
        "*" if entry.get("unreliable") else ""
    )


def status(entry: Document) -> str:
    """The outcome as shown: a miss that does not block is a warning."""
    if entry.get("waived"):
        return "waived"
    missed = entry["outcome"] in ("fail", "inconclusive")
    return "warning" if entry.get("warning") or (missed and entry.get("severity") == "warn") else entry["outcome"]


def worst_first(result: Document) -> list[Document]:
    entries = [*result.get("rules", []), *result.get("guards", [])]
    return sorted(entries, key=lambda entry: _WORST_FIRST.index(status(entry)))


def group_name(group: Document) -> str:
    metric = group.get("metric", "") + (f" of {group['class']}" if group.get("class") else "")
    return metric if not group.get("slice") else ", ".join(filter(None, (group.get("class"), group["slice"])))


def skipped_groups(entry: Document, most: int = 8) -> str:
    names = [group_name(group) for group in entry.get("groups", []) if group["outcome"] == "skipped"]
    more = f"; and {len(names) - most:,} more" if len(names) > most else ""
    return f"Skipped for lack of evidence: {'; '.join(names[:most])}{more}." if names else ""


def sentence(text: str) -> str:
    """Not capitalised when it starts with a metric's name, which is spelt as in a config."""
    return (text if text.split(" ")[0] in METRICS or "_" in text.split(" ")[0] else text[:1].upper() + text[1:]) + "."


def main_reason(result: Document, others_are: str = "below") -> str:
    """The first thing that blocks, in a sentence."""
    first, *others = result.get("blockers") or [result["reason"]]
    return sentence(first[:600]) + (f" The same goes for {len(others):,} more, listed {others_are}." if others else "")


def headline(result: Document) -> str:
    if "verdict" not in result:
        return "Evaluation"
    if result.get("kind") == "monitor":
        return {"approved": "Healthy", "rejected": "Regressed", "inconclusive": "Inconclusive"}[result["verdict"]]
    return result["verdict"].capitalize() + (
        " with warnings" if result["verdict"] == "approved" and result.get("warnings") else ""
    )


def subject(result: Document) -> str:
    """'114 hold-out rows, positive class malignant, cutoff 0.5'."""
    parts = [f"{result['rows']:,} {'hold-out ' if 'split' in result else ''}rows"]
    parts.append(
        f"positive class “{result['positive']}”" if result["positive"] else f"{len(result['classes'])} classes"
    )
    if result.get("cutoff") is not None:
        parts.append(f"cutoff {result['cutoff']:.4g}")
    if result.get("champion_version"):
        parts.append(f"champion version {result['champion_version']}")
    return ", ".join(parts)


def filled_formula(name: str, result: Document) -> str:
    """The metric's formula with this run's counts in it."""
    matrix, text = result["confusion_matrix"], METRICS[name].text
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
    if result["positive"] is not None:
        yes = result["classes"].index(result["positive"])
        cells = {"tp": (yes, yes), "fn": (yes, 1 - yes), "fp": (1 - yes, yes), "tn": (1 - yes, 1 - yes)}
        values |= {cell: number(matrix[row][column]) for cell, (row, column) in cells.items()}
    elif name == "mcc":
        return "correlation between true and predicted classes"
    return text.format(**values)


def worst_classes(result: Document) -> list[tuple[str, int, Document]]:
    """Name, rows and metrics, lowest recall first."""
    rows = dict(zip(result["classes"], result["class_rows"], strict=True))
    classes = [(name, rows[name], metrics) for name, metrics in result.get("per_class", {}).items()]
    return sorted(classes, key=lambda each: _value(each[2], "recall"))


def worst_slices(result: Document) -> list[tuple[str, int, Document]]:
    """Lowest accuracy first, those with enough rows to trust before the rest."""
    slices = [
        (f"{part['by']} = {part['slice']}", part.get("rows", 0), part["metrics"]) for part in result.get("slices", [])
    ]
    return sorted(
        slices, key=lambda each: (each[2].get("accuracy", {}).get("unreliable", False), _value(each[2], "accuracy"))
    )


def breakdown_columns(parts: list[tuple[str, int, Document]]) -> list[str]:
    wanted = ("accuracy", "recall", "precision", "f1", "roc_auc", "balanced_accuracy", "f1_macro")
    return [name for name in wanted if parts and name in parts[0][2]][:5]


def _value(metrics: Document, name: str) -> float:
    value = metrics.get(name, {}).get("value")
    return 2.0 if value is None else value
