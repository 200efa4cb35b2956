"""The kinds of model file that can be sealed and loaded. Each is a module here with two functions:

recognises(content): whether the bytes of a file are in this format.
load(content, trust): a classifier with scikit-learn's interface, running only the code that `trust` names.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Protocol

from holdgate.errors import HoldgateError

FORMATS = ["skops"]


class ModelFormat(Protocol):
    def recognises(self, content: bytes) -> bool: ...

    def load(self, content: bytes, trust: Sequence[str]) -> Any: ...


def model_format(name: str) -> ModelFormat:
    if name not in FORMATS:
        raise HoldgateError(f"this holdgate cannot load a model in the format {name!r}. Upgrade holdgate.")
    return import_module(f"{__name__}.{name}")


def format_of(content: bytes) -> str | None:
    return next((name for name in FORMATS if model_format(name).recognises(content)), None)
