"""Charts as inline SVG. Lines differ in dash or marker as well as colour."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from holdgate.errors import printable
from holdgate.metrics.catalogue import HEADLINES
from holdgate.metrics.summary import Curve, LearningCurve
from holdgate.store.records.history import History
from holdgate.store.records.result import Result

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_MARKERS = "osD^vP*X<>"
_Style = dict[str, Any]  # matplotlib's options for a line
_MODELS: dict[str, _Style] = {
    "challenger": {"color": _COLOURS[0], "zorder": 3},
    "champion": {"color": _COLOURS[1], "linestyle": "--"},
}
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "holdgate",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "legend.frameon": False,
    "lines.linewidth": 1.5,
}
_QUARTERS = [0, 0.25, 0.5, 0.75, 1]


def charts(result: Result, past: History | None) -> dict[str, Markup]:
    drawn = {}
    if curves := result.curves:
        drawn["roc"] = _svg(lambda axes: _curve(axes, result, "fpr", "recall"), "False positive rate", "Recall")
        drawn["pr"] = _svg(lambda axes: _curve(axes, result, "recall", "precision"), "Recall", "Precision")
        if all(curve.calibration is not None for curve in curves["challenger"].values()):
            drawn["calibration"] = _svg(lambda axes: _calibration(axes, result), "Mean score", "Share that is positive")
    if past and len(past.runs) > 1:
        drawn["history"] = _svg(lambda axes: _history(axes, result, past), "Run", "Value", width=7.5)
    if learning := result.learning_curve:
        drawn["learning"] = _svg(lambda axes: _learning(axes, learning), "Training rows", learning.metric)
    return drawn


def heat_map(matrix: Sequence[Sequence[float]]) -> Markup:
    def draw(axes: Axes) -> None:
        counts = np.array(matrix, float)
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1e-300)
        axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, interpolation="none")

    return _svg(draw, "Predicted class, by position", "True class, by position")


def _svg(draw: Callable[[Axes], None], x: str, y: str, width: float = 3.6) -> Markup:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the reader's browser picks the font
        figure = Figure(figsize=(width, 3.2))
        left = 0.62 / width
        axes = figure.add_axes((left, 0.15, 1 - left - 0.12 / width, 0.76 if width > 4 else 0.82), xlabel=x, ylabel=y)
        draw(axes)
        figure.savefig(
            out := io.StringIO(), format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    svg = out.getvalue()
    svg = re.sub(r' xmlns(:\w+)?="[^"]*"| (width|height)="[\d.]+pt"|<style.*?</style>', "", svg[svg.index("<svg") :])
    # Several charts share one page, where ids must be unique and only a few are ever referred to.
    svg = re.sub(r'<g id="\w+_[\w.]+"', "<g", re.sub(r">\s+<", "><", svg))
    return Markup(svg.replace("<svg", '<svg role="img" aria-label="{}"'.format(Markup.escape(f"{y} against {x}")), 1))


def _series(result: Result) -> list[tuple[str, str, Curve, _Style]]:
    """Model, class, curve and line style."""
    series = []
    for model, curves in (result.curves or {}).items():
        for index, (name, curve) in enumerate(curves.items()):
            style = {**_MODELS[model], "marker": "o" if model == "challenger" else "s"}
            if len(curves) > 1:
                style |= {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}
                style |= {"linewidth": 1.2} if model == "challenger" else {"linewidth": 0.7, "alpha": 0.6}
            series.append((model, name, curve, style))
    return series


def _legend(axes: Axes, result: Result, lines: list[tuple[str, str, Any]], where: Any) -> None:
    """With two classes it names the models, and with more the classes."""
    binary = result.positive is not None
    named = [(model if binary else name, line) for model, name, line in lines if binary or model == "challenger"]
    labels = [label if len(label) <= 24 else label[:23] + "…" for label in (printable(name) for name, _ in named)]
    axes.legend([line for _, line in named], labels, loc=where, ncols=1 + (len(named) > 5), fontsize=8)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=_QUARTERS, yticks=_QUARTERS)


def _curve(axes: Axes, result: Result, x: str, y: str) -> None:
    lines = []
    if x == "fpr":
        axes.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=0.8)
    for model, name, curve, style in _series(result):
        xs, ys = (np.array(getattr(curve, rate), float) for rate in (x, y))
        end = 0 if x == "fpr" else ys[-1]
        steps = "default" if x == "fpr" else "steps-post"
        axes.plot(np.append(xs, 0), np.append(ys, end), drawstyle=steps, markevery=[], **style)
        metrics = result.metrics if result.positive is not None else result.per_class.get(name, {})
        point = [getattr(metrics.get(rate), "value" if model == "challenger" else "champion", None) for rate in (x, y)]
        lines.append((model, name, axes.plot(*np.array(point, float)[:, None], **style)[0]))
    _legend(axes, result, lines, "lower right" if x == "fpr" else "lower left")


def _calibration(axes: Axes, result: Result) -> None:
    axes.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=0.8)
    lines = []
    for model, name, curve, style in _series(result):
        if (bins := curve.calibration) and (model == "challenger" or result.positive is not None):
            xs, ys, rows = np.array([(each.score, each.observed, each.rows) for each in bins]).T
            enough = rows >= min(5, rows.max())
            lines.append((model, name, axes.plot(xs[enough], ys[enough], markersize=4, **style)[0]))
    _legend(axes, result, lines, "upper left" if result.positive is not None else "lower right")


def _history(axes: Axes, result: Result, past: History) -> None:
    runs = past.runs
    named = [*(rule.metric for rule in result.rules if rule.metric), *HEADLINES]
    names = [name for name in dict.fromkeys(named) if isinstance(runs[-1].figure(name), float)][:3]
    places = np.arange(1, len(runs) + 1)
    for name, colour, dashes in zip(names, _COLOURS, ["-", "--", "-."], strict=False):
        values = np.array([run.figure(name) for run in runs], float)
        axes.plot(places, values, color=colour, linestyle=dashes, marker=".", label=name)
    top = axes.get_xaxis_transform()
    for place, run in enumerate(runs, 1):
        if run.version:
            axes.axvline(place, color="#dddddd", linewidth=1, zorder=0)
            axes.text(place, 1.01, f"v{run.version}" if len(runs) < 30 else "v", transform=top, ha="center", size=8)
        elif run.verdict != "approved":
            axes.text(place, 1.01, "×" if run.verdict == "rejected" else "?", transform=top, ha="center")
    for event in past.events:
        if event.kind == "rollback" and runs[0].at < event.at < runs[-1].at:
            between = sum(run.at < event.at for run in runs) + 0.5
            axes.axvline(between, color="black", linestyle=":", linewidth=1)
            axes.text(between, 1.06, f"back to v{event.version}", transform=top, ha="center", size=8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlim=(0.5, len(runs) + 0.5), xlabel=f"Runs, from {runs[0].at[:10]} to this one")
    if names:
        axes.legend(loc="best", ncols=3, fontsize=8)


def _learning(axes: Axes, learning: LearningCurve) -> None:
    rows, value, low, high = np.array([(p.rows, p.value, p.low, p.high) for p in learning.points], float).T
    axes.fill_between(rows, low, high, color=_COLOURS[0], alpha=0.15, linewidth=0)
    axes.plot(rows, value, color=_COLOURS[0], marker="o")
    axes.locator_params(nbins=5)
