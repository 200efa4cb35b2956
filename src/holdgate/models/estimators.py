"""Build and fit the estimator that a config describes."""

import importlib
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from holdgate.config.schema import ModelSpec
from holdgate.errors import InputError, describe, listing, suggest
from holdgate.metrics.labels import position
from holdgate.models.scoring import score_kind


def import_named(name: str) -> Any:
    """'package.Class' or 'module:function'."""
    module_name, _, attribute = name.rpartition(":" if ":" in name else ".")
    try:
        module = importlib.import_module(module_name)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"cannot import {name}: {error}. Install it, or mend it or its name.") from None
    if not hasattr(module, attribute):
        public = [each for each in dir(module) if not each.startswith("_")]
        raise InputError(f"{module_name} has no {attribute!r}. {suggest(attribute, public)}")
    return getattr(module, attribute)


def build_estimator(spec: ModelSpec, frame: pd.DataFrame, outputs: Sequence[str], seed: int) -> Any:
    """An unfitted pipeline. It is fitted on class numbers, which are positions in `outputs`."""
    name = spec.build or spec.estimator
    maker = import_named(name) if name else HistGradientBoostingClassifier
    if not spec.build and not (isinstance(maker, type) and _is_estimator(maker)):
        raise InputError(f"model.estimator: {name} is not a class with fit and predict.")
    params = dict(spec.params)
    if isinstance(weights := params.get("class_weight"), dict):
        params["class_weight"] = {position(label, outputs): weight for label, weight in weights.items()}
        if None in params["class_weight"]:
            raise InputError(f"model.params.class_weight names {listing(weights)}; the classes are {listing(outputs)}.")
    try:
        estimator = maker(**params)
    except TypeError as error:
        raise InputError(f"model.params: {error}") from None
    if not _is_estimator(estimator):
        raise InputError(f"model.build: {name} returned {type(estimator).__name__}, not a scikit-learn estimator.")
    unseeded = [key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None]
    estimator.set_params(**dict.fromkeys(unseeded, seed))
    return estimator if spec.build else _with_preprocessing(estimator, frame)


def fit(template: Any, frame: pd.DataFrame, target: np.ndarray, weight: np.ndarray | None) -> Any:
    estimator = last = clone(template)
    path = []
    while isinstance(last, Pipeline):
        name, last = last.steps[-1]
        path.append(name)
    if isinstance(last, HistGradientBoostingClassifier):
        if last.early_stopping == "auto" and np.bincount(target).min() < 2:
            last.set_params(early_stopping=False)  # its validation split refuses a class of one
        # It also fails on a column that has no value among the rows it samples; a constant is harmless.
        fewest = 1 if len(frame) <= 10_000 else 5 + len(frame) // 10_000
        if (sparse := frame.count() < fewest).any():
            frame = frame.assign(**dict.fromkeys(frame.loc[:, sparse].select_dtypes("number"), 0.0))
    options = {} if weight is None else {reduce("{1}__{0}".format, reversed(path), "sample_weight"): weight}
    try:
        estimator.fit(frame, target, **options)
    except (ValueError, TypeError) as error:
        raise InputError(f"the model could not be fitted: {describe(error)}") from None
    if not hasattr(estimator, "classes_") and score_kind(estimator) == "none":
        raise InputError(f"model: {type(last).__name__} is not a classifier: it has no classes_ once fitted.")
    return estimator


def _is_estimator(thing: Any) -> bool:
    return all(hasattr(thing, method) for method in ("fit", "predict", "get_params"))


def _with_preprocessing(estimator: Any, frame: pd.DataFrame) -> Pipeline:
    categories = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    numbers = [name for name, dtype in frame.dtypes.items() if dtype.kind != "O"]
    if isinstance(estimator, HistGradientBoostingClassifier):  # it takes gaps and categories as they are
        if not categories:
            return Pipeline([("model", estimator)])
        estimator.set_params(categorical_features=list(range(len(categories))))
        encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=250)
        scaler = "passthrough"
    else:
        encoder = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=100, sparse_output=False)
        imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        scaler = make_pipeline(imputer, StandardScaler())
    prepare = ColumnTransformer([("categories", encoder, categories), ("numbers", scaler, numbers)])
    return Pipeline([("prepare", prepare), ("model", estimator)])
