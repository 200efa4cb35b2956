"""Made format_1.tar.xz, from synthetic tables. It runs only with commit 50dc216 installed, from that commit's root."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from holdgate.steps.history import roll_back
from holdgate.steps.pipeline import run_monitor, run_pipeline
from holdgate.steps.replay import replay

import holdgate
from holdgate.config import Loaded, load_config
from tests.helpers import DUMMY, Project, customers

PIPELINES = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

def choose(frame):
    return frame[["usage", "calls"]].to_numpy()

def build():
    return make_pipeline(FunctionTransformer(choose), LogisticRegression())
"""


def run(project, frame, data=None, **keys):
    # A relative folder, so that the store works wherever it is unpacked.
    config = load_config(project.write(frame, data, **keys)).config
    return run_pipeline(Loaded(config, Path(), project.config.name))


def grown(weeks):
    return pd.concat([customers(), *(customers(60, first=600 + 60 * week) for week in range(weeks))])


def main(archive):
    os.chdir(scratch := tempfile.mkdtemp())
    os.environ |= {"HOLDGATE_HOME": "home", "LOGNAME": "on-call"}
    sys.dont_write_bytecode = True
    churn, keyless, piped = (Project(Path(), name) for name in ("churn", "keyless", "piped"))
    rows, served = customers(40, seed=9), {}

    def keep(name):
        model = holdgate.load_champion(name)
        served.setdefault(name, {})[model.version] = model.predict_proba(rows).tolist()

    rules = [{"metric": "accuracy", "min": 0.6}, {"metric": "recall", "by": "region", "min": 0.3}]
    rules.append({"metric": "roc_auc", "max_worse": 0.05, "against": "best"})
    for week, keys in enumerate([{}, {}, {"cutoff": {"best": "f1"}, "learning_curve": True}]):
        run(churn, grown(week), rules=rules, **keys)
        keep("churn")
    run(churn, grown(2), rules=rules, model=DUMMY)
    roll_back("churn", reason="latency")
    customers(300, first=5000).to_csv("live.csv", index=False)
    run_monitor(load_config(churn.write(rules=rules, monitor={"data": {"path": "live.csv"}})))

    run(keyless, customers(), {"key": None}, model={"params": {"max_iter": 10}})
    keep("keyless")
    Path("pipelines.py").write_text(PIPELINES)
    run(piped, customers(), model={"build": "pipelines:build", "trust": ["pipelines.choose"]})
    keep("piped")

    replayed = [{key: each[key] for key in ("verdict", "rules")} for each in replay(load_config(churn.config))]
    Path("expected.json").write_text(json.dumps({"served": served, "replayed": replayed}))
    shutil.make_archive(archive, "xztar", scratch)


if __name__ == "__main__":
    main(str(Path(__file__).absolute().with_name("format_1")))
