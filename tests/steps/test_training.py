import pickle
import sys

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import holdgate
from holdgate import InputError
from holdgate.steps.train import train
from tests.helpers import EXAMPLES, LOGISTIC, customers, guard, public_file

NUMBERS = ["usage", "calls", "tenure"]
LINUX_ONLY = pytest.mark.skipif(sys.platform != "linux", reason="xgboost-cpu is a test dependency only there")


def untidy_customers():
    frame = customers().assign(joined=pd.date_range("2020-01-01", periods=600), note=[f"said {n}" for n in range(600)])
    frame.loc[::11, "tenure"] = frame.loc[::13, "region"] = frame.loc[::17, "joined"] = None
    return frame.assign(almost_empty=[1.0] + [None] * 599)


@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        (None, {}),
        ("sklearn.ensemble.RandomForestClassifier", {"n_estimators": 20, "class_weight": {"yes": 2, "no": 1}}),
        ("sklearn.ensemble.GradientBoostingClassifier", {"n_estimators": 20}),
        ("sklearn.neighbors.KNeighborsClassifier", {}),
        ("sklearn.neural_network.MLPClassifier", {"hidden_layer_sizes": [5], "learning_rate_init": 0.05}),
        ("sklearn.calibration.CalibratedClassifierCV", {}),
        ("sklearn.linear_model.SGDClassifier", {"alpha": 0.01}),
        ("sklearn.svm.SVC", {}),
        ("lightgbm.LGBMClassifier", {"n_estimators": 30}),
        pytest.param("xgboost.XGBClassifier", {"n_estimators": 30}, marks=LINUX_ONLY),
    ],
)
def test_what_is_served_is_what_was_judged(project, estimator, params):
    result = project.run(untidy_customers(), model={"estimator": estimator, "params": params})
    holdout = project.side(result, "holdout")
    served = holdgate.load_champion("churn").predict(holdout.iloc[:, ::-1])
    assert result["metrics"]["roc_auc"]["value"] > 0.7
    assert (served == holdout.churned).mean() == result["metrics"]["accuracy"]["value"]


def test_preprocessing_is_fitted_on_the_training_rows_alone(project):
    result = project.run()
    scaler = holdgate.load_champion("churn").estimator["prepare"]["numbers"][-1]
    assert scaler.mean_ == pytest.approx(project.side(result, "train")[sorted(NUMBERS)].mean().to_numpy())


def test_keys_groups_weights_and_ignored_columns_are_never_features(project):
    frame = customers().assign(w=lambda f: np.where(f.churned == "yes", 3, 1), household=np.arange(600) // 2)
    result = project.run(frame, {"weight": "w", "ignore": ["region"]}, split={"group": "household"})
    assert sorted(holdgate.load_champion("churn").card.features) == sorted(NUMBERS)
    assert sum(map(sum, result["confusion_matrix"])) == project.side(result, "holdout").w.sum()


def test_training_again_keeps_the_model(project):
    run = project.through("train")
    before = run.folder.read("model.skops")
    train(run)
    assert run.folder.read("model.skops") == before


def test_the_positive_class_may_sort_first_and_labels_keep_their_type(project):
    frame = customers().assign(churned=lambda f: (f.churned == "no").astype(int))
    result = project.run(frame, {"positive": 0}, cutoff=0.3)
    model = holdgate.load_champion("churn")
    assert result["metrics"]["roc_auc"]["value"] > 0.7 and model.cutoff == 0.3
    assert (
        model.predict(frame).tolist()
        == np.where(model.predict_proba(frame)[:, model.classes.index(0)] >= 0.3, 0, 1).tolist()
    )


def test_a_build_function_and_an_estimator_with_no_scores(project):
    (project.folder / "own_pipelines.py").write_text(
        "from sklearn.base import BaseEstimator, ClassifierMixin\n"
        "class Sum(ClassifierMixin, BaseEstimator):\n"
        "    def __init__(self, above=0):\n        self.above = above\n"
        "    def fit(self, X, y):\n        self.classes_ = [0, 1]\n        return self\n"
        "    def predict(self, X):\n        return (X.usage + X.calls > self.above).to_numpy(int)\n"
        "def build(above):\n    return Sum(above)\n"
    )
    result = project.run(model={"build": "own_pipelines:build", "params": {"above": 0.5}})
    assert result["version"] == 1 and "roc_auc" not in result["metrics"]
    assert holdgate.load_champion("churn").predict({"usage": 1, "calls": 0, "tenure": 3, "region": "x"}).tolist() == [
        "yes"
    ]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"estimator": "sklearn.svm.SVCC"}, "Did you mean 'SVC'"),
        ({"estimator": "nowhere.Model"}, "cannot import"),
        ({"estimator": "sklearn.linear_model.LinearRegression"}, "not a classifier"),
        ({"estimator": "os.getcwd"}, "not a class with fit and predict"),
        ({"estimator": "sklearn.svm.SVC", "params": {"CC": 1}}, "model.params"),
        ({"estimator": "sklearn.svm.SVC", "params": {"C": -1}}, "could not be fitted"),
    ],
)
def test_a_wrong_estimator_is_bad_config(project, model, message):
    with pytest.raises(InputError, match=message):
        project.run(model=model)


