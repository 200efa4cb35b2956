import numpy as np
import pytest

import holdgate
from holdgate import InputError
from tests.helpers import guard, scored


def table(tp, fn, fp, tn):
    return [1] * (tp + fn) + [0] * (fp + tn), [1] * tp + [0] * fn + [1] * fp + [0] * tn


def check(counts, *rules, **options):
    labels, predictions = table(*counts)
    return holdgate.check(labels, predictions=predictions, rules=rules, **options).to_dict()


ANY = {"metric": "accuracy", "min": 0}


@pytest.mark.parametrize(
    ("counts", "rule", "outcome"),
    [
        ((16, 0, 5, 54), {"metric": "recall", "min": 0.9}, "pass"),
        ((16, 0, 5, 54), {"metric": "precision", "min": 0.8}, "fail"),
        ((16, 0, 5, 54), {"metric": "fp", "max": 5}, "pass"),
        ((16, 0, 5, 54), {"metric": "fpr", "max": 0.08}, "fail"),
        ((16, 0, 5, 54), {"metric": "recall", "class": 0, "min": 0.95}, "fail"),
        ((70, 30, 0, 50), {"metric": "recall", "min": 0.1 * 7}, "pass"),
        ((16, 0, 5, 54), {"metric": "recall", "min": 0.82, "confidence": 0.95}, "pass"),
        ((16, 0, 5, 54), {"metric": "recall", "min": 0.84, "confidence": 0.95}, "inconclusive"),
        ((16, 0, 5, 54), {"metric": "precision", "min": 0.8, "confidence": 0.95, "when_unsure": "pass"}, "pass"),
        ((16, 0, 5, 54), {"metric": "precision", "min": 0.95, "confidence": 0.95, "when_unsure": "pass"}, "fail"),
        ((16, 0, 5, 54), {"metric": "recall", "min": 0.5, "min_rows": 17}, "inconclusive"),
        ((0, 9, 0, 90), {"metric": "precision", "min": 0.5}, "inconclusive"),
        ((0, 10, 0, 90), {"metric": "precision", "min": 0.0}, "fail"),
        ((0, 10, 0, 90), {"metric": "precision", "max": 1.0}, "fail"),
        ((0, 10, 0, 90), {"metric": "mcc", "min": -1, "confidence": 0.95, "when_unsure": "pass"}, "fail"),
        ((1, 99, 0, 90), {"metric": "precision", "min": 0.9}, "pass"),
        ((90, 0, 0, 9), {"metric": "mcc", "min": 0.5}, "inconclusive"),
    ],
)
def test_one_rule(counts, rule, outcome):
    result = check(counts, rule, waive=["no_skill"])
    assert result["rules"][0]["outcome"] == outcome
    assert result["verdict"] == {"pass": "approved", "fail": "rejected"}.get(outcome, outcome)


def test_a_failure_outranks_doubt_and_a_warning_blocks_nothing():
    unsure, failing = {"metric": "recall", "min": 0.9, "confidence": 0.95}, {"metric": "precision", "min": 0.8}
    assert check((16, 0, 5, 54), unsure, failing)["verdict"] == "rejected"
    result = check((16, 0, 5, 54), ANY, failing | {"severity": "warn"})
    assert result["verdict"] == "approved" and "precision is 0.762" in result["warnings"][0]


def test_doubt_says_about_how_many_rows_would_settle_it():
    rule = {"metric": "recall", "min": 0.8, "confidence": 0.95}
    reason = check((34, 6, 5, 55), rule)["reason"]
    needed = int(reason.split("about ")[1].split()[0])
    assert check((round(0.85 * needed), round(0.15 * needed), 5, 55), rule)["verdict"] == "approved"
    assert check((round(0.85 * needed / 3), round(0.15 * needed / 3), 5, 55), rule)["verdict"] == "inconclusive"


def test_the_verdict_is_true_only_when_approved():
    y, s = scored()
    assert holdgate.check(y, s, rules=[ANY]) and not holdgate.check(y, s, rules=[{"metric": "accuracy", "min": 1}])


