import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

import holdgate
from tests.helpers import EXAMPLES, public_file

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "error::RuntimeWarning:holdgate")

PROBABILITIES = st.one_of(st.floats(0, 1), st.sampled_from([0.0, -0.0, 1.0, 0.5, 5e-324, 0.5 + 2**-53, 1 - 2**-53]))
ANY_SCORES = st.one_of(PROBABILITIES, st.floats(-1e300, 1e300), st.integers(-2, 2).map(float))


def rows(scores):
    return st.lists(st.tuples(st.integers(0, 1), scores, st.floats(0.01, 100)), min_size=1, max_size=40)


def same(ours, theirs):
    return ours == pytest.approx(theirs, abs=1e-12, rel=1e-12)


@given(st.one_of(rows(PROBABILITIES), rows(ANY_SCORES)), st.booleans(), st.booleans())
def test_binary_metrics_agree_with_scikit_learn(table, weighted, intervals):
    y, s, w = map(np.array, zip(*table, strict=True))
    w, p = w if weighted else None, (s >= 0.5).astype(int)
    ours, options = holdgate.evaluate(y, s, weights=w, intervals=intervals), {"sample_weight": w}
    tn, fp, fn, tp = sk.confusion_matrix(y, p, labels=[0, 1], **options).ravel()
    both, probabilities = len(set(y)) == 2, s.min() >= 0 and s.max() <= 1
    expected = {
        "tp": tp, "fp": fp, "tn": tn, "fn": fn,
        "accuracy": sk.accuracy_score(y, p, **options),
        "precision": sk.precision_score(y, p, **options) if p.any() else None,
        "recall": sk.recall_score(y, p, **options) if y.any() else None,
        "tpr": sk.recall_score(y, p, **options) if y.any() else None,
        "fnr": 1 - sk.recall_score(y, p, **options) if y.any() else None,
        "tnr": sk.recall_score(y, p, pos_label=0, **options) if not y.all() else None,
        "fpr": 1 - sk.recall_score(y, p, pos_label=0, **options) if not y.all() else None,
        "f1": sk.f1_score(y, p, **options) if y.any() or p.any() else None,
        "balanced_accuracy": sk.balanced_accuracy_score(y, p, **options) if both else None,
        "mcc": sk.matthews_corrcoef(y, p, **options) if both and len(set(p)) == 2 else None,
        "kappa": sk.cohen_kappa_score(y, p, **options) if len({*y, *p}) == 2 else None,
        "roc_auc": sk.roc_auc_score(y, s, **options) if both else None,
        "average_precision": sk.average_precision_score(y, s, **options) if y.any() else None,
        "log_loss": sk.log_loss(y, s, labels=[0, 1], **options) if probabilities else None,
        "brier": sk.brier_score_loss(y, s, pos_label=1, **options) if probabilities else None,
    }  # fmt: skip
    document = ours.to_dict()["metrics"]
    assert document.keys() == expected.keys()
    for name, value in expected.items():
        if value is None:
            assert document[name]["value"] is None and document[name]["cause"], name
            continue
        assert same(ours[name], value), name
        if intervals and name not in ("tp", "fp", "tn", "fn"):
            entry = document[name]
            assert entry["low"] <= entry["value"] <= entry["high"] and entry["low"] < entry["high"], name


@given(st.integers(0, 10_000), st.integers(3, 6), st.booleans())
def test_multiclass_metrics_agree_with_scikit_learn(seed, classes, weighted):
    rng = np.random.default_rng(seed)
    y = np.concatenate([np.arange(classes), rng.integers(classes, size=25)])
    s = rng.integers(1, 5, (len(y), classes)).astype(float)  # many ties
    s /= s.sum(1, keepdims=True)
    w, p = rng.random(len(y)) + 0.1 if weighted else None, s.argmax(1)
    ours, options = holdgate.evaluate(y, s, weights=w), {"sample_weight": w}
    assert same(ours["mcc"], sk.matthews_corrcoef(y, p, **options))
    assert same(ours["kappa"], sk.cohen_kappa_score(y, p, **options))
    assert same(ours["balanced_accuracy"], sk.balanced_accuracy_score(y, p, **options))
    assert same(ours["log_loss"], sk.log_loss(y, s, **options))
    assert same(ours["brier"], sk.brier_score_loss(y, s, **options))
    for average in ("macro", "weighted"):
        theirs = sk.precision_recall_fscore_support(y, p, average=average, zero_division=0, **options)
        for name, value in zip(("precision", "recall", "f1"), theirs, strict=False):
            assert same(ours[f"{name}_{average}"], value)
        assert same(ours[f"roc_auc_{average}"], sk.roc_auc_score(y, s, multi_class="ovr", average=average, **options))
        precision = sk.average_precision_score(np.eye(classes)[y], s, average=average, **options)
        assert same(ours[f"average_precision_{average}"], precision)
    recalls = [each["recall"]["value"] for each in ours.to_dict()["per_class"].values()]
    assert same(recalls, sk.recall_score(y, p, average=None, **options).tolist())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("intervals", [False, True])
