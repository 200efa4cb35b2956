"""skops files, in which holdgate saves the models that it fits."""

import importlib
import io
import json
import warnings
from collections.abc import Sequence
from typing import Any
from zipfile import ZipFile

import skops.io
from skops.io._utils import SaveContext, get_state

from holdgate.errors import InputError, describe, listing
from holdgate.models.formats.packed_trees import pack_trees, unpack_trees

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


def recognises(content: bytes) -> bool:
    return content.startswith(b"PK")


def load(content: bytes, trust: Sequence[str]) -> Any:
    needed = skops.io.get_untrusted_types(data=content)
    if refused := [name for name in needed if not _is_trusted(name, trust)]:
        raise InputError(f"the model holds {listing(refused)}. If you trust that code, list it in model.trust.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Trying to unpickle estimator")
        return unpack_trees(skops.io.loads(content, trusted=needed))


class _Archive(ZipFile):
    def namelist(self) -> Any:
        """skops looks each array up in this, and a list made afresh each time makes saving quadratic."""
        return self.NameToInfo


def dump(estimator: Any) -> bytes:
    """What skops.io.dumps gives, in linear time."""
    try:
        with _Archive(content := io.BytesIO(), "w") as archive:
            context = SaveContext(zip_file=archive)
            state = get_state(pack_trees(estimator), context)
            stamp = {"protocol": context.protocol, "_skops_version": skops.__version__}
            archive.writestr("schema.json", json.dumps(state | stamp))
        return content.getvalue()
    except Exception as error:
        raise InputError(f"skops cannot save this model: {describe(error)}") from None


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
