"""holdgate: a quality gate for retrained classifiers that fails closed."""

from typing import TYPE_CHECKING, Any

from holdgate.errors import HoldgateError, InputError, PromotionRefused
from holdgate.release import __version__ as __version__

if TYPE_CHECKING:
    from holdgate.api import Verdict, check, evaluate, load_champion, run
    from holdgate.models.bundle import load_bundle as load_model

__all__ = [
    "HoldgateError",
    "InputError",
    "PromotionRefused",
    "Verdict",
    "check",
    "evaluate",
    "load_champion",
    "load_model",
    "run",
]


def __getattr__(name: str) -> Any:
    # Lazy, so that parsing a DAG does not import pandas.
    if name == "load_model":  # an exported model has few of the libraries that the rest needs
        from holdgate.models.bundle import load_bundle

        return load_bundle
    if name in __all__:
        from holdgate import api

        return getattr(api, name)
    raise AttributeError(f"module 'holdgate' has no attribute {name!r}")
