"""Predicting beside a plain scikit-learn pipeline, and how the work grows with columns and classes."""

import json
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from timing import Timed, faster, timed, within

import holdgate
from holdgate.config.schema import Source
from holdgate.models.origins import fitted
from holdgate.store.run import Run
from holdgate.workflows.predict import predict_file

PEER = "a plain scikit-learn pipeline"


def table(rows: int, numbers: int, categories: int = 0, classes: int = 2, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    label = rng.integers(classes, size=rows)
    centres = np.random.default_rng(0).normal(size=(classes, numbers)) * (0.25 if classes == 2 else 1)
    columns = {f"x{n}": x for n, x in enumerate((centres[label] + rng.normal(size=(rows, numbers))).round(4).T)}
    for n in range(categories):
        columns[f"c{n}"] = np.array(list("abcdefghijkl"))[rng.integers(11, size=rows) + label % 2]
    return pd.DataFrame(columns | {"label": label})


def train(name: str, frame: pd.DataFrame, model: dict[str, object]) -> float:
    """The seconds that the run took, fitting aside."""
    frame.to_csv(f"{name}.csv", index=False)
    config = {"data": {"path": f"{name}.csv", "label": "label"}, "model": model, "waive": ["no_skill"]}
    Path(f"{name}.yml").write_text(json.dumps(config | {"rules": [{"metric": "accuracy", "min": 0}]}))
    fit, fits = fitted.fit, []

    def clocked(*arguments: Any) -> Any:
        start = time.perf_counter()
        estimator = fit(*arguments)
        fits.append(time.perf_counter() - start)
        return estimator

    with patch.object(fitted, "fit", clocked):
        run = timed(lambda: holdgate.run(f"{name}.yml"), repeats=1)
    assert run.result, run.result
    return run.seconds - sum(fits)


def plain(estimator: Any, frame: pd.DataFrame) -> Any:
    numbers, categories = ([name for name in frame if name.startswith(letter)] for letter in "xc")
    if not isinstance(estimator, HistGradientBoostingClassifier):
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        scaler = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
        return make_pipeline(make_column_transformer((encoder, categories), (scaler, numbers)), estimator)
    if not categories:
        return make_pipeline(estimator)
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    estimator.set_params(categorical_features=list(range(len(categories))))
    return make_pipeline(make_column_transformer((encoder, categories), remainder="passthrough"), estimator)


def serving() -> None:
    forest = {"estimator": "sklearn.ensemble.RandomForestClassifier", "params": {"max_depth": 8}}
    logistic = {"estimator": "sklearn.linear_model.LogisticRegression"}
    cases = [
        ("boosting, 20 numbers", {}, HistGradientBoostingClassifier(), 0),
        ("boosting, 20 numbers and 5 categories", {}, HistGradientBoostingClassifier(), 5),
        ("logistic regression, the same", logistic, LogisticRegression(), 5),
        ("a random forest, the same", forest, RandomForestClassifier(max_depth=8, random_state=0), 5),
    ]
    for number, (title, spec, estimator, categories) in enumerate(cases):
        frame = table(5000, 20, categories)
        train(f"serving{number}", frame, spec)
        ours = holdgate.load_champion(f"serving{number}")
        rows = Run(f"serving{number}", ours.card.run).folder.read_table("train.parquet").to_pandas()
        theirs = plain(estimator, frame).fit(rows.drop(columns="label"), rows.label)
        batch = table(200_000, 20, categories, seed=1).drop(columns="label")
        one = batch[:1].copy()
        faster(f"Predicting one row: {title}", PEER, *_in_turns(one, 200, ours.predict_proba, theirs.predict_proba), 2)
        faster("The same, 200,000 rows", PEER, *_in_turns(batch, 3, ours.predict_proba, theirs.predict_proba), 1)


def growth() -> None:
    model = {"params": {"max_iter": 20, "early_stopping": False}}
    train("warm", table(200, 5), model)  # so that neither size pays for the imports
    for what, sizes, tables in [
        ("columns", (200, 2000), lambda size: table(1000, size - size // 10, size // 10)),
        ("classes", (50, 500), lambda size: table(10_000, 10, classes=size)),
    ]:
        small, large = (_costs(f"{what}{size}", tables(size), model) for size in sizes)
        for work in small:
            within(f"{work}, {sizes[1]:,} {what}", f"that of {sizes[0]}", large[work], small[work], 13)


def _costs(name: str, frame: pd.DataFrame, model: dict[str, object]) -> dict[str, float]:
    run = train(name, frame, model)
    frame[:1000].to_csv("rows.csv", index=False)
    loading = timed(lambda: holdgate.load_champion(name), 3)
    return {
        "`run`, fitting aside": run,
        "Loading the model": loading.seconds,
        "`predict`, 1,000 rows": timed(lambda: predict_file(name, Source(path="rows.csv")), 3).seconds,
        "Predicting one row": _in_turns(frame[:1].copy(), 20, loading.result.predict)[0].seconds,
    }


def _in_turns(rows: pd.DataFrame, repeats: int, *predictors: Callable[[pd.DataFrame], Any]) -> list[Timed]:
    """The best of each. In turns, so that a machine's drift falls on all alike."""
    with warnings.catch_warnings(action="ignore"):
        tries = [[timed(lambda each=each: each(rows), 1).seconds for each in predictors] for _ in range(repeats)]
    return [Timed(seconds, None) for seconds in np.min(tries, axis=0)]