def by_region(regions, **rule):
    parts = [(name, *table(*counts)) for name, counts in regions.items()]
    labels, predictions = ([value for part in parts for value in part[index]] for index in (1, 2))
    slices = {"region": [part[0] for part in parts for _ in part[1]]}
    rules = [{"metric": "recall", "by": "region", "min": 0.8} | rule]
    entry = holdgate.check(labels, predictions=predictions, slices=slices, rules=rules).to_dict()["rules"][0]
    return entry["outcome"], {group["slice"]: group["outcome"] for group in entry["groups"]}


def test_a_small_group_is_skipped_unless_even_its_best_case_misses():
    large = {"a": (90, 10, 5, 95)}
    assert by_region(large | {"b": (1, 1, 0, 40), "c": (0, 0, 0, 30)}) == (
        "pass",
        {"a": "pass", "b": "skipped", "c": "skipped"},
    )
    assert by_region(large | {"b": (0, 8, 0, 40)}) == ("fail", {"a": "pass", "b": "fail"})
    assert by_region({"a": (5, 0, 0, 40), "b": (6, 0, 0, 40)})[0] == "inconclusive"


def test_blocking_only_what_is_shown_corrects_for_the_number_of_groups():
    doubtful, options = {"z": (71, 29, 0, 10)}, {"confidence": 0.95, "when_unsure": "pass"}
    assert by_region(doubtful, **options)[0] == "fail"
    assert by_region(doubtful | {f"g{n}": (90, 10, 0, 10) for n in range(30)}, **options)[0] == "pass"


def test_slices_can_be_crossed():
    y, s = scored(800)
    slices = {"plan": np.arange(800) % 2, "region": np.where(np.arange(800) < 400, "north", "south")}
    s[401::2] = 1 - s[401::2]
    result = holdgate.check(y, s, slices=slices, rules=[{"metric": "accuracy", "min": 0.4, "by": ["region", "plan"]}])
    assert [g["slice"] for g in result.to_dict()["rules"][0]["groups"] if g["outcome"] == "fail"] == ["south / 1"]


def compared(own, champion, rule):
    result = check(own, ANY, rule, champion_predictions=table(*champion)[1])
    return result["rules"][1]["outcome"]


def test_comparisons_take_their_direction_from_the_metric_and_allow_for_float_error():
    assert compared((90, 10, 5, 95), (91, 9, 5, 95), {"metric": "recall", "max_worse": 0.01}) == "pass"
    assert compared((89, 11, 5, 95), (91, 9, 5, 95), {"metric": "recall", "max_worse": 0.01}) == "fail"
    assert compared((90, 10, 9, 91), (90, 10, 5, 95), {"metric": "fpr", "max_worse": 0.01}) == "fail"
    assert compared((90, 10, 2, 98), (90, 10, 5, 95), {"metric": "fpr", "min_better": 0.03}) == "pass"
    assert compared((90, 10, 5, 95), (0, 100, 0, 100), {"metric": "precision", "max_worse": 0.01}) == "inconclusive"
    assert check((90, 10, 5, 95), ANY, {"metric": "f1", "min_better": 0.5})["rules"][1]["outcome"] == "skipped"


def test_a_comparison_that_cannot_be_made_is_inconclusive():
    y, s = scored()
    rules = [ANY, {"metric": "roc_auc", "max_worse": 0.01}]
    assert holdgate.check(y, s, champion_predictions=s > 0.5, rules=rules).verdict == "inconclusive"


def test_no_skill_blocks_a_model_that_always_says_no_unless_waived():
    rule = {"metric": "accuracy", "min": 0.85}
    assert "no_skill" in check((0, 110, 0, 890), rule)["reason"]
    assert check((6, 5, 45, 55), ANY)["verdict"] == "inconclusive"
    waived = check((0, 110, 0, 890), rule, waive=["no_skill"])
    assert waived["verdict"] == "approved" and guard(waived, "no_skill")["waived"]
    assert "not applicable" in guard(waived, "leak")["reason"]


