"""The quick ways of saving and scoring give just what the libraries' own do."""

import numpy as np
import pandas as pd
import pytest
import skops.io

from holdgate.config.schema import ModelSpec
from holdgate.metrics.labels import Coded
from holdgate.models.estimators import build_estimator, fit
from holdgate.models.formats import skops as saving
from holdgate.models.scoring import raw_scores
from holdgate.models.shortcut import find_shortcut

SPECS = [
    ModelSpec(params={"max_iter": 8}),
    ModelSpec(estimator="sklearn.linear_model.LogisticRegression"),
    ModelSpec(estimator="sklearn.linear_model.RidgeClassifier"),
    ModelSpec(estimator="sklearn.ensemble.RandomForestClassifier", params={"n_estimators": 5}),
]


def table(seed, columns, rows=1500):
    rng = np.random.default_rng(seed)
    numbers = np.where(rng.random((2, rows)) < 0.1, np.nan, rng.normal(size=(2, rows)))
    few, many = rng.integers(4 + seed, size=rows), rng.zipf(1.1, rows) % 400  # more than any encoder keeps apart
    frame = pd.DataFrame({"a": numbers[0], "b": few.astype(str), "c": numbers[1], "d": many.astype(str)})
    return frame.astype({"b": object, "d": object})[list(columns)], few + many % 2 + (numbers[0] > 0)


def fitted(spec, columns, classes):
    frame, signal = table(0, columns)
    return fit(build_estimator(spec, frame, [], 0), frame, signal % classes, None)


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize(("columns", "classes"), [("abcd", 2), ("abcd", 3), ("ac", 2), ("bd", 3)])
def test_the_shortcut_gives_the_pipelines_scores(spec, columns, classes):
    pipeline, (frame, _) = fitted(spec, columns, classes), table(1, columns)
    expected, shortcut = raw_scores(pipeline, frame), find_shortcut(pipeline)
    given = {name: Coded(*pd.factorize(each)) if name in "bd" else each.to_numpy() for name, each in frame.items()}
    np.testing.assert_allclose(shortcut.of_columns(given, len(frame)), expected, atol=1e-12)
    alone = [shortcut.of_row(row)[0] for row in frame[:200].to_dict("records")]
    np.testing.assert_allclose(alone, expected[:200], atol=1e-12)


def test_a_pipeline_that_works_some_other_way_gets_no_shortcut():
    pipeline = fitted(SPECS[1], "abcd", 2)
    pipeline["prepare"]["numbers"][-1].with_mean = False
    assert find_shortcut(pipeline) is None


@pytest.mark.parametrize("classes", [2, 5])
def test_a_saved_model_is_the_model(classes):
    pipeline, (frame, _) = fitted(SPECS[0], "abcd", classes), table(1, "abcd")
    content = saving.dump(pipeline)
    loaded = [saving.load(content, ["sklearn.*"])]
    if classes == 2:
        loaded.append(skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content)))
    for each in loaded:
        np.testing.assert_array_equal(each.predict_proba(frame), pipeline.predict_proba(frame))
