import json
import os
import socket
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side, on tiny tables

import numpy as np
import pandas as pd
import pytest

import holdgate
from holdgate.store.registry import Registry
from holdgate.store.run import Run

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "include" / "data"
LOGISTIC = {"estimator": "sklearn.linear_model.LogisticRegression"}
DUMMY = {"estimator": "sklearn.dummy.DummyClassifier"}
HOSTILE = "<script>alert(1)</script> **b** [red]x[/red] $a$ {{ 7*7 }} | @here"


def public_file(name):
    path = Path(os.environ.get("HOLDGATE_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        lacking = pytest.fail if os.environ.get("HOLDGATE_TEST_STRICT") else pytest.skip
        lacking(f"{name} is not distributed with holdgate; set HOLDGATE_TEST_DATA to a folder that has it")
    return path


def strict_json(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def customers(rows=600, seed=0, first=0):
    """A synthetic churn table that a linear model learns well, but not from any one column."""
    rng = np.random.default_rng([seed, first])
    usage, calls = rng.normal(size=(2, rows)).round(4)
    tenure = rng.integers(1, 72, rows)
    risk = 1.6 * usage + 1.6 * calls - (tenure - 36) / 25 - 1 + rng.logistic(size=rows)
    return pd.DataFrame(
        {
            "customer": [f"C{number}" for number in range(first, first + rows)],
            "usage": usage,
            "calls": calls,
            "tenure": tenure,
            "region": rng.choice(["north", "south", "east"], rows),
            "churned": np.where(risk > 0, "yes", "no"),
        }
    )


def scored(rows=400, seed=0, gap=2.5):
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < 0.4).astype(int)
    return labels, 1 / (1 + np.exp(-gap * (rng.normal(size=rows) + gap * (labels - 0.5))))


def guard(result, name):
    return next(entry for entry in result["guards"] if entry["guard"] == name)


class Project:
    """A config and its table in a scratch folder."""

    def __init__(self, folder, name="churn"):
        self.folder, self.name = folder, name
        self.config, self.table = folder / f"{name}.yml", folder / f"{name}.csv"

    def write(self, frame=None, data=None, **keys):
        if frame is not None or not self.table.exists():
            (customers() if frame is None else frame).to_csv(self.table, index=False)
        own = {"path": self.table.name, "label": "churned", "positive": "yes", "key": "customer"} | (data or {})
        document = {
            "name": self.name,
            "data": {key: value for key, value in own.items() if value is not None},
            "model": {} if "predictions" in keys else LOGISTIC,
            "rules": [{"metric": "accuracy", "min": 0.6}],
        }
        self.config.write_text(json.dumps(document | keys, indent=1))
        return self.config

    def run(self, frame=None, data=None, **keys):
        return holdgate.run(self.write(frame, data, **keys)).to_dict()

    def through(self, last, frame=None, data=None, **keys):
        """Run the steps up to and including `last`, and return the run."""
        from holdgate.config import load_config
        from holdgate.steps import evaluate, score, split, train, validate

        run = split.split(load_config(self.write(frame, data, **keys)))
        steps = {"split": None, "train": train, "score": score, "evaluate": evaluate, "validate": validate}
        for name in list(steps)[1 : list(steps).index(last) + 1]:
            getattr(steps[name], name)(run)
        return run

    def side(self, run, side):
        run = run if isinstance(run, Run) else Run(self.name, run["run"])
        return run.folder.read_table(f"{side}.parquet").to_pandas()

    @property
    def champion(self):
        return Registry().models().get(self.name)
