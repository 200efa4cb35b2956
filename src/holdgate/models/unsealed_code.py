"""The user's code for a model stored in format 1, which is still where it was. Editing it would change the model."""

import ast
import copy
import inspect
import sys
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path

from holdgate.errors import HoldgateError, listing
from holdgate.models.gathering import gather
from holdgate.models.own_code import pack
from holdgate.models.trust import modules_in
from holdgate.store.records.card import UnsealedCode


def find_unsealed(code: UnsealedCode) -> bytes:
    return pack(gather(modules_in(list(code.hashes)), Path(code.folder) if code.folder else None))


def refuse_changed_code(hashes: Mapping[str, str]) -> None:
    if changed := [name for name, digest in hashes.items() if code_hash(name) not in (digest, None)]:
        raise HoldgateError(
            f"the code of {listing(changed)} has changed since this model was judged. Restore it, or retrain."
        )


def _module_of(name: str) -> object:
    return sys.modules.get(name.rpartition(".")[0])


def code_hash(name: str) -> str | None:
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
