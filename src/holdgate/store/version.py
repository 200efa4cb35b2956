"""A version: a promoted run's model, and what later comparisons need of that run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from holdgate.store.folder import Folder, store_root

if TYPE_CHECKING:
    from holdgate.store.records.run import TrainingRecord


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

        return self.folder.load(TrainingRecord)


def model_folder(name: str) -> Folder:
    return store_root() / "models" / name


def version_folder(name: str, run: str) -> Folder:
    return model_folder(name) / "versions" / run
