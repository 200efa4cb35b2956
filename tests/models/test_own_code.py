import shutil
import subprocess
import sys
import types

import pytest

import holdgate
from holdgate import InputError, PromotionRefused
from holdgate.models.gathering import gather
from holdgate.store.registry import Registry
from tests.helpers import Project, customers

PIPELINE = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

COLUMNS = {columns}

def choose(frame):
    return frame[COLUMNS].to_numpy()

def build():
    return make_pipeline(FunctionTransformer(choose), LogisticRegression(C={c}))
"""


ESTIMATOR = """
from sklearn.linear_model import LogisticRegression

class Mine(LogisticRegression):
    def fit(self, X, y):
        from helpers.scaling import scaled
        return super().fit(scaled(X), y)

    def predict_proba(self, X):
        from helpers.scaling import scaled
        return super().predict_proba(scaled(X))
"""
SCALING = """
from pathlib import Path
from . import signs

def scaled(X):
    return X * signs.SIGN * float((Path(__file__).parent / "scale.txt").read_text())
"""
BUILD = {"build": "pipelines:build", "trust": ["pipelines.choose"]}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return Project(folder, folder.name)


def test_two_configs_in_one_process_each_train_their_own_pipelines(tmp_path):
    choices = {"a": ["usage", "calls"], "b": ["usage", "calls", "tenure"]}
    for name, columns in choices.items():
        write(tmp_path / name, {"pipelines.py": PIPELINE.format(columns=columns, c=1)}).run(model=BUILD)
    models = [holdgate.load_champion(name) for name in choices]
    assert [model.estimator[-1].n_features_in_ for model in models] == [2, 3]
    assert all(len(model.predict(customers())) == 600 for model in models) and "pipelines" not in sys.modules


def test_an_estimator_beside_the_config_is_served_by_a_fresh_process_once_the_project_is_gone(tmp_path):
    files = {"mymod.py": ESTIMATOR, "helpers/scaling.py": SCALING, "helpers/signs.py": "SIGN = -1"}
    project = write(tmp_path / "churn", files | {"helpers/scale.txt": "2", "unused.py": "SECRET = 1"})
    assert project.run(model={"estimator": "mymod.Mine"})["version"] == 1
    assert set(gather(["mymod"], project.folder)) == {*files, "helpers/scale.txt"}
    customers().to_csv(rows := tmp_path / "rows.csv", index=False)
    served = holdgate.load_champion("churn").predict(rows).tolist()

    moved = Project(shutil.move(project.folder, tmp_path / "moved"))
    assert holdgate.run(moved.config).to_dict()["promotion"] == "unchanged"
    shutil.rmtree(moved.folder)
    code = f"import holdgate; print(holdgate.load_champion('churn').predict({str(rows)!r}).tolist())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == str(served)


def test_editing_a_pipeline_retrains_but_never_alters_the_champion(tmp_path):
    def run(columns, c):
        project = write(tmp_path / "churn", {"team/pipes.py": PIPELINE.format(columns=columns, c=c)})
        return project.run(customers(3000), model={"build": "team.pipes:build", "trust": ["team.pipes.choose"]})

    run(["usage", "calls"], 1)
    retrained = run(["usage", "calls"], 0.5)
    assert retrained["version"] == 2 and retrained["warnings"] == []
    served = holdgate.load_champion("churn").predict_proba(customers())
    worse = run(["usage", "tenure"], 0.5)
    assert worse["verdict"] == "rejected"
    assert worse["metrics"]["roc_auc"]["champion"] == retrained["metrics"]["roc_auc"]["value"]
    assert (holdgate.load_champion("churn").predict_proba(customers()) == served).all()

    folder = Registry().champion("churn").folder
    folder.write("code.zip", folder.read("code.zip").replace(b"calls", b"usage"))
    with pytest.raises(PromotionRefused, match=r"code.zip does not match its recorded hash"):
        holdgate.load_champion("churn")


def test_sealed_code_is_still_loaded_only_if_it_is_trusted(tmp_path):
    project = write(tmp_path / "churn", {"pipelines.py": PIPELINE.format(columns=["usage"], c=1)})
    with pytest.raises(InputError, match=r"pipelines.choose.*model.trust"):
        project.run(model={"build": "pipelines:build"})


def test_a_class_that_exists_only_in_this_process_is_not_promoted(project, monkeypatch):
    module = types.ModuleType("notebook_cell")
    exec("from sklearn.linear_model import LogisticRegression\nclass Mine(LogisticRegression): pass", vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    with pytest.raises(InputError, match=r"a fresh process cannot use this model.*notebook_cell"):
        project.run(model={"estimator": "notebook_cell.Mine"})
    assert project.champion is None


def test_own_code_reaches_the_worker_processes_of_a_search(tmp_path):
    search = PIPELINE.format(columns=["usage", "calls"], c=1) + (
        "def search():\n    from sklearn.model_selection import GridSearchCV\n"
        "    return GridSearchCV(build(), {'logisticregression__C': [1, 2]}, cv=2, n_jobs=2)\n"
    )
    project = write(tmp_path / "churn", {"pipelines.py": search})
    assert project.run(model=BUILD | {"build": "pipelines:search"})["version"] == 1
