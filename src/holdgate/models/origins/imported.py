"""A model trained elsewhere, and named by `model.file`."""

import io
from typing import Any

import joblib

from holdgate.config.schema import ColumnKind, ModelSpec
from holdgate.errors import InputError, describe, listing, redact
from holdgate.metrics.labels import positions
from holdgate.models.formats import FORMATS, format_of, model_format, skops
from holdgate.models.origins.made import Made
from holdgate.models.own_code import OwnCode
from holdgate.models.scoring import score_kind
from holdgate.models.trust import trusted_by
from holdgate.store.run import IMPORTED, Run, Side
from holdgate.tables.locations import filesystem
from holdgate.tables.sources import ReadContext
from holdgate.tables.table import about, find_column

ROWS: Side = "holdout"


def freeze(run: Run, spec: ModelSpec, context: ReadContext) -> bytes:
    location = context.locate(str(spec.file))
    files, path = filesystem(location)
    try:
        content = files.cat_file(path)
    except (FileNotFoundError, IsADirectoryError):
        raise InputError(f"model.file: there is no file {redact(location)}.") from None
    run.folder.write(IMPORTED, content)
    return content


def make(run: Run, code: OwnCode) -> Made:
    spec, content = run.config.model, run.folder.read(IMPORTED)
    with about("model.file"):
        try:
            with code.importable():
                if (name := format_of(content)) is None:
                    name, content = "skops", skops.dump(_unpickle(content, spec))
                estimator = model_format(name).load(content, trusted_by(spec))
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the model does not load: {describe(error)}") from None
        outputs, features = _outputs(run, estimator), _features(run, estimator)
    return Made(
        content=content, model_format=name, score_kind=score_kind(estimator), outputs=outputs, features=features
    )


def _unpickle(content: bytes, spec: ModelSpec) -> Any:
    if not spec.allow_pickle:
        raise InputError(
            f"this is not a {' or '.join(FORMATS)} file, and loading a pickle would run any code in it. "
            "Save the model with skops.io.dump, or set model.allow_pickle: true."
        )
    return joblib.load(io.BytesIO(content))


def _outputs(run: Run, estimator: Any) -> list[str]:
    if not hasattr(estimator, "classes_"):
        raise InputError("this is not a fitted scikit-learn classifier.")
    classes, theirs = run.training.classes, run.config.model.classes or list(estimator.classes_)
    places = positions(theirs, classes)
    if sorted(places) != list(range(len(classes))) or len(theirs) != len(estimator.classes_):
        raise InputError(
            f"the model's classes are {listing(theirs)} but the table's are {listing(classes)}. "
            "List the labels that they stand for, in order, in model.classes."
        )
    return [classes[place] for place in places]


def _features(run: Run, estimator: Any) -> dict[str, ColumnKind]:
    if not hasattr(estimator, "feature_names_in_"):
        raise InputError("the model does not record its columns. Fit it on a DataFrame, so that none can be mixed up.")
    features = run.training.features
    return {
        str(name): features.get(name) or features[find_column(name, list(features))]
        for name in estimator.feature_names_in_
    }
