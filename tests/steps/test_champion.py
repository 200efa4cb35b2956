import pandas as pd
import pytest

import holdgate
from holdgate import HoldgateError, PromotionRefused
from holdgate.steps import evaluate, score, validate
from holdgate.steps.promote import promote
from holdgate.store.records.history import Decider
from holdgate.store.records.result import Result, RunState
from holdgate.store.registry import Registry
from tests.helpers import DUMMY, LOGISTIC, customers, guard

STUMP = {"estimator": "sklearn.tree.DecisionTreeClassifier", "params": {"max_depth": 1}}
ANY = {"metric": "accuracy", "min": 0.5}


def grown(weeks):
    return pd.concat([customers(), *(customers(60, first=600 + 60 * week) for week in range(weeks))])


def corrupt_champion():
    folder = Registry().champion("churn").folder
    folder.write("model.skops", folder.read("model.skops")[:-9])


def test_both_models_are_scored_on_the_same_rows(project):
    project.run()
    champion, result = holdgate.load_champion("churn"), project.run(grown(1))
    holdout = project.side(result, "holdout")
    assert result["metrics"]["accuracy"]["champion"] == (champion.predict(holdout) == holdout.churned).mean()
    assert result["version"] == 2 and result["champion_version"] == 1


def test_a_worse_retrain_is_blocked_by_default(project):
    project.run(customers(3000))
    result = project.run(model=STUMP)
    assert guard(result, "regression")["outcome"] == "fail" and project.champion == 1


def test_small_drops_cannot_add_up_against_the_best(project):
    def run(cutoff, against):
        rules = [ANY, {"metric": "recall", "max_worse": 0.1, "against": against}]
        return project.run(customers(3000), cutoff=cutoff, rules=rules, waive=["regression"])["verdict"]

    assert [run(0.3, "best"), run(0.4, "best"), run(0.5, "best"), run(0.5, "champion")] == [
        "approved", "approved", "rejected", "approved",
    ]  # fmt: skip


@pytest.mark.parametrize("data", [None, {"key": None}])
def test_a_removed_column_falls_back_on_stored_predictions(project, data):
    first = project.run(data=data)
    result = project.run(grown(1).drop(columns="region"), data)
    assert "stored predictions for the 120 hold-out rows" in result["warnings"][-1]
    assert "columns removed since the champion: 'region'" in result["warnings"]
    assert result["metrics"]["roc_auc"]["champion"] == first["metrics"]["roc_auc"]["value"]
    assert result["version"] == 2 and guard(result, "overlap")["outcome"] == "pass"


def test_with_too_few_shared_rows_the_comparison_is_unpaired_and_still_blocks(project):
    first = project.run(customers(3000))
    corrupt_champion()
    result = project.run(customers(3000, first=5000), model=STUMP)
    assert "unpaired" in result["warnings"][-1] and "hash" in result["warnings"][-1]
    assert result["metrics"]["roc_auc"]["champion"] == first["metrics"]["roc_auc"]["value"]
    assert guard(result, "regression")["outcome"] == "fail"


@pytest.mark.parametrize(
    ("usage", "key"),
    [(0, "customer"), (None, "customer"), (0, None), (lambda frame: frame.usage.to_numpy()[::-1], "customer")],
)
def test_a_broken_column_that_handicaps_the_champion_too_does_not_let_a_worse_model_in(project, usage, key):
    rules = [ANY, {"metric": "roc_auc", "max_worse": 0.02}]
    project.run(customers(3000), {"key": key}, rules=rules)
    result = project.run(customers(3000).assign(usage=usage), {"key": key}, rules=rules)
    assert result["rules"][1]["outcome"] == "pass" and result["diagnosis"]["causes"][0]["column"] == "usage"
    assert result["verdict"] == "inconclusive" and project.champion == 1


def test_a_column_that_was_always_constant_is_no_sign_of_damage(project):
    project.run(customers().assign(country="pt"))
    assert project.run(grown(1).assign(country="pt"))["version"] == 2


