"""A version: a promoted run's model, and what later comparisons need of that run."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from holdgate.errors import HoldgateError
from holdgate.store.folder import AnyStored, Folder, runs_folder, store_root

if TYPE_CHECKING:
    import pyarrow as pa

    from holdgate.store.records.run import TrainingRecord

Content = TypeVar("Content")


@dataclass(frozen=True)
class Version:
    name: str
    version: int
    run: str
    previous: int | None  # the champion it replaced
    seal: str  # the hash of its card, which holds the hashes of its other files
    fingerprint: str  # of its data, config and libraries
    recipe: str  # of only what shapes the model

    @property
    def folder(self) -> Folder:
        return version_folder(self.name, self.run)

    @property
    def training(self) -> "TrainingRecord":
        from holdgate.store.records.run import TrainingRecord  # which names versions in turn

        return self.load(TrainingRecord)

    def load(self, kind: type[AnyStored]) -> AnyStored:
        return self._from_either_copy(lambda folder: folder.load(kind))

    def read_table(self, name: str) -> "pa.Table":
        return self._from_either_copy(lambda folder: folder.read_table(name))

    def _from_either_copy(self, read: Callable[[Folder], Content]) -> Content:
        """Its files were copied from its run's folder, which can stand in for one that is corrupt."""
        try:
            return read(self.folder)
        except HoldgateError:
            with suppress(HoldgateError):
                return read(runs_folder(self.name) / self.run)
            raise


def model_folder(name: str) -> Folder:
    return store_root() / "models" / name


def version_folder(name: str, run: str) -> Folder:
    return model_folder(name) / "versions" / run
