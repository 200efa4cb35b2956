"""A run: one folder of files, through which the steps talk to each other."""

import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal

from holdgate.config import Config
from holdgate.config.schema import NAME_PATTERN
from holdgate.errors import InputError
from holdgate.store.folder import Folder, runs_folder
from holdgate.store.records.run import RunRecord, TrainingRecord

Side = Literal["train", "holdout"]
RUN_ID = re.compile(r"\d{8}T\d{6}-[0-9a-f]{6}")
REPORT = "report.html"
IMPORTED = "model.source"  # a model trained elsewhere, as it came


@dataclass(frozen=True)
class Run:
    name: str
    id: str

    @classmethod
    def new(cls, name: str) -> "Run":
        return cls(name, f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(3)}")

    @classmethod
    def at(cls, uri: object) -> "Run":
        """The run whose folder is at this URI."""
        *_, name, run = ["", "", *str(uri).rstrip("/").split("/")]
        if not (re.match(NAME_PATTERN, name) and RUN_ID.fullmatch(run)):
            raise InputError(f"{str(uri)!r} is not a run's URI. Has the task that starts the run really run?")
        return cls(name, run)

    @property
    def started(self) -> datetime:
        return datetime.strptime(self.id.partition("-")[0], "%Y%m%dT%H%M%S").replace(tzinfo=UTC)

    @cached_property
    def folder(self) -> Folder:
        return runs_folder(self.name) / self.id

    @property
    def uri(self) -> str:
        return str(self.folder)

    @cached_property
    def record(self) -> RunRecord:
        return self.folder.load(RunRecord)

    @cached_property
    def training(self) -> TrainingRecord:
        """The whole record, of a run that trains."""
        return self.folder.load(TrainingRecord)

    @property
    def config(self) -> Config:
        if not isinstance(self.record.config, Config):
            raise InputError("this run has no rules, so there is nothing to validate. Give it a config.")
        return self.record.config
