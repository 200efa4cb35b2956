"""An evaluation as it is shown: the first part of the document that `--json` prints."""

from pydantic import Field

from holdgate.record import Record

Amount = int | float  # a count, or with weights a sum of them


class ChangeFigure(Record):
    value: Amount | None
    low: float | None = None
    high: float | None = None
    se: float | None = None


class Figure(Record):
    value: Amount | None = None
    cause: str | None = None  # of an undefined value
    low: float | None = None
    high: float | None = None
    se: float | None = None
    rows: int | None = None
    unreliable: bool = False
    binning_error: float = 0.0
    champion: Amount | None = None
    change: ChangeFigure | None = None


class SliceFigures(Record):
    by: str
    slice: str | None
    metrics: dict[str, Figure]
    per_class: dict[str, dict[str, Figure]] = Field(default_factory=dict)
    rows: int = 0


class ChampionMatrix(Record):
    confusion_matrix: list[list[Amount]]
    fixed: int  # rows that the champion gets wrong and the challenger right
    broken: int


class CalibrationBin(Record):
    score: float
    observed: float
    rows: float


class Curve(Record):
    """One model's counts and rates for one class at each cutoff, ascending."""

    cutoff: list[float]
    tp: list[Amount]
    fp: list[Amount]
    tn: list[Amount]
    fn: list[Amount]
    accuracy: list[float | None]
    precision: list[float | None]
    recall: list[float | None]
    f1: list[float | None]
    tnr: list[float | None]
    fpr: list[float | None]
    calibration: list[CalibrationBin] | None = None


Curves = dict[str, dict[str, Curve]]  # per model, per class


class LearningCurve(Record):
    metric: str
    points: list[Figure]  # their rows are training rows
    gain: float
    more_data_helps: bool


class Summary(Record):
    rows: int
    classes: list[str] = Field(default_factory=list)
    positive: str | None = None
    class_rows: list[int] = Field(default_factory=list)
    confusion_matrix: list[list[Amount]] = Field(default_factory=list)
    metrics: dict[str, Figure] = Field(default_factory=dict)
    per_class: dict[str, dict[str, Figure]] = Field(default_factory=dict)
    slices: list[SliceFigures] = Field(default_factory=list)
    cutoff: float | None = None
    unlabelled: int = 0
    champion: ChampionMatrix | None = None
    curves: Curves | None = None
    learning_curve: LearningCurve | None = None
    notes: list[str] = Field(default_factory=list)
