"""A model is a set of files. Its card holds their hashes, and its seal is the hash of the card."""

from collections.abc import Mapping
from dataclasses import dataclass

from holdgate.errors import PromotionRefused
from holdgate.store.folder import Folder, sha256, stamped
from holdgate.store.records.card import Card

CODE = "code.zip"  # the user's own modules


@dataclass(frozen=True)
class SealedModel:
    card: Card
    files: Mapping[str, bytes]
    card_file: bytes  # as stored, since writing the card afresh might change its hash

    @classmethod
    def of(cls, card: Card, files: Mapping[str, bytes]) -> "SealedModel":
        card = card.model_copy(update={"files": {name: sha256(content) for name, content in files.items()}})
        return cls(card, files, stamped(card.to_stored()))

    @classmethod
    def read(cls, folder: Folder, seal: str | None = None) -> "SealedModel":
        """Refuses any file but the one that was sealed. With no seal given, the card is taken as it is."""

        def verified(name: str, digest: str | None) -> bytes:
            content = folder.read(name)
            if digest not in (None, sha256(content)):
                raise PromotionRefused(
                    f"{folder / name} does not match its recorded hash: it is corrupt or was changed."
                )
            return content

        card_file = verified(Card.file, seal)
        card = folder.parse(Card, card_file)
        return cls(card, {name: verified(name, digest) for name, digest in card.files.items()}, card_file)

    @property
    def seal(self) -> str:
        return sha256(self.card_file)

    def write(self, folder: Folder) -> None:
        """The card goes last, so a folder that has one has the whole model."""
        for name, content in self.files.items():
            folder.write(name, content)
        folder.write(Card.file, self.card_file)
