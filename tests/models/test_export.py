import io
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import holdgate
from tests.helpers import ROOT, customers

OWN_CODE = """
import lightgbm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

def choose(frame):
    return frame[["usage", "calls"]].to_numpy()

def build():
    return make_pipeline(FunctionTransformer(choose), lightgbm.LGBMClassifier(n_estimators=10, verbose=-1))
"""
OWN_MODEL = {"build": "mine:build", "trust": ["mine.choose", "lightgbm.*"]}


def test_an_export_predicts_the_same_with_no_registry_and_no_project(project, cli, home, tmp_path):
    (project.folder / "mine.py").write_text(OWN_CODE)
    project.run(model=OWN_MODEL)
    expected = cli("predict", "churn", project.table).out
    bundle = tmp_path / "out" / "model"
    assert cli("export", "churn", bundle, "--json").json["version"] == 1
    assert "not an empty folder" in cli("export", "churn", bundle).err
    shutil.rmtree(home)
    (project.folder / "mine.py").unlink()

    command = [sys.executable, "-X", "importtime", bundle / "predict.py", project.table]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert ran.stdout == expected and not home.exists()
    pins = (bundle / "requirements.txt").read_text()
    assert "lightgbm==" in pins and not any(name in pins for name in ("airflow", "expectations", "holdgate", "\nmine"))
    assert not any(name in ran.stderr for name in ("airflow", "great_expectations", "sqlalchemy", "typer"))
    predictions = pd.read_csv(io.StringIO(expected)).prediction.tolist()
    assert holdgate.load_model(bundle).predict(customers()).tolist() == predictions

    (bundle / "model.json").write_text((bundle / "model.json").read_text().replace('"cutoff": 0.5', '"cutoff": 0.1'))
    with pytest.raises(holdgate.PromotionRefused, match="recorded hash"):
        holdgate.load_model(bundle)
    with pytest.raises(holdgate.InputError, match="not an exported model"):
        holdgate.load_model(tmp_path)


def test_an_earlier_version_is_loaded_predicted_with_and_exported(project, cli, tmp_path):
    project.run(cutoff=0.4)
    first = cli("predict", "churn", project.table).out
    project.run(cutoff=0.6, waive=["regression"])
    assert (
        cli("predict", "churn", project.table, "--version", 1).out
        == first
        != cli("predict", "churn", project.table).out
    )
    (bundle := tmp_path / "empty").mkdir()
    cli("export", "churn", bundle, "--version", 1)
    assert holdgate.load_model(bundle).cutoff == holdgate.load_champion("churn", version=1).cutoff == 0.4
    assert "no version 3. Its versions are 1 to 2" in cli("export", "churn", tmp_path / "new", "--version", 3).err


def test_a_model_of_format_1_takes_its_code_along(cli, tmp_path, monkeypatch):
    shutil.unpack_archive(ROOT / "tests/released/format_1.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    expected = holdgate.load_champion("piped").predict_proba(customers(20))
    assert cli("export", "piped", "out").code == 0
    (tmp_path / "pipelines.py").unlink()
    np.testing.assert_array_equal(holdgate.load_model("out").predict_proba(customers(20)), expected)
