"""Every metric, by name."""

from collections.abc import Container
from importlib import import_module

from holdgate.errors import InputError, suggest
from holdgate.metrics.metric import Average, Metric

_MODULES = ["matrix", "rankings", "losses"]  # in builtin/, each with a list named METRICS

_PLAIN: list[Metric] = [
    metric for name in _MODULES for metric in import_module(f"holdgate.metrics.builtin.{name}").METRICS
]
_AVERAGES: tuple[Average, ...] = ("macro", "weighted")
_AVERAGED = [metric.averaged(how) for metric in _PLAIN if metric.per_class and not metric.is_count for how in _AVERAGES]
METRICS = {metric.name: metric for metric in _PLAIN + _AVERAGED}

BINARY = [metric.name for metric in _PLAIN]
PER_CLASS = [metric.name for metric in _PLAIN if metric.per_class]
MULTICLASS = [name for name, metric in METRICS.items() if not metric.per_class]
HEADLINES = ("roc_auc", "roc_auc_macro", "balanced_accuracy")  # the last needs no scores, so it is always there

SPELLINGS = {
    spelling + suffix: name + suffix
    for spelling, name in {"sensitivity": "recall", "specificity": "tnr"}.items()
    for suffix in ("", "_macro", "_weighted")
}


def find_metric(name: str) -> Metric:
    key = name.strip().lower()
    if metric := METRICS.get(SPELLINGS.get(key, key)):
        return metric
    hint = "Did you mean 'roc_auc'?" if key == "auc" else suggest(name, [*METRICS, *SPELLINGS])
    raise InputError(f"unknown metric {name!r}. {hint}")


def chance_level(headline: str, classes: int) -> float:
    """What guessing scores."""
    return 1 / max(classes, 2) if headline == "balanced_accuracy" else 0.5


def headline_metric(measured: Container[str]) -> str:
    """The one figure that stands for a model."""
    return next((name for name in HEADLINES if name in measured), HEADLINES[-1])
