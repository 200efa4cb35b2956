"""The keys of a config. Their docstrings become the published JSON Schema."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from holdgate.config.guards import GUARDS
from holdgate.config.rules import Names, Number, Rule, Section, Text, require_blocking_limit, slicing_name
from holdgate.errors import suggest

NAME_PATTERN = r"^\w[\w.-]{0,99}$"
ColumnKind = Literal["number", "category", "date", "text"]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]
Share = Annotated[Number, Field(gt=0, le=1)]


def _at_most_one(section: Section, *keys: str) -> None:
    if len(given := [key for key in keys if getattr(section, key)]) > 1:
        raise ValueError(f"{' and '.join(given)} are at odds: keep one.")


class Source(Section):
    path: str | None = None
    """A file, a Parquet folder or a URI. Relative to the config."""
    query: str | None = None
    """SQL. :data_interval_start and :data_interval_end are bound parameters."""
    connection: str | None = None
    """The Airflow connection for the query."""
    url_env: Variable | None = None
    """The environment variable that holds the query's SQLAlchemy URL."""
    sheet: Text | None = None
    separator: str | None = Field(None, min_length=1, max_length=1)
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    ragged_rows: Literal["refuse", "skip"] = "refuse"

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        _at_most_one(self, "path", "query")
        if self.query and not (self.connection or self.url_env):
            raise ValueError("a query needs connection (an Airflow connection id) or url_env.")
        return self


class LabelDelay(Section):
    column: Text
    """The date from which a row waits for its label."""
    days: Number = Field(gt=0, le=36_500)


class Data(Source):
    label: Text | None = None
    positive: Text | None = None
    """For two classes. May be left out for 0/1 and true/false."""
    key: Names = Field(default_factory=list)
    """What identifies a row."""
    ignore: Names = Field(default_factory=list)
    """Columns the model must not see."""
    weight: Text | None = None
    types: dict[Text, ColumnKind] = Field(default_factory=dict)
    """Overrides what a column is taken to be."""
    max_unlabelled: Number = Field(0.05, ge=0, le=1)
    label_delay: LabelDelay | None = None
    """Rows within this many days of the newest are too recent to be labelled, and are left out."""


class Split(Section):
    holdout: Number = Field(0.2, gt=0, lt=1)
    seed: int = Field(0, ge=0, lt=2**32)
    group: Text | None = None
    """Rows with one value here stay on one side."""
    time: Text | None = None
    """Hold out the newest rows by this column."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        _at_most_one(self, "group", "time")
        return self


class ModelSpec(Section):
    estimator: str | None = Field(None, pattern=r"^\w+(\.\w+)+$")
    """A scikit-learn-compatible class, by its dotted name."""
    build: str | None = Field(None, pattern=r"^\w+(\.\w+)*:\w+$")
    """module:function that returns a pipeline. The module may be beside the config."""
    params: dict[str, Any] = Field(default_factory=dict)
    file: str | None = None
    """A model trained elsewhere, saved with skops."""
    trained_on: str | None = None
    """A table of the keys that trained that model."""
    classes: Names = Field(default_factory=list)
    """The labels that the model's classes_ stand for, if they are spelt differently."""
    allow_pickle: bool = False
    trust: Names = Field(default_factory=list)
    """Further types that may be loaded with the model."""

    @model_validator(mode="after")
    def _one_model(self) -> Self:
        _at_most_one(self, "estimator", "build", "file")
        _at_most_one(self, "file", "params")
        if not self.file and (self.trained_on or self.classes or self.allow_pickle):
            raise ValueError("trained_on, classes and allow_pickle go with file.")
        return self

    @property
    def trained_here(self) -> bool:
        return not self.file

    @property
    def training_rows_known(self) -> bool:
        return self.trained_here or bool(self.trained_on)

    @property
    def brings_preprocessing(self) -> bool:
        return bool(self.build or self.file)


class Costs(Section):
    fp: Number = Field(gt=0)
    fn: Number = Field(gt=0)