def test_a_world_that_has_got_harder_is_a_warning_even_if_a_useless_column_goes_constant(project):
    project.run(customers(3000))
    harder = customers(3000, first=5000)
    noisy = harder.churned.mask(harder.index % 4 == 0, harder.churned.to_numpy()[::-1])
    result = project.run(harder.assign(churned=noisy, region="north"))
    assert result["version"] == 2 and "that version 1 had at its promotion" in result["warnings"][-1]


def test_added_and_retyped_columns_are_warnings(project):
    project.run()
    warnings = project.run(
        customers().assign(extra=1, tenure=lambda f: f.tenure.gt(36).map({True: "long", False: "short"}))
    )["warnings"]
    assert "columns added since the champion: 'extra'" in warnings
    assert "columns retyped since the champion: 'tenure (number to category)'" in warnings


def test_a_new_class_does_not_stop_the_comparison(project):
    frame = customers(1500).assign(churned=lambda f: f.churned.where(f.tenure > 12, "new"))
    project.run(frame[frame.churned != "new"])
    result = project.run(frame, {"positive": None})
    assert result["version"] == 2 and result["per_class"]["new"]["recall"]["champion"] == 0


def test_the_same_data_and_config_make_no_new_version(project):
    rules = [ANY, {"metric": "roc_auc", "min_better": 0.01}]
    project.run(rules=rules)
    again = project.run(customers().iloc[::-1], rules=rules)
    assert (again["verdict"], again["promotion"], again["version"], project.champion) == (
        "approved",
        "unchanged",
        None,
        1,
    )


def test_a_corrupt_champion_is_caught_by_its_hash_and_replaced_by_the_next_run(project):
    project.run()
    corrupt_champion()
    with pytest.raises(HoldgateError, match="does not match its recorded hash"):
        holdgate.load_champion("churn")
    assert project.run()["version"] == holdgate.load_champion("churn").version == 2


def test_a_run_is_frozen_and_every_step_can_be_repeated(project):
    run = project.through("validate")
    project.write(customers(seed=5), rules=[{"metric": "accuracy", "min": 1}])
    first = run.folder.load(Result)
    assert promote(run).to_dict() == {"version": 1, "promotion": "promoted"}
    score.score(run)
    evaluate.evaluate(run)
    assert validate.validate(run) == first
    assert promote(run).version == 1 and len(Registry().events("churn")) == 1


def test_a_model_judged_against_an_old_champion_is_not_promoted(project):
    slow = project.through("validate")
    project.run(grown(1))
    with pytest.raises(PromotionRefused, match="run again"):
        promote(slow)


def test_rollback_repeats_can_be_aimed_and_is_not_undone_by_the_next_run(project, cli):
    runs = [project.through("validate", grown(0))]
    promote(runs[0])
    for week in (1, 2):
        promote(run := project.through("validate", grown(week)))
    assert [cli("rollback", "churn", "--json").json["champion"] for _ in range(2)] == [2, 1]
    assert cli("rollback", "churn").code == cli("rollback", "churn", "--to", 9).code == 2
    assert promote(run).to_dict() == {"version": 3, "promotion": "superseded"}
    again = project.run(grown(2), schedule="@daily")
    assert again["verdict"] == "rejected" and "version 3 came from the same data" in again["reason"]
    assert cli("rollback", "churn", "--to", 3, "--reason", "false alarm").code == 0
    past = cli("history", "churn", "--json").json
    assert past["champion"] == holdgate.load_champion("churn").version == 3
    assert [(event["kind"], event["version"]) for event in past["events"]][3:] == [("rollback", n) for n in (2, 1, 3)]
    assert "false alarm" in cli("history", "churn").out


def test_an_override_is_recorded_with_who_and_why(project, cli, monkeypatch):
    monkeypatch.setenv("LOGNAME", "on-call")
    result = project.run(model=DUMMY)
    assert cli("promote", "churn", result["run"], "--reason", " ").code == 2 and project.champion is None
    assert cli("promote", "churn", result["run"][-6:], "--reason", "better than nothing").code == 0
    [event] = Registry().events("churn")
    assert (event.kind, event.actor, event.reason) == ("override", "on-call", "better than nothing")


