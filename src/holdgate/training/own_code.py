"""A model file holds only the names of the user's functions and classes, so editing them would change the model."""

import ast
import copy
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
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
    """Of the definition, and of the helpers, constants and imports in its module that it uses."""
    try:
        statements = list(_statements(inspect.getsource(_module_of(name))))  # type: ignore[arg-type]
    except (TypeError, OSError):  # compiled, or shipped without its source
        return None
    needed, used = {name.rpartition(".")[2]}, []
    while more := [each for each in statements if each not in used and _sets(each) & needed]:
        used += more
        needed |= {node.id for each in more for node in ast.walk(each) if isinstance(node, ast.Name)}
    return sha256("\n".join(sorted(map(ast.unparse, used))).encode()).hexdigest()


def _statements(source: str) -> Iterator[ast.stmt]:
    """With no comments, layout or docstrings, and one name to an import, so that harmless edits change nothing."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    for statement in tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                single = copy.copy(statement)
                single.names = [alias]
                yield single
        else:
            yield statement


def _sets(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
    targets = [node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store)]
    return {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}
