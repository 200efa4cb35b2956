"""Faults are planted in the real GX; no fault may end in a promotion."""

import json
import math

import great_expectations as gx
import pytest
from great_expectations.expectations.row_conditions import Column
from great_expectations.validator.v1_validator import Validator

import holdgate
from holdgate import HoldgateError, InputError, PromotionRefused
from holdgate.gate.claims import Check, Claim
from holdgate.gate.judging import judge
from holdgate.steps.promote import promote
from holdgate.steps.validate import validate
from tests.helpers import DUMMY, customers


@pytest.mark.parametrize("margin", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("pass_when_unsure", [False, True])
def test_a_margin_that_is_not_a_number_fails(margin, pass_when_unsure):
    [entry], _, _ = judge([Claim([Check(margin, margin)], pass_when_unsure=pass_when_unsure)])
    assert entry.outcome == "fail"


def test_no_checks_is_no_verdict():
    with pytest.raises(HoldgateError, match="no verdict"):
        judge([])


def test_every_failure_is_found_beyond_the_200_that_gx_lists():
    entries, _, _ = judge([Claim([Check(n % 2 - 0.5, n % 2 - 0.5)]) for n in range(1000)])
    assert [entry.outcome for entry in entries] == ["fail", "pass"] * 500


def test_an_undefined_metric_is_not_promoted(project):
    result = project.run(model=DUMMY, rules=[{"metric": "precision", "min": 0}], waive=["no_skill"])
    assert result["verdict"] == "rejected" and "undefined" in result["reason"] and project.champion is None


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"split": {"holdout": 0.0001}}, "hold-out is empty"),
        ({"rules": []}, "blocking rule"),
        ({"rules": [{"metric": "acuracy", "min": 0.1}]}, "accuracy"),
        ({"rule": []}, "Did you mean 'rules'"),
        ({"rules": [{"metric": "recall", "min": 0.1, "by": "regoin"}]}, "Did you mean 'region'"),
        ({"rules": [{"metric": "recall", "min": 0.1, "class": "maybe"}]}, "names the class 'maybe'"),
        ({"data": {"positive": "churn"}}, "none of the classes found: 'no', 'yes'"),
        ({"data": {"ignore": ["usgae"]}}, "Did you mean 'usage'"),
    ],
)
def test_bad_input_stops_the_run_before_training(project, home, keys, message):
    with pytest.raises(InputError, match=message):
        project.run(**keys)
    assert project.champion is None and not list(home.rglob("*.skops"))


def drop_an_expectation(monkeypatch):
    original = Validator.validate_expectation_suite

    def without_the_first(self, expectation_suite, **options):
        return original(self, gx.ExpectationSuite("fewer", expectation_suite.expectations[1:]), **options)

    monkeypatch.setattr(Validator, "validate_expectation_suite", without_the_first)


def make_an_expectation_raise(monkeypatch):
    monkeypatch.setattr(gx.expectations.ExpectColumnValuesToBeBetween, "_validate", lambda *a, **k: 1 / 0)


@pytest.mark.parametrize("plant", [drop_an_expectation, make_an_expectation_raise])
def test_a_fault_in_gx_withdraws_even_an_earlier_approval(project, monkeypatch, plant):
    run = project.through("validate")
    plant(monkeypatch)
    with pytest.raises(HoldgateError, match="no verdict"):
        validate(run)
    with pytest.raises(PromotionRefused, match="no verdict"):
        promote(run)


def test_it_is_gx_that_decides(project, monkeypatch):
    between = gx.expectations.ExpectColumnValuesToBeBetween
    original = between.__init__
    monkeypatch.setattr(between, "__init__", lambda self, **k: original(self, **k | {"min_value": 1e9}))
    assert project.run()["verdict"] != "approved" and project.champion is None


@pytest.mark.parametrize("name", ["model.skops", "model.json"])
def test_a_model_changed_after_validation_is_not_promoted(project, name):
    run = project.through("validate")
    run.folder.write(name, run.folder.read(name) + b" ")
    with pytest.raises(PromotionRefused, match=f"{name} does not match its recorded hash"):
        promote(run)
    assert project.champion is None


def test_skipping_validation_or_editing_its_result_promotes_nothing(project):
    run = project.through("evaluate", model=DUMMY)
    with pytest.raises(PromotionRefused, match="no verdict"):
        promote(run)
    run.folder.write_json("result.json", validate(run).to_dict() | {"verdict": "approved"})
    with pytest.raises(PromotionRefused, match="rejected"):
        promote(run)