@pytest.fixture
def foreign(project):
    known = customers()[:400]
    known[["customer"]].to_csv(project.folder / "keys.csv", index=False)

    def save(dump, *steps, **keys):
        model = make_pipeline(*steps, LogisticRegression()).fit(known[NUMBERS], known.churned)
        (project.folder / "model.bin").write_bytes(dump(model))
        return {"file": "model.bin", "trained_on": "keys.csv"} | keys

    return save


def test_a_model_trained_elsewhere_is_judged_only_on_rows_it_never_saw(project, foreign):
    result = project.run(model=foreign(skops.io.dumps))
    assert result["version"] == 1 and set(project.side(result, "holdout").customer) == set(customers().customer[400:])


def test_training_keys_that_match_nothing_are_suspect(project, foreign):
    model = foreign(skops.io.dumps)
    pd.DataFrame({"customer": range(400)}).to_csv(project.folder / "keys.csv", index=False)
    assert "none of the 400 keys" in project.run(model=model)["warnings"][0]


def test_no_pickle_is_loaded_by_default(project, foreign):
    with pytest.raises(InputError, match="allow_pickle"):
        project.run(model=foreign(pickle.dumps))
    assert project.run(model=foreign(pickle.dumps, allow_pickle=True))["version"] == 1


def test_code_in_a_model_file_must_be_trusted_by_the_config(project, foreign):
    step = FunctionTransformer(pd.DataFrame, feature_names_out="one-to-one")
    name = f"{pd.DataFrame.__module__}.DataFrame"  # pandas 3 renamed its module
    with pytest.raises(InputError, match=rf"{name}.*model.trust"):
        project.run(model=foreign(skops.io.dumps, step))
    assert project.run(model=foreign(skops.io.dumps, step, trust=[name]))["version"] == 1


def test_cutoffs_are_chosen_on_training_folds_and_used_in_serving(tmp_path, project):
    def chosen(aim, frame=None):
        result = project.run(customers(2000) if frame is None else frame, cutoff=aim, waive=["regression"])
        assert holdgate.load_champion("churn").cutoff == result["cutoff"]
        return result

    assert chosen({"recall": 0.95})["metrics"]["recall"]["value"] == pytest.approx(0.95, abs=0.04)
    assert chosen({"precision": 0.9})["metrics"]["precision"]["value"] == pytest.approx(0.9, abs=0.06)
    assert chosen({"cost": {"fp": 1, "fn": 4}})["cutoff"] == pytest.approx(0.2, abs=0.08)
    best = chosen({"best": "f1"})
    assert best["cutoff"] == pytest.approx(best["metrics"]["f1"]["value"] / 2, abs=0.12)
    frame = customers(2000)
    frame.loc[frame.customer.isin(project.side(best, "holdout").customer), "usage"] += 0.3
    assert chosen({"best": "f1"}, frame)["cutoff"] == best["cutoff"]


