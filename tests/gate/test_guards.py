import numpy as np
import pandas as pd
import pytest

import holdgate
from tests.helpers import LOGISTIC, customers, guard, scored

RANKED = [{"metric": "roc_auc", "min": 0.6}]
ANY = {"metric": "accuracy", "min": 0}


def test_with_only_ranking_rules_the_guards_judge_the_ranking():
    labels, scores = scored(2000)
    timid = holdgate.check(labels, scores / 3, champion_scores=scores, rules=RANKED).to_dict()
    assert timid["verdict"] == "approved" and guard(timid, "no_skill")["metric"] == "roc_auc"
    assert "it flags 0.0% of the rows" in timid["warnings"][0] and "less well calibrated" in timid["warnings"][1]
    assert not holdgate.check(labels, 1 - scores, rules=[{"metric": "roc_auc", "min": 0}])
    assert not holdgate.check(labels, scored(2000, gap=1)[1], champion_scores=scores, rules=RANKED)


def test_when_only_the_cutoff_is_wrong_the_guards_say_so():
    labels, scores = scored(2000)
    result = holdgate.check(labels, scores / 3, champion_scores=scores, rules=[ANY]).to_dict()
    for name in ("no_skill", "regression"):
        assert guard(result, name)["outcome"] == "fail" and "the cutoff that is wrong" in guard(result, name)["reason"]


def test_small_drops_add_up_against_the_baseline_until_a_person_accepts_them(project, cli):
    def run(step):
        rules = [{"metric": "recall", "min": 0.3}]
        return project.run(customers(3000), cutoff=0.36 + 0.02 * step, rules=rules)

    results = []
    while not results or results[-1]["verdict"] == "approved":
        results.append(run(len(results)))
    assert 2 < len(results) < 8 and "against version 1's" in results[-1]["reason"]
    cli("promote", "churn", results[-1]["run"], "--reason", "fewer false alarms")
    assert run(len(results) - 0.9)["verdict"] == "approved"


def test_after_a_rejection_another_seed_must_prove_itself(project):
    def run(seed, limit, trees=5):
        model = {"estimator": "sklearn.ensemble.RandomForestClassifier", "params": {"n_estimators": trees}}
        return project.run(model=model, split={"seed": seed}, rules=[{"metric": "roc_auc", "min": limit}])

    aucs = [run(seed, 1)["metrics"]["roc_auc"]["value"] for seed in range(3)]
    limit = (min(aucs) + max(aucs)) / 2
    assert run(int(np.argmin(aucs)), limit)["verdict"] == "rejected"
    lucky = run(int(np.argmax(aucs)), limit)
    assert (
        lucky["rules"][0]["outcome"] == "pass"
        and lucky["verdict"] == guard(lucky, "retry")["outcome"] == "inconclusive"
    )
    assert project.run(model=LOGISTIC, rules=[{"metric": "roc_auc", "min": limit}])["version"] == 1


@pytest.mark.parametrize("rule", [{"metric": "recall", "class": "each"}, {"metric": "accuracy", "by": "region"}])
@pytest.mark.parametrize("unsure", [{}, {"confidence": 0.95, "when_unsure": "pass"}])
def test_a_class_or_slice_that_has_vanished_is_not_passed_over(project, webhook, monkeypatch, rule, unsure):
    monkeypatch.setenv("HOLDGATE_ALERT_URL", webhook.url)
    frame = customers(1500).assign(
        churned=lambda f: f.churned.where(f.tenure > 12, "fraud").where(f.tenure < 62, "vip")
    )
    keys = {"data": {"positive": None}, "rules": [rule | unsure | {"min": 0.3}], "waive": ["damage", "regression"]}
    project.run(frame, **keys)
    result = project.run(frame[frame.churned != "fraud"] if "class" in rule else frame[frame.region != "east"], **keys)
    assert result["verdict"] == result["rules"][0]["outcome"] == "inconclusive" and "have vanished" in result["reason"]
    assert not any(value in webhook.messages[-1]["message"].split("Report:")[0] for value in ("fraud", "'east'"))


def test_a_warning_that_the_champion_had_too_is_shown_but_does_not_alert_again(project, webhook, monkeypatch):
    monkeypatch.setenv("HOLDGATE_ALERT_URL", webhook.url)
    frame = pd.concat([customers(), customers(200, first=600)], ignore_index=True)
    frame["hint"] = (frame.churned == "yes") ^ (np.arange(800) % 16 == 0)
    first, second = project.run(frame[:600]), project.run(frame)
    assert first["warnings"] != second["warnings"] == second["standing_warnings"] and "'hint'" in second["warnings"][0]
    assert second["version"] == 2 and len(webhook.messages) == 1
