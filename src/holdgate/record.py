"""The base of everything that is stored, printed as JSON, or passed between packages."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """A field that was never set is left out of the JSON, so an optional key needs no code of its own."""

    model_config = ConfigDict(defer_build=True, serialize_by_alias=True, validate_by_name=True)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)

    def fields(self) -> dict[str, Any]:
        """Those that were set, for building a wider record from this one."""
        return {name: getattr(self, name) for name in self.model_fields_set}
