import numpy as np
import pandas as pd
import pytest

import holdgate
from holdgate import InputError


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ([1, 1.0, " 1", "0", 0.0], None),
        ([True, True, True, False, False], None),
        (np.array([True, True, True, False, False]), 1),
        (["Sim", "SIM ", "sim", "Não", "Na\u0303o"], "sim"),
        (np.array(["NA", "NA", "NA", "None", "None"]), "NA"),
        (pd.Series(list("aaabb"), dtype="category", index=[9, 7, 5, 3, 1]), "a"),
        (pd.Series([2, 2, 2, 7, 7], dtype="Int64"), 2.0),
        (np.array([-1, -1, -1, 1, 1]), -1),
        (np.array([[3], [3], [3], [300], [300]]), 3),
    ],
)
def test_every_spelling_of_a_label_is_one_label(labels, positive):
    result = holdgate.evaluate(labels, [0.9, 0.8, 0.2, 0.7, 0.1], positive=positive)
    assert [result[name] for name in ("tp", "fn", "fp", "tn")] == [2, 1, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": ["a", "b"], "scores": [0, 1], "positive": "c"}, "'c' is none of the classes found: 'a', 'b'"),
        ({"labels": ["a", "b"], "scores": [0, 1]}, "say which class is positive"),
        ({"labels": ["a", "b", "c"], "scores": [0, 1, 1]}, "one CLASS=COLUMN for each"),
        ({"labels": ["a", "b", "c"], "scores": [0, 1, 1], "positive": "a"}, "there are 3"),
        ({"labels": ["a", "b"], "predictions": [0, 1]}, "no class in common"),
        ({"labels": [0, 1], "predictions": [0.0, 0.73]}, "Are they scores"),
        ({"labels": [0, 1], "predictions": [0, None]}, "1 missing value, the first in row 2"),
        ({"labels": [0, 1, 1], "scores": [0, np.inf, np.nan]}, "2 missing, NaN or infinite values, the first in row 2"),
        ({"labels": [0, 1], "scores": [0.1]}, "2 labels but 1 scores"),
        ({"labels": [], "scores": []}, "no rows"),
        ({"labels": [0, 1]}, "nothing to measure"),
        ({"labels": [0, 1], "scores": [0, 1], "cutoff": np.nan}, "cutoff"),
        ({"labels": [0, 1], "scores": [0, 1], "weights": [1, -1]}, "zero or more"),
        ({"labels": [0, 1], "scores": [0, 1], "metrics": ["recal"]}, "Did you mean 'recall'"),
        ({"labels": [0, 1], "predictions": [0, 1], "metrics": ["roc_auc"]}, "give scores too"),
        ({"labels": ["a", None, "b"], "scores": [0, 1, 1], "positive": "a"}, "no label in 1 row of 3"),
        ({"labels": np.linspace(0, 1, 500), "predictions": np.zeros(500)}, "numeric target"),
        ({"labels": [f"C{n}" for n in range(500)], "predictions": np.zeros(500)}, "looks like an id"),
        ({"labels": [f"C{n % 1001}" for n in range(5000)], "predictions": np.zeros(5000)}, "limit is 1,000 classes"),
        ({"labels": [0, 1] * 6000, "scores": [0, 1] * 6000, "slices": {"id": range(12000)}}, "10,000 slices"),
    ],
)
def test_what_cannot_be_measured_is_refused_with_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        holdgate.evaluate(**arguments)


def test_a_few_unlabelled_rows_are_counted():
    result = holdgate.evaluate([0, 1] * 20 + [None], [0.1, 0.9] * 20 + [np.nan]).to_dict()
    assert (result["rows"], result["unlabelled"]) == (40, 1) and "no label: 1" in result["notes"][0]


def test_the_columns_of_predict_proba_follow_scikit_learns_order():
    labels = ["b", "B2", "a", "10", "9"]
    matrix = np.eye(5)[[sorted(labels).index(label) for label in labels]]
    assert holdgate.evaluate(labels, matrix)["accuracy"] == 1
    assert holdgate.evaluate(["no", "yes"], [[0.8, 0.2], [0.3, 0.7]], positive="no")["roc_auc"] == 1


def test_inputs_are_left_as_they_were():
    labels, scores = np.array([1, 0, 1], np.int8), np.array([0.9, 0.1, 0.4])
    for intervals in (False, True):
        holdgate.evaluate(labels, scores, intervals=intervals, curves=True)
    assert labels.tolist() == [1, 0, 1] and scores.tolist() == [0.9, 0.1, 0.4]