def test_regression_blocks_a_proven_drop_and_warns_of_an_unproven_one():
    champion = {"champion_predictions": table(950, 50, 50, 950)[1]}
    assert guard(check((850, 150, 50, 950), ANY, **champion), "regression")["outcome"] == "fail"
    unproven = check((925, 75, 50, 950), ANY, **champion)
    assert unproven["verdict"] == "approved" and "could be noise" in unproven["warnings"][0]


def test_only_a_blocking_comparison_on_that_metric_replaces_the_regression_guard():
    def verdict(*extra):
        rules = [{"metric": "recall", "min": 0.5}, *extra]
        return check((900, 100, 0, 1000), *rules, champion_predictions=table(950, 50, 50, 950)[1])["verdict"]

    assert verdict() == "rejected"
    assert verdict({"metric": "tpr", "max_worse": 0.2}) == "approved"
    assert verdict({"metric": "recall", "max_worse": 0.2, "severity": "warn"}) == "rejected"
    assert verdict({"metric": "accuracy", "max_worse": 0.2}) == "rejected"


def test_an_undefined_auc_does_not_pass():
    assert not holdgate.check(
        [0] * 50, np.linspace(0, 0.4, 50), rules=[{"metric": "roc_auc", "min": 0.5}], waive=["no_skill"]
    )


def test_a_slice_at_18_percent_accuracy_is_blocked():
    outcome, groups = by_region({"large": (480, 20, 20, 480), "small": (9, 41, 41, 9)}, metric="accuracy")
    assert outcome == groups["small"] == "fail"


def test_a_class_with_9_percent_recall_is_blocked():
    labels, predictions = ["a"] * 500 + ["b"] * 500 + ["c"] * 33, ["a"] * 500 + ["b"] * 530 + ["c"] * 3
    result = holdgate.check(labels, predictions=predictions, rules=[{"metric": "recall", "class": "each", "min": 0.6}])
    assert result.verdict == "rejected" and "recall of c is 0.091" in result.reason
    with pytest.raises(InputError, match="add class: each or one label, or use recall_macro"):
        holdgate.check(labels, predictions=predictions, rules=[{"metric": "recall", "min": 0.6}])


def test_the_regression_guard_watches_a_count_through_its_rate():
    champion = {"champion_predictions": table(950, 50, 50, 950)[1]}
    assert check((900, 100, 0, 1000), ANY, **champion)["verdict"] == "approved"
    assert check((900, 100, 0, 1000), {"metric": "fn", "max": 500}, **champion)["verdict"] == "rejected"


def test_a_comparison_on_a_count_replaces_the_guard_for_that_count_alone():
    champion = {"champion_predictions": table(950, 50, 50, 950)[1]}
    on_fn = {"metric": "fn", "max": 500, "max_worse": 100}
    assert check((900, 100, 0, 1000), on_fn, **champion)["verdict"] == "approved"
    assert check((900, 100, 0, 1000), on_fn, {"metric": "recall", "min": 0.5}, **champion)["verdict"] == "rejected"


def test_a_comparison_that_the_guard_could_not_make_is_a_warning():
    labels, scores = scored()
    result = holdgate.check(labels, scores, champion_predictions=scores >= 0.5, rules=[ANY]).to_dict()
    assert result["warnings"] == [
        "the regression guard passed only in part: the champion has no roc_auc to compare with"
    ]


def test_naming_metrics_measures_less_but_hides_nothing_from_rules_or_guards():
    labels, scores = scored(2000)
    worse = scored(2000, gap=1)[1]
    result = holdgate.check(labels, worse, champion_scores=scores, rules=[ANY], metrics=["f1"]).to_dict()
    assert set(result["metrics"]) == {"f1", "accuracy", "balanced_accuracy", "roc_auc"}
    assert guard(result, "regression")["outcome"] == "fail"
    with pytest.raises(InputError, match="needs its intervals"):
        holdgate.check(labels, scores, rules=[ANY], intervals=False)
