"""One self-contained HTML file, and the page that lists the models."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from holdgate.errors import printable
from holdgate.metrics.definitions import METRICS
from holdgate.report import wording
from holdgate.report.wording import Document

MOST_CLASSES_IN_A_TABLE = 12
_SLIDER_FIELDS = ("cutoff", "tp", "fp", "tn", "fn", "accuracy", "precision", "recall", "f1", "tnr", "fpr")


def content_security_policy(script_hash: str | None) -> str:
    scripts = f"script-src '{script_hash}'; " if script_hash else ""
    return f"default-src 'none'; {scripts}style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"


def render_html(result: Document, past: Document | None = None) -> str:
    from holdgate.report.charts import charts, heat_map

    script = _asset("slider.js")
    script_hash = "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    curve = result.get("curves", {}).get("challenger", {}).get(result["positive"])
    return _render(
        "report.html",
        result=result,
        charts=charts(result, past),
        heat_map=heat_map if len(result["classes"]) > MOST_CLASSES_IN_A_TABLE else None,
        confusions=_commonest_confusions(result),
        slider=curve and {name: curve[name] for name in _SLIDER_FIELDS},
        script=script,
        policy=Markup(content_security_policy(script_hash)),
        gauge=_gauge,
    )


def render_models(models: Sequence[Document]) -> str:
    """Each is a model's history, with `link` on its runs."""
    return _render("models.html", models=models, trend=_trend)


def render_notice(message: str) -> str:
    return _render("notice.html", message=message)


def _render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(w=wording, style=_asset("style.css"), **values)


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("holdgate.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )


def _asset(name: str) -> Markup:
    return Markup((files("holdgate.report") / "templates" / name).read_text("utf-8"))


def _gauge(entry: Document) -> dict[str, Any] | None:
    """Where the interval, the value and the limit fall along a bar, in per cent."""
    compares = entry.get("compares", False)
    figures = entry.get("change", {}) if compares else entry
    if "limit" not in entry or figures.get("value") is None:
        return None
    marks = {"limit": entry["limit"]} | {key: figures.get(key, figures["value"]) for key in ("low", "value", "high")}
    start, span = min(marks.values()), (max(marks.values()) - min(marks.values())) or 1
    floor = METRICS[entry["metric"]].higher_is_better if compares else "max" not in entry
    places = {key: round(12 + 76 * (value - start) / span, 1) for key, value in marks.items()}
    return places | {"floor": floor, "compares": compares}


def _commonest_confusions(result: Document) -> list[tuple[float, str, str]]:
    classes = result["classes"]
    cells = [
        (count, true, predicted)
        for true, row in zip(classes, result["confusion_matrix"], strict=True)
        for predicted, count in zip(classes, row, strict=True)
        if count and true != predicted
    ]
    return sorted(cells, key=lambda cell: -cell[0])[:10]


def _trend(runs: Sequence[Document]) -> dict[str, Any] | None:
    name = "roc_auc" if runs[-1]["figures"].get("roc_auc") is not None else "balanced_accuracy"
    values = [value for run in runs if (value := run["figures"].get(name)) is not None]
    if not values:
        return None
    middle, span = (max(values) + min(values)) / 2, max(max(values) - min(values), 0.05)
    step = 112 / max(len(values) - 1, 1)
    points = [
        (round(4 + index * step, 1), round(16 - 24 * (value - middle) / span, 1)) for index, value in enumerate(values)
    ]
    return {"metric": name, "first": values[0], "last": values[-1], "points": points}
