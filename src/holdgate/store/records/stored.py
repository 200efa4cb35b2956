"""A record that is a file of its own."""

import json
from typing import Any, ClassVar

from holdgate.record import Record

Document = dict[str, Any]


class Stored(Record):
    """Defaults are not written, so changing one changes what old files mean."""

    file: ClassVar[str]

    def to_stored(self) -> dict[str, object]:
        return json.loads(self.model_dump_json(exclude_defaults=True))

    @classmethod
    def from_format_1(cls, document: Document) -> Document:
        """The document as it would be written today."""
        return document
