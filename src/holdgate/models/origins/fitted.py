"""A model fitted here, on the training rows alone."""

from holdgate.config.schema import ModelSpec
from holdgate.models.estimators import build_estimator, fit
from holdgate.models.features import feature_frame
from holdgate.models.formats import skops
from holdgate.models.origins.made import Made
from holdgate.models.own_code import OwnCode
from holdgate.models.scoring import score_kind
from holdgate.models.tuning import TrainingRows, choose_cutoff, learning_curve
from holdgate.splitting.frozen import read_side
from holdgate.store.run import Run, Side
from holdgate.tables.sources import ReadContext
from holdgate.tables.table import release_memory

ROWS: Side = "train"


def freeze(run: Run, spec: ModelSpec, context: ReadContext) -> bytes:
    return b""


def make(run: Run, code: OwnCode) -> Made:
    config = run.config
    rows, outputs = _training_rows(run)
    release_memory()
    with code.importable():
        template = build_estimator(config.model, rows.frame, outputs, config.split.seed)
    estimator = fit(template, rows.frame, rows.target, rows.weight)
    with code.importable():
        content = skops.dump(estimator)
    kind = score_kind(estimator)
    made = Made(content=content, model_format="skops", score_kind=kind, outputs=outputs, features=run.training.features)
    if config.cutoff and config.cutoff.fixed is None and kind != "none":
        made.cutoff, made.warning = choose_cutoff(config.cutoff, template, rows)
    if config.learning_curve:
        made.learning_curve = learning_curve(template, rows)
    return made


def _training_rows(run: Run) -> tuple[TrainingRows, list[str]]:
    """Also the classes that the target's numbers stand for."""
    side, config = read_side(run, ROWS), run.config
    record = run.training
    frame = feature_frame(side.table, record.features, not config.model.brings_preprocessing, record.reading)
    weight = side.table.column(config.data.weight).to_numpy() if config.data.weight else None
    return TrainingRows(frame, side.target, weight, side.units), side.classes