def test_the_suite_and_its_result_are_kept(project):
    stored = json.loads(project.through("validate").folder.read("gx_rules.json"))
    assert stored["suite"]["meta"]["rules"][0] == "accuracy >= 0.6" and stored["result"]["success"]
    assert len(stored["result"]["results"]) == len(gx.ExpectationSuite(**stored["suite"]).expectations)


def suite(project, kind, *expectations):
    (project.folder / "suite.json").write_text(json.dumps({"name": "own", "expectations": expectations}))
    return {"suites": {kind: "suite.json"}}


def between(column, severity="critical", **kwargs):
    return {"type": "expect_column_values_to_be_between", "kwargs": {"column": column, **kwargs}, "severity": severity}


def test_a_users_data_suite_names_the_column_and_rows(project):
    frame = customers()
    frame.loc[[4, 8], "tenure"] = -3
    with pytest.raises(InputError, match=r"on 'tenure': 2 rows, such as 5, 9 \(holding '-3"):
        project.run(frame, **suite(project, "data", between("tenure", min_value=0)))
    warned = project.run(frame, **suite(project, "data", between("tenure", "warning", min_value=0)))
    assert warned["version"] == 1 and "tenure" in warned["warnings"][0]


@pytest.mark.parametrize(
    ("expectations", "message"),
    [([{"type": "expect_magic", "kwargs": {}}], "cannot load expectation 1"), ([], "no expectations")],
)
def test_a_suite_that_would_check_less_than_it_says_is_refused(project, expectations, message):
    with pytest.raises(InputError, match=message):
        project.run(**suite(project, "metrics", *expectations))


@pytest.mark.parametrize(
    ("column", "metric", "low", "fault"),
    [
        ("value", "accuracy", 0.5, None),
        ("value", "accuracy", 0.99, "1 row, such as accuracy"),
        ("value", "acuracy", 0.5, "matches no row"),
        ("value", "precision", 0.5, "undefined in 1 row, such as precision"),
        ("valeu", "accuracy", 0.5, "could not be evaluated"),
    ],
)
def test_a_users_metrics_suite_fails_closed(project, column, metric, low, fault):
    own = gx.expectations.ExpectColumnValuesToBeBetween(
        column=column, min_value=low, row_condition=Column("metric") == metric
    )
    [expectation] = gx.ExpectationSuite("own", [own]).to_json_dict()["expectations"]
    keys = {"model": DUMMY, "waive": ["no_skill"], "rules": [{"metric": "accuracy", "min": 0.5}]}
    result = project.run(**suite(project, "metrics", expectation), **keys)
    assert result["verdict"] == ("rejected" if fault else "approved") and (fault or "") in result["reason"]


@pytest.mark.parametrize(("metric", "fault"), [("acuracy", "matches no row"), ("accuracy", "undefined in 1 row")])
def test_an_expectation_on_two_columns_fails_closed_too(project, metric, fault):
    own = gx.expectations.ExpectColumnPairValuesAToBeGreaterThanB(
        column_A="change", column_B="champion", row_condition=Column("metric") == metric
    )
    [expectation] = gx.ExpectationSuite("own", [own]).to_json_dict()["expectations"]
    result = project.run(**suite(project, "metrics", expectation))
    assert result["verdict"] == "rejected" and fault in result["reason"]


def test_predictions_made_elsewhere_get_the_configs_data_checks(project, cli):
    frame = customers().assign(p=lambda f: (f.usage + f.calls > 0.5).map({True: "yes", False: "no"}))

    def check(frame, *options, **keys):
        config = project.write(frame, predictions={"prediction": "p"}, **keys)
        return cli("check", "--config", config, "--json", *options)

    assert check(frame).code == 0 and "not in the table" in check(frame.drop(columns="customer")).json["warnings"][0]
    assert "must be unique" in check(frame.assign(customer="C1")).json["error"]
    assert "on 'tenure'" in check(frame, **suite(project, "data", between("tenure", min_value=9))).json["error"]
    warned = check(frame, **suite(project, "data", between("tenure", "warning", min_value=9)))
    assert warned.code == 0 and "on 'tenure'" in warned.json["warnings"][0]
    frame.to_parquet(path := project.folder / "p.parquet")
    assert "checked in memory" in check(frame, path, "--stream").json["error"]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (customers().assign(churned="no"), "holds only 'no', and training needs two classes"),
        (customers(12), "12 labelled rows, and needs 20"),
        (customers().replace("C7", "C3"), "key 'customer' must be unique.*2 rows, such as rows 4, 8"),
        (customers().replace("C7", None), "key 'customer' is blank in 1 row, such as rows 8"),
    ],
)
def test_built_in_data_checks(project, frame, message):
    with pytest.raises(InputError, match=message):
        holdgate.run(project.write(frame))
