"""A version: a promoted run's model, and what later comparisons need of that run."""

from dataclasses import dataclass
from typing import Any

from holdgate.errors import PromotionRefused
from holdgate.store.folder import Folder, sha256, store_root

MODEL, CARD = "model.skops", "model.json"
_ALSO_KEPT = ("run.json", "rows.parquet", "predictions.parquet", "evaluation.json")


@dataclass(frozen=True)
class Version:
    name: str
    version: int
    run: str
    previous: int | None  # the champion it replaced
    seal: str  # the hash of its card, which holds the hash of its model file
    fingerprint: str  # of its data, config and libraries
    recipe: str  # of only what shapes the model

    @property
    def folder(self) -> Folder:
        return version_folder(self.name, self.run)

    @property
    def frozen(self) -> dict[str, Any]:
        return self.folder.read_json("run.json")


def version_folder(name: str, run: str) -> Folder:
    return store_root() / "models" / name / "versions" / run


def read_sealed(folder: Folder, seal: str) -> tuple[bytes, bytes, dict[str, Any]]:
    """The model file, the card and the parsed card, if both files are the ones that were sealed."""
    model, card = folder.read(MODEL), folder.read(CARD)
    changed = CARD
    if sha256(card) == seal:
        changed, parsed = MODEL, folder.parse_json(CARD, card)
        if sha256(model) == parsed["sha256"]:
            return model, card, parsed
    raise PromotionRefused(f"{folder / changed} does not match its recorded hash: it is corrupt or was changed.")


def copy_sealed(source: Folder, target: Folder, seal: str) -> None:
    model, card, _ = read_sealed(source, seal)
    target.write(MODEL, model)
    target.write(CARD, card)


def keep_as_version(run_folder: Folder, name: str, run: str, seal: str) -> None:
    """Copy the files first. They mean nothing until the registry points at them."""
    target = version_folder(name, run)
    copy_sealed(run_folder, target, seal)
    for file in _ALSO_KEPT:
        target.write(file, run_folder.read(file))
