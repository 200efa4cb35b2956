"""A private copy of the user's own modules.

A model file holds only the names of the user's functions and classes. Two versions, or two configs, may mean different
code by one name, so a copy is on Python's import path only while it is being imported from.
"""

import builtins
import io
import sys
import tempfile
import threading
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_LOCK = threading.RLock()


def pack(files: Mapping[str, bytes]) -> bytes:
    """The same bytes for the same files, and none for none."""
    if not files:
        return b""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name])
    return packed.getvalue()


class OwnCode:
    def __init__(self, packed: bytes) -> None:
        self._packages: set[str] = set()
        self._modules: dict[str, ModuleType] = {}
        if packed:
            self._folder = tempfile.TemporaryDirectory(prefix="holdgate-code-")
            with zipfile.ZipFile(io.BytesIO(packed)) as archive:
                archive.extractall(self._folder.name)
                self._packages = {name.partition("/")[0].partition(".")[0] for name in archive.namelist()}

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Within this, the modules' names mean this copy."""
        with _LOCK:
            if not self._packages or sys.meta_path[0] is self:
                yield
                return
            hidden = self._exchange(self._modules)
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                self._modules = self._exchange(hidden)

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if not self._has(name) or not (spec := PathFinder.find_spec(name, path or [self._folder.name])):
            return None
        if spec.submodule_search_locations is not None:  # a namespace package would look along sys.path again
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path, vars(builtins) | {"__import__": self._import})
        return spec

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        """An import inside one of its functions runs long after loading, and must still find this copy."""
        if not (level or self._has(name)):
            return __import__(name, globals, locals, fromlist, level)
        with self.importable():
            return __import__(name, globals, locals, fromlist, level)

    def _has(self, module: str) -> bool:
        return module.partition(".")[0] in self._packages

    def _exchange(self, modules: Mapping[str, ModuleType]) -> dict[str, ModuleType]:
        taken = {name: sys.modules.pop(name) for name in list(sys.modules) if self._has(name)}
        sys.modules.update(modules)
        return taken


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, builtins: Mapping[str, object]) -> None:
        super().__init__(name, path)
        self._builtins = builtins

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)
