"""Find the user's own modules that a model needs, without importing any."""

import ast
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder, all_suffixes
from pathlib import Path

from holdgate.errors import InputError

MAX_BYTES = 200_000_000
_PACKAGE = __name__.partition(".")[0]


def library_folders() -> list[str]:
    """The parts of the import path that an installer fills."""
    folders = [Path(entry).absolute() for entry in sys.path]
    return [str(each) for each in folders if each.name.endswith("-packages") or any(each.glob("*.dist-info"))]


def is_installed(module: str) -> bool:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names or package == _PACKAGE:
        return True
    return PathFinder.find_spec(package, library_folders()) is not None


def gather(modules: Iterable[str], folder: Path | None) -> dict[str, bytes]:
    """These modules and all that they import, but for what is installed; by path from the top of their package.

    They are looked for in `folder`, then on the import path.
    """
    files: dict[str, bytes] = {}
    roots: dict[str, Path | None] = {}
    waiting, met = list(modules), set()
    while waiting:
        if (module := waiting.pop()) in met:
            continue
        met.add(module)
        package, parent = module.partition(".")[0], module.rpartition(".")[0]
        if package not in roots:
            roots[package] = _root_of(package, folder)
        if (root := roots[package]) is None:
            continue
        waiting += [parent] if parent else []
        if path := _file_of(module, root):
            tree = _parsed(path.read_bytes())
            waiting += _imported_by(tree, module if path.stem == "__init__" else parent)
            for each in [path, *_data_files(tree, path.parent)]:
                _add(files, root, each)
    return files


def packages_imported_by(source: bytes) -> set[str]:
    """Relative imports aside."""
    return {name.partition(".")[0] for name in _imported_by(_parsed(source), "__main__")} - {"__main__"}


def _root_of(package: str, folder: Path | None) -> Path | None:
    if not package.isidentifier() or package == "__main__" or is_installed(package):
        return None
    places = [*filter(None, [folder]), *map(Path, sys.path)]
    # As for Python, a folder with no __init__.py counts only if no real module has its name.
    found = [place for place in places if _file_of(package, place)]
    return next(iter(found or [place for place in places if (place / package).is_dir()]), None)


def _file_of(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    candidates = [base / "__init__.py", *(Path(f"{base}{suffix}") for suffix in all_suffixes())]
    return next(filter(Path.is_file, candidates), None)


def _parsed(source: bytes) -> ast.AST:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):  # it is compiled; or it is broken, which importing it will say
        return ast.parse("")


def _imported_by(tree: ast.AST, package: str) -> Iterator[str]:
    """Names that may be modules, wherever in the file they are imported."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else None
            module = ".".join(filter(None, (above, node.module)))
            yield from [module, *(f"{module}.{alias.name}" for alias in node.names)]
    if _mentions(tree, "import_module", "__all__"):
        for text in _texts(tree):
            if len(text) < 200 and text.replace(".", "_").isidentifier():
                yield from (text, f"{package}.{text.lstrip('.')}")


def _data_files(tree: ast.AST, folder: Path) -> list[Path]:
    """The files below its own folder that a module names, if it looks there."""
    if not _mentions(tree, "__file__"):
        return []
    texts = _texts(tree)
    paths = [(path, path.relative_to(folder)) for path in folder.rglob("*")]
    return [path for path, name in paths if (name.as_posix() in texts or set(name.parts) <= texts) and path.is_file()]


def _mentions(tree: ast.AST, *names: str) -> bool:
    return any(getattr(node, "id", getattr(node, "attr", None)) in names for node in ast.walk(tree))


def _texts(tree: ast.AST) -> set[str]:
    return {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _add(files: dict[str, bytes], root: Path, path: Path) -> None:
    if path.stat().st_size + sum(map(len, files.values())) > MAX_BYTES:
        raise InputError(f"with {path}, the model's own code is over {MAX_BYTES:,} bytes. Install it as a package.")
    files[path.relative_to(root).as_posix()] = path.read_bytes()
