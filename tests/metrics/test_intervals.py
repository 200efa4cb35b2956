import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

import holdgate
from tests.helpers import scored


def metrics(*arguments, **options):
    return holdgate.evaluate(*arguments, **options).to_dict()["metrics"]


def width(entry):
    return entry["high"] - entry["low"]


def test_paired_delong_matches_brute_force():
    y, a = scored(150, gap=1)
    a, b = a.round(1), (a + np.random.default_rng(1).normal(0, 0.3, 150)).round(1)

    def placements(s):
        wins = (s[y == 1][:, None] > s[y == 0]) + 0.5 * (s[y == 1][:, None] == s[y == 0])
        return wins.mean(1), wins.mean(0)

    def se(positive, negative):
        return np.sqrt(positive.var(ddof=1) / len(positive) + negative.var(ddof=1) / len(negative))

    (a_positive, a_negative), (b_positive, b_negative) = placements(a), placements(b)
    auc = metrics(y, a, champion_scores=b)["roc_auc"]
    assert auc["se"] == pytest.approx(se(a_positive, a_negative), abs=1e-12)
    assert auc["change"]["se"] == pytest.approx(se(a_positive - b_positive, a_negative - b_negative), abs=1e-12)
    assert auc["change"]["value"] == pytest.approx(a_positive.mean() - b_positive.mean())


def test_rates_have_wilson_intervals_and_exact_bounds():
    result = holdgate.evaluate([1] * 40 + [0] * 10, predictions=[1] * 33 + [0] * 17)
    recall, test = result.find("recall"), stats.binomtest(33, 40)
    assert (recall.low, recall.high) == pytest.approx(test.proportion_ci(0.95, "wilson"))
    assert recall.bounds(0.05) == pytest.approx(test.proportion_ci(0.9, "exact"))


def test_a_perfect_score_is_not_certain_and_identical_models_may_still_differ():
    y = np.array([1] * 16 + [0] * 59)
    for name, entry in metrics(y, y * 1.0, champion_scores=y * 1.0).items():
        if name not in ("tp", "fp", "tn", "fn"):
            assert width(entry) > 0.01 and width(entry["change"]) > 0.01, name


@pytest.mark.parametrize("name", ["mcc", "f1_macro", "kappa", "roc_auc_macro", "average_precision_macro", "log_loss"])
def test_standard_errors_match_the_spread_of_fresh_samples(name):
    rng = np.random.default_rng(0)

    def sample():
        y = rng.choice(3, 800, p=[0.5, 0.3, 0.2])
        s = np.exp(rng.normal(size=(2, 800, 3)) * [[[1]], [[0.5]]] + rng.normal(size=(800, 3)) + 1.5 * np.eye(3)[y])
        s /= s.sum(2, keepdims=True)
        return metrics(y, s[0], champion_scores=s[1], metrics=[name])[name]

    entries = [sample() for _ in range(200)]
    for part in (entries, [entry["change"] for entry in entries]):
        assert np.mean([e["se"] for e in part]) == pytest.approx(np.std([e["value"] for e in part]), rel=0.15)


def test_weights_use_the_effective_sample_size_and_their_scale_does_not_matter():
    y, s = scored()
    w = np.random.default_rng(0).exponential(size=len(y))
    plain, weighted, scaled = metrics(y, s), metrics(y, s, weights=w), metrics(y, s, weights=w * 1000)
    assert holdgate.evaluate(y, s, weights=w).find("accuracy").trials == pytest.approx(w.sum() ** 2 / (w**2).sum())
    for name in ("accuracy", "mcc", "roc_auc", "brier"):
        assert width(weighted[name]) > width(plain[name])
        assert scaled[name] == pytest.approx(weighted[name], rel=1e-6)


def test_repeating_each_customer_adds_no_certainty_once_groups_are_known():
    y, s = scored(200)
    once = metrics(y, s)
    grouped = metrics(y.repeat(9), s.repeat(9), groups=np.arange(200).repeat(9))
    for name in ("recall", "f1", "roc_auc", "log_loss"):
        assert width(grouped[name]) == pytest.approx(width(once[name]), rel=0.15)


def test_few_rows_are_marked_unreliable():
    result = metrics([1] * 5 + [0] * 50, predictions=[1] * 6 + [0] * 49)
    assert result["recall"]["unreliable"] and "unreliable" not in result["tnr"]


def test_slices_are_measured_alone_with_missing_values_as_their_own():
    y, s = scored()
    region = np.array(["north", "South ", "south", None], object)[np.arange(len(y)) % 4]
    parts = {
        part["slice"].lower(): part for part in holdgate.evaluate(y, s, slices={"region": region}).to_dict()["slices"]
    }
    assert {name: part["rows"] for name, part in parts.items()} == {"north": 100, "south": 200, "(missing)": 100}
    assert parts["(missing)"]["metrics"]["roc_auc"]["value"] == pytest.approx(sk.roc_auc_score(y[3::4], s[3::4]))
    for name, entry in metrics(y[::4], s[::4]).items():
        assert parts["north"]["metrics"][name] == pytest.approx(entry)