class Cutoff(Section):
    fixed: Number | None = None
    best: Literal["f1"] | None = None
    recall: Share | None = None
    precision: Share | None = None
    cost: Costs | None = None

    @model_validator(mode="after")
    def _one_aim(self) -> Self:
        if sum(value is not None for value in vars(self).values()) != 1:
            raise ValueError("give one of: a number, best: f1, recall, precision or cost.")
        return self


def _as_cutoff(value: Any) -> Any:
    return {"fixed": value} if isinstance(value, int | float) else value


class PredictionColumns(Section):
    """The columns of a table of predictions made elsewhere."""

    score: Text | dict[Text, Text] | None = None
    prediction: Text | None = None
    champion_score: Text | dict[Text, Text] | None = None
    champion_prediction: Text | None = None
    champion_cutoff: Number | None = None
    stream: bool | None = None
    """Read Parquet a part at a time. By default, above 20 million rows."""
    spark: str | None = None
    """A Spark master URL. The Parquet is then read and tallied on its executors."""


class Suites(Section):
    """Your own GX suites, as JSON files."""

    data: Names = Field(default_factory=list)
    metrics: Names = Field(default_factory=list)


class Alerts(Section):
    connection: str | None = None
    """An Airflow connection whose password holds Apprise URLs."""
    url_env: Variable = "HOLDGATE_ALERT_URL"
    promotions: bool = False
    """Also announce promotions that have no warnings, and moves made by hand."""


class Assets(Section):
    assets: Names = Field(min_length=1)


class Monitor(Section):
    schedule: str | Assets | None = "@daily"
    data: Source | None = None
    """The newly labelled rows. By default, the training source read afresh."""


class Job(Section):
    """All that measuring a table of predictions needs. A config adds a name, a model and rules."""

    data: Data = Field(default_factory=Data)
    predictions: PredictionColumns = Field(default_factory=PredictionColumns)
    split: Split = Field(default_factory=Split)
    cutoff: Annotated[Cutoff | None, BeforeValidator(_as_cutoff, json_schema_input_type=float | Cutoff | None)] = None
    rules: list[Rule] = Field(default_factory=list, max_length=5_000)
    slices: list[Names] = Field(default_factory=list)
    """Slices to report, beyond those that rules name."""

    @property
    def slicings(self) -> dict[str, list[str]]:
        wanted = [*self.slices, *(rule.by for rule in self.rules)]
        return {slicing_name(columns): columns for columns in wanted if columns}

    @property
    def slice_columns(self) -> list[str]:
        return [name for columns in self.slicings.values() for name in columns]


class Config(Job):
    """A holdgate model config."""

    name: Text = Field("predictions", pattern=NAME_PATTERN)
    """By default, the file's name."""
    schedule: str | Assets | None = None
    model: ModelSpec = Field(default_factory=ModelSpec)
    waive: Names = Field(default_factory=list)
    """Guards to switch off, by name."""
    suites: Suites = Field(default_factory=Suites)
    learning_curve: bool = False
    approval: bool = False
    """A person must approve before promotion."""
    alerts: Alerts = Field(default_factory=Alerts)
    monitor: Monitor | None = None
    mlflow: bool = False
    """Mirror runs and the champion to the server at MLFLOW_TRACKING_URI."""

    @property
    def gates_predictions(self) -> bool:
        return any(value is not None for value in vars(self.predictions).values())

    @field_validator("waive")
    @classmethod
    def _known_guards(cls, names: list[str]) -> list[str]:
        waivable = [guard.name for guard in GUARDS if guard.waivable]
        for name in names:
            if name not in waivable:
                raise ValueError(f"{name!r} is not a guard that can be waived. {suggest(name, waivable)}")
        return names

    @model_validator(mode="after")
    def _can_gate(self) -> Self:
        require_blocking_limit(self.rules)
        if self.model.file:
            if not (self.model.trained_on and self.data.key) and "overlap" not in self.waive:
                raise ValueError(
                    "a model trained elsewhere needs data.key and model.trained_on (a table of its training keys), "
                    "or waive: [overlap]."
                )
            if self.learning_curve or (self.cutoff and self.cutoff.fixed is None):
                raise ValueError("model.file is never refitted, so it has no learning_curve and only a fixed cutoff.")
        return self