def test_a_config_that_asks_for_approval_waits_for_a_person(project, cli):
    result = project.run(approval=True)
    assert result["promotion"] == "awaiting approval" and project.champion is None
    assert cli("promote", "churn", result["run"], "--reason", "looks right").code == 0 and project.champion == 1
    assert project.run(approval=True)["promotion"] == "unchanged"


def test_prune_keeps_versions_reports_replay_and_comparisons(project, cli, home):
    results = [project.run(grown(0)), project.run(grown(1), model=DUMMY), project.run(grown(1))]
    config = project.write(rules=[{"metric": "recall", "min": 0.3, "by": "region"}])
    before = cli("replay", config, "--json").json
    assert [run["verdict"] for run in before["runs"]] == ["approved", "rejected", "approved"]

    planned = cli("prune", "--keep", 0, "--dry-run", "--json").json
    assert planned == cli("prune", "--keep", 0, "--json").json and planned["churn"]["runs"] == 3
    assert [path.parent.name for path in home.rglob("train.parquet")] == [results[2]["run"]]
    assert cli("replay", config, "--json").json == before
    assert cli("report", "churn", results[1]["run"], "-o", home / "out.html").code == 0
    assert cli("rollback", "churn").code == 0
    assert project.run(grown(2), model=LOGISTIC | {"params": {"C": 2}})["version"] == 3


def test_replay_shows_what_other_limits_would_have_done_and_changes_nothing(project, cli):
    accuracy = project.run()["metrics"]["accuracy"]["value"]
    past = cli("history", "churn", "--json").json
    for limit, passed in [(accuracy, 1), (accuracy + 0.001, 0)]:
        config = project.write(rules=[{"metric": "accuracy", "min": limit}])
        assert f"{passed} of 1 would pass" in cli("replay", config).out
    assert cli("history", "churn", "--json").json == past


def test_labels_spelt_anew_are_still_compared(project):
    frame, rules = customers(3000), [{"metric": "recall", "min": 0.3}]
    project.run(frame, rules=rules, cutoff=0.25)
    result = project.run(frame.replace({"yes": "1", "no": "0"}), {"positive": None}, rules=rules, cutoff=0.5)
    assert "the regression guard failed: recall" in result["reason"]


def test_a_withdrawn_model_is_known_by_its_predictions_whatever_the_config_says(project, cli):
    project.run()
    project.run(grown(1))
    cli("rollback", "churn")
    assert guard(project.run(data={"positive": "Yes"}, cutoff=0.5), "withdrawn")["outcome"] == "fail"


def test_promoting_the_wrong_run_by_hand_is_bad_input(project, cli):
    stale = project.run(model=DUMMY)["run"]
    project.run()
    pruned = project.run(model=DUMMY)["run"]
    assert "run again" in (ran := cli("promote", "churn", stale, "--reason", "x")).err and ran.code == 2
    cli("prune", "--keep", 0)
    assert "holdgate prune" in (ran := cli("promote", "churn", pruned, "--reason", "x")).err and ran.code == 2


@pytest.mark.parametrize(
    "name", ["run.json", "evaluation.json", "rows.parquet", "predictions.parquet", "profile.json", "model.json"]
)
def test_a_corrupt_file_of_the_champions_stops_no_retrain_and_no_comparison(project, cli, name):
    project.run(customers(1500))
    cli("prune", "--keep", 0)
    Registry().champion("churn").folder.write(name, b"\0" * 99)
    assert project.run(model=STUMP)["verdict"] != "approved"
    assert project.run(model=LOGISTIC | {"params": {"C": 2}})["version"] == 2


def test_an_older_approved_run_does_not_undo_a_rollback(project, cli):
    project.run()
    slow = project.through("validate", grown(1))
    assert project.run(grown(1))["version"] == 2 and cli("rollback", "churn").code == 0
    with pytest.raises(PromotionRefused, match="rolled back after this run began"):
        promote(slow)
    assert project.champion == 1


def test_a_refusal_that_arrives_during_a_promotion_stands(project):
    run = project.through("validate", approval=True)
    [entry] = (registry := Registry()).runs(run=run.id)
    registry.change_state(run.id, RunState.REFUSED, "reviewer")
    with pytest.raises(PromotionRefused, match="is now refused"):
        registry.promote(run, entry, "promotion", Decider(actor="approver"))
