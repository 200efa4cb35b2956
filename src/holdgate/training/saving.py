"""Models to and from bytes, loading only the types that the config trusts."""

import importlib
import io
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import skops.io

from holdgate.config.schema import ModelSpec
from holdgate.errors import HoldgateError, InputError, describe, listing
from holdgate.training.model import Card, Model
from holdgate.training.own_code import code_hashes, refuse_changed_code

# What stock estimators hold besides scikit-learn's own classes.
_STOCK = {
    "collections.OrderedDict",
    "collections.defaultdict",
    "functools.partial",
    "numpy.dtype",
    "scipy.sparse._csr.csr_matrix",
    "scipy.interpolate._bsplines.BSpline",
    "sklearn.utils.validation.check_array",
}


def trusted_by(spec: ModelSpec) -> list[str]:
    """Naming an estimator or a build function trusts its package's classes: its code runs anyway."""
    package = (spec.estimator or spec.build or "sklearn").replace(":", ".").partition(".")[0]
    return sorted({"sklearn.*", f"{package}.*", *spec.trust})


def dump(estimator: Any) -> bytes:
    try:
        return skops.io.dumps(estimator)
    except Exception as error:
        raise InputError(f"skops cannot save this model: {describe(error)}") from None


def own_code(content: bytes) -> dict[str, str]:
    return code_hashes(name for name in skops.io.get_untrusted_types(data=content) if name not in _STOCK)


def load_model(content: bytes, card: Card, version: int | None = None) -> Model:
    try:
        estimator = load_estimator(content, card.trust, card.code_folder)
    except InputError:
        raise
    except Exception as error:
        saved = ", ".join(map(" ".join, card.libraries.items()))
        raise HoldgateError(f"the model does not load ({describe(error)}). It was saved with {saved}.") from error
    refuse_changed_code(card.code)
    return Model(estimator, card, version)


def load_estimator(content: bytes, trust: Sequence[str], code_folder: str | None) -> Any:
    if code_folder and code_folder not in sys.path:
        sys.path.append(code_folder)
    needed = skops.io.get_untrusted_types(data=content)
    if refused := [name for name in needed if not _is_trusted(name, trust)]:
        raise InputError(f"the model holds {listing(refused)}. If you trust that code, list it in model.trust.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Trying to unpickle estimator")
        return skops.io.loads(content, trusted=needed)


def load_foreign(content: bytes, spec: ModelSpec, code_folder: str | None) -> Any:
    """A model trained elsewhere."""
    is_skops = content.startswith(b"PK")
    if not is_skops and not spec.allow_pickle:
        raise InputError(
            "this is not a skops file, and loading a pickle would run any code in it. "
            "Save the model with skops.io.dump, or set model.allow_pickle: true."
        )
    try:
        if is_skops:
            return load_estimator(content, trusted_by(spec), code_folder)
        return importlib.import_module("joblib").load(io.BytesIO(content))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the model does not load: {describe(error)}") from None


def _is_trusted(name: str, trust: Sequence[str]) -> bool:
    if name in _STOCK or name in trust:
        return True
    module, _, attribute = name.rpartition(".")
    package = name.partition(".")[0]
    if f"{package}.*" not in trust or "__main__" in module:
        return False
    # Classes only, and the package's own: its modules also expose whatever they import.
    found = getattr(importlib.import_module(module), attribute, None)
    return isinstance(found, type) and found.__module__.partition(".")[0] in (package, "_loss")
