"""A model file holds only the names of the user's functions and classes, so editing them would change the model."""

import ast
import inspect
import sys
from collections.abc import Iterable, Mapping
from hashlib import sha256

from holdgate.errors import HoldgateError, listing


def code_hashes(names: Iterable[str]) -> dict[str, str]:
    """Installed libraries are left out: their versions are recorded instead."""
    own = [name for name in names if "-packages" not in str(getattr(_module_of(name), "__file__", ""))]
    return {name: digest for name in own if (digest := _code_hash(name))}


def refuse_changed_code(hashes: Mapping[str, str]) -> None:
    if changed := [name for name, digest in hashes.items() if _code_hash(name) not in (digest, None)]:
        raise HoldgateError(
            f"the code of {listing(changed)} has changed since this model was judged. "
            "Restore it, and give the new code a new name."
        )


def _module_of(name: str) -> object:
    return sys.modules.get(name.rpartition(".")[0])


def _code_hash(name: str) -> str | None:
    """Of the definition, and of the helpers and constants in its module that it uses. Layout makes no difference."""
    try:
        body = ast.parse(inspect.getsource(_module_of(name))).body  # type: ignore[arg-type]
    except (TypeError, OSError):  # compiled, or shipped without its source
        return None
    needed, used = {name.rpartition(".")[2]}, []
    while more := [each for each in body if each not in used and _defined_by(each) & needed]:
        used += more
        needed |= {node.id for each in more for node in ast.walk(each) if isinstance(node, ast.Name)}
    return sha256("\n".join(sorted(map(ast.unparse, used))).encode()).hexdigest()


def _defined_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        return {
            node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }
    return set()