def test_the_learning_curve_uses_training_rows_only(project):
    model = {"estimator": "sklearn.neighbors.KNeighborsClassifier", "params": {"n_neighbors": 25}}
    curve = project.run(model=model, learning_curve=True)["learning_curve"]
    assert curve["points"][-1]["rows"] == 384 and curve["points"][0]["value"] < curve["points"][-1]["value"]
    assert curve["more_data_helps"]


LEAKS = {
    "a copy": lambda churned, rng: churned.map({"yes": "closed", "no": "open"}),
    "a noisy copy": lambda churned, rng: (churned == "yes") ^ (rng.random(len(churned)) < 0.01),
    "a numeric code": lambda churned, rng: 2 * rng.integers(8, size=len(churned)) + (churned == "yes"),
    "an amount": lambda churned, rng: (churned == "yes") * 10 + rng.random(len(churned)),
    "a date only leavers have": lambda churned, rng: pd.Series(pd.date_range("2020", periods=len(churned))).where(
        churned == "yes"
    ),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leaked_target_is_blocked_and_named(project, kind):
    frame = customers().assign(status=LEAKS[kind](customers().churned, np.random.default_rng(0)))
    result = project.run(frame)
    assert result["verdict"] == "rejected" and "leak guard failed: column 'status'" in result["reason"]
    assert guard(project.run(frame, waive=["leak"]), "leak")["waived"] and project.champion == 1


def test_a_merely_strong_column_is_a_warning(project):
    frame = customers().assign(hint=lambda f: (f.churned == "yes") ^ (np.arange(600) % 16 == 0))
    result = project.run(frame)
    assert result["version"] == 1 and "column 'hint'" in result["warnings"][0]


@pytest.mark.parametrize(
    ("name", "data", "metric", "baseline"),
    [
        ("breast_cancer.csv", {"label": "diagnosis", "positive": "malignant"}, "roc_auc", 0.995),
        ("digits.csv", {"label": "digit"}, "accuracy", 0.97),
        ("Telco-Customer-Churn.csv", {"label": "Churn", "positive": "Yes", "key": "customerID"}, "roc_auc", 0.835),
        ("bank-additional.csv", {"label": "y", "positive": "yes", "ignore": ["duration"]}, "roc_auc", 0.743),
        ("penguins.csv", {"label": "species"}, "accuracy", 0.983),
        ("Raisin_Dataset.xlsx", {"label": "Class", "positive": "Kecimen"}, "roc_auc", 0.926),
        ("winequality-white.csv", {"label": "quality"}, "accuracy", 0.55),  # 0.678 with copies on both sides
    ],
)
def test_real_tables_pass_every_guard_and_reach_their_baseline(project, name, data, metric, baseline):
    path = EXAMPLES / name if (EXAMPLES / name).exists() else public_file(name)
    result = project.run(
        data={"path": str(path), "positive": None, "key": None} | data, model={}, rules=[{"metric": metric, "min": 0.5}]
    )
    assert result["verdict"] == "approved", result["reason"]
    assert result["metrics"][metric]["value"] == pytest.approx(
        baseline, abs=2.5 * result["metrics"][metric]["se"] + 0.005
    )


def test_codes_keep_their_zeros_and_keys_may_differ_only_in_case(project):
    frame = customers().replace({"yes": "01", "no": "02", "C1": "aB3", "C2": "Ab3"})
    project.run(frame, {"positive": "01"})
    assert set(holdgate.load_champion("churn").predict(frame)) == {"01", "02"}


@pytest.mark.parametrize("model", [{}, LOGISTIC])
def test_a_column_with_values_only_in_the_holdout(project, model):
    held = project.side(project.through("split"), "holdout").customer
    frame = customers().assign(late=lambda f: f.usage.where(f.customer.isin(held)))
    assert project.run(frame, model=model)["version"] == 1


def test_a_date_that_stands_for_never(project):
    frame = customers().assign(until=np.array(["2024-01-01", "9999-12-31"] * 300, "datetime64[us]"))
    frame.to_parquet(project.folder / "t.parquet")
    assert project.run(data={"path": "t.parquet"})["version"] == 1
