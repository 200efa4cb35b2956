"""run.json: what is fixed when a run begins."""

from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, field_serializer

from holdgate.config import Config, Job, parse_config
from holdgate.config.rules import CHAMPION
from holdgate.config.schema import ColumnKind
from holdgate.errors import redact
from holdgate.record import Record
from holdgate.store.records.stored import Document, Stored
from holdgate.store.version import Version
from holdgate.tables.reading import TableReading

IdentityKind = Literal["key", "group", "values", "counted"]
_SECTIONS = ("data", "model", "monitor", "predictions")
_LOCATIONS = ("path", "file", "trained_on", "spark")


class RunKind(StrEnum):
    TRAINING = "training"
    PREDICTIONS = "predictions"
    MONITOR = "monitor"


class Identity(NamedTuple):
    """What tells rows apart. 'counted' is for a table so coarse that rows are alike by chance."""

    kind: IdentityKind
    columns: tuple[str, ...]

    @property
    def by_values(self) -> bool:
        return self.kind in ("values", "counted")


class Suite(Record):
    """A user's own GX suite."""

    file: str
    expectations: list[Any]  # as GX writes them


class ClassSplit(Record):
    train: int
    holdout: int


class SplitSummary(Record):
    train: int
    holdout: int
    shortfall: int
    classes: dict[str, ClassSplit]


class NearCopies(Record):
    """Rows that were dealt to the hold-out, and have a copy or a near copy in training."""

    rows: int
    moved: bool  # to training; otherwise they flatter the model
    entity: str | None = None  # a column that shows which rows belong together


def _parsed(config: Job | Document) -> Job:
    return config if isinstance(config, Job) else parse_config(Config if config.get("rules") else Job, config)


def _without_secrets(section: Document) -> Document:
    """Locations may hold credentials, and no later step needs them."""
    inner = {key: _without_secrets(value) for key, value in section.items() if key in _SECTIONS and value}
    return section | inner | {key: redact(section[key]) for key in _LOCATIONS if section.get(key)}


class RunRecord(Stored):
    file = "run.json"

    kind: RunKind
    config: Annotated[Job, BeforeValidator(_parsed)]  # a whole Config, unless the run only measures
    source: str
    rivals: dict[str, Version] = Field(default_factory=dict)  # the past versions that it is compared with
    suites: list[Suite] = Field(default_factory=list)  # for its metrics

    @property
    def champion(self) -> Version | None:
        return self.rivals.get(CHAMPION)

    @field_serializer("config")
    def _stored_config(self, config: Job) -> dict[str, object]:
        return _without_secrets(config.model_dump(mode="json", exclude_defaults=True))


class Fingerprints(Record):
    """Hashes that tell whether a run repeats an earlier one."""

    data_hash: str
    libraries: dict[str, str]
    recipe: str  # of what shapes the model
    fingerprint: str  # of that, the rest of the config and the libraries


class TrainingRecord(RunRecord, Fingerprints):
    config: Config
    classes: list[str]
    positive: str | None
    features: dict[str, ColumnKind]
    reading: TableReading
    identity: Identity
    split: SplitSummary
    overlap: dict[str, int | None]  # hold-out rows that trained each model; None where that cannot be known
    withdrawn: list[Version]  # those that came from the same data
    champion_by_key: bool
    near_copies: NearCopies | None = None
    notes: list[str]
    warnings: list[str]

    @classmethod
    def from_format_1(cls, document: Document) -> Document:
        return document | {"reading": TableReading(decimal=document["decimal"], day_first=document["day_first"])}
