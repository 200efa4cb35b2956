"""version.json: what an exported model needs to know of the version that it came from."""

from pydantic import Field

from holdgate.store.records.stored import Stored


class ServedVersion(Stored):
    file = "version.json"

    name: str
    version: int
    seal: str
    key: list[str] = Field(default_factory=list)
    relied_on: dict[str, float] | None = None  # each with its share of gaps in training