def test_scores_one_bit_apart_are_not_tied(dtype, intervals):
    scores = dtype(0.5) + np.random.default_rng(0).permutation(5000).astype(dtype) * np.spacing(dtype(0.5))
    assert holdgate.evaluate(scores > np.median(scores), scores, intervals=intervals)["roc_auc"] == 1


def test_the_worked_example():
    table = pd.read_csv(EXAMPLES / "worked_example.csv")
    result = holdgate.evaluate(table.label, predictions=table.prediction, positive="mistura")
    assert [result[name] for name in ("tp", "fp", "tn", "fn")] == [16, 5, 54, 0]
    assert [result[name] for name in ("accuracy", "precision", "sensitivity", "f1")] == [70 / 75, 16 / 21, 1, 32 / 37]
    assert result.to_dict()["confusion_matrix"] == [[16, 0], [5, 54]]
    assert result.to_dict()["metrics"]["recall"]["low"] == pytest.approx(0.806, abs=5e-4)


PUBLISHED = {
    "precision": (0.8194945848, 0.8213564699),
    "recall": (0.8798449612, 0.8739872973),
    "f1": (0.8485981308, 0.8468549390),
    "mcc": (0.6768475603, 0.6698106243),
    "roc_auc": (0.9393138574, 0.9324405223),
    "average_precision": (0.9465570240, 0.9422031682),
    "log_loss": (0.3283096499, 0.3486189225),
}


@pytest.mark.parametrize("weighted", [False, True])
def test_the_values_that_yardstick_publishes(weighted):
    options = {"data": public_file("two_class_example.csv"), "weights": "weight" if weighted else None}
    result = holdgate.evaluate("truth", "Class1", "predicted", "Class1", **options)
    assert {name: result[name] for name in PUBLISHED} == {
        name: pytest.approx(values[weighted], abs=1e-9) for name, values in PUBLISHED.items()
    }
    assert weighted or result["accuracy"] == 0.838


def test_the_values_that_yardstick_publishes_of_its_confusion_matrix():
    cells = [227, 31, 50, 192]
    result = holdgate.evaluate(np.repeat([1, 1, 0, 0], cells), predictions=np.repeat([1, 0, 1, 0], cells))
    for name in ("precision", "recall", "f1", "mcc"):
        assert result[name] == pytest.approx(PUBLISHED[name][0], abs=1e-9)
    assert result["accuracy"] == 0.838


def test_hanley_and_mcneil():
    # Their counts (Radiology 143(1), 1982): how many normal, then abnormal, images had each rating from 1 to 5.
    counts = [33, 6, 6, 11, 2, 3, 2, 2, 11, 33]
    result = holdgate.evaluate(np.repeat([0] * 5 + [1] * 5, counts), np.repeat([1, 2, 3, 4, 5] * 2, counts))
    auc = result.to_dict()["metrics"]["roc_auc"]
    assert (round(auc["value"], 4), round(auc["se"], 4)) == (0.8932, 0.0307)


def test_averages_count_a_class_never_predicted_and_leave_out_one_never_seen():
    scores = {"a": [0.9, 0.8, 0.1], "b": [0.1, 0.1, 0.9], "c": [0, 0.1, 0], "d": [0, 0, 0]}
    result = holdgate.evaluate(["a", "c", "b"], scores)
    assert result["precision_macro"] == pytest.approx((0.5 + 1 + 0) / 3)
    assert "precision 0 in averages: 'c'" in result.notes[0] and "left out of averages: 'd'" in result.notes[1]


def test_curves_hold_the_counts_at_each_cutoff():
    rng = np.random.default_rng(0)
    y, s, w = rng.integers(2, size=300), rng.random(300).round(2), rng.random(300)
    for weights in (None, w):
        curve = holdgate.evaluate(y, s, weights=weights, curves=True).to_dict()["curves"]["challenger"]["1"]
        for cutoff, tp, fp in zip(curve["cutoff"], curve["tp"], curve["fp"], strict=True):
            flagged = (s >= cutoff) * (1 if weights is None else w)
            assert (tp, fp) == pytest.approx((flagged[y == 1].sum(), flagged[y == 0].sum()))
