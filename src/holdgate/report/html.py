"""One self-contained HTML file, and the page that lists the models."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from holdgate.errors import printable
from holdgate.metrics.catalogue import METRICS
from holdgate.report import wording
from holdgate.report.fallback import or_plainly
from holdgate.store.records.history import History, RunEntry
from holdgate.store.records.result import Finding, Result

MOST_CLASSES_IN_A_TABLE = 12


class ModelOverview(NamedTuple):
    name: str
    champion: int | None
    runs: Sequence[RunEntry]
    monitor: RunEntry | None  # its latest check


class _Gauge(NamedTuple):
    """Where the limit, the interval and the value fall along a bar, in per cent."""

    limit: float
    low: float
    value: float
    high: float
    floor: bool  # values below the limit miss it
    compares: bool


class _Trend(NamedTuple):
    metric: str
    first: float
    last: float
    points: list[tuple[float, float]]


def content_security_policy(script_hash: str | None) -> str:
    scripts = f"script-src '{script_hash}'; " if script_hash else ""
    return f"default-src 'none'; {scripts}style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"


@or_plainly(lambda line: render_notice(line))
def render_html(result: Result, past: History | None = None) -> str:
    from holdgate.report.charts import charts, heat_map

    script = _asset("slider.js")
    script_hash = "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    curve = (result.curves or {}).get("challenger", {}).get(result.positive or "")
    return _render(
        "report.html",
        result=result,
        charts=charts(result, past),
        heat_map=heat_map if len(result.classes) > MOST_CLASSES_IN_A_TABLE else None,
        confusions=_commonest_confusions(result),
        slider=curve and curve.model_dump(exclude={"calibration"}),
        script=script,
        policy=Markup(content_security_policy(script_hash)),
        gauge=_gauge,
    )


def render_models(models: Sequence[ModelOverview], link: Callable[[RunEntry], str]) -> str:
    return _render("models.html", models=models, trend=_trend, link=link)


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


def _gauge(finding: Finding) -> _Gauge | None:
    figure = finding.change if finding.compares else finding
    if finding.limit is None or figure is None or figure.value is None:
        return None
    marks = [
        finding.limit,
        *(figure.value if mark is None else mark for mark in (figure.low, figure.value, figure.high)),
    ]
    start, span = min(marks), (max(marks) - min(marks)) or 1
    limit, low, value, high = (round(12 + 76 * (mark - start) / span, 1) for mark in marks)
    floor = METRICS[str(finding.metric)].higher_is_better if finding.compares else finding.max is None
    return _Gauge(limit, low, value, high, floor, finding.compares)


def _commonest_confusions(result: Result) -> list[tuple[float, str, str]]:
    classes = result.classes
    cells = [
        (count, true, predicted)
        for true, row in zip(classes, result.confusion_matrix, strict=True)
        for predicted, count in zip(classes, row, strict=True)
        if count and true != predicted
    ]
    return sorted(cells, key=lambda cell: -cell[0])[:10]


def _trend(runs: Sequence[RunEntry]) -> _Trend | None:
    name = runs[-1].headline_metric
    values = [value for run in runs if (value := run.figure(name)) is not None]
    if not values:
        return None
    middle, span = (max(values) + min(values)) / 2, max(max(values) - min(values), 0.05)
    step = 112 / max(len(values) - 1, 1)
    points = [
        (round(4 + index * step, 1), round(16 - 24 * (value - middle) / span, 1)) for index, value in enumerate(values)
    ]
    return _Trend(name, values[0], values[-1], points)
