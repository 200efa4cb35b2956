"""Whole processes, from start to exit, on files in a scratch folder."""

import json
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from timing import faster, predictions, process, row, within

HERE = Path(__file__).parent
COLUMNS = ["--label", "label", "--score", "score"]
# Times the estimator's own work from inside a real run.
PROFILED_RUN = """
import sys, time
from holdgate.cli import main
from holdgate.models import estimators
from holdgate.models.shortcut import Shortcut

def clocked(function):
    def wrapper(*arguments):
        start = time.perf_counter()
        result = function(*arguments)
        print(time.perf_counter() - start, file=open("model_seconds", "a"))
        return result
    return wrapper

estimators.fit, Shortcut.of_columns = clocked(estimators.fit), clocked(Shortcut.of_columns)
main()
"""


def commands() -> None:
    for rows, repeats in [(1000, 5), (10_000_000, 2)]:
        path = f"{rows}.csv"
        pyarrow.csv.write_csv(pa.table(predictions(rows), ["label", "score"]), path)
        theirs = process(HERE / "handwritten_gate.py", path, repeats=repeats)
        check = process(
            "-m",
            "holdgate",
            "check",
            path,
            *COLUMNS,
            "--min=recall=0.5",
            "--min=roc_auc=0.5",
            "--json",
            repeats=repeats,
        )
        for name, value in json.loads(theirs.result).items():
            np.testing.assert_allclose(json.loads(check.result)["metrics"][name]["value"], value)
        work, peer = f"`holdgate check`, {rows:,}-row CSV", "the hand-written gate"
        if rows > 1000:
            faster(work, peer, check, theirs, 3)
            within("Its peak memory", f"{peer}'s", check.peak_bytes / 1e9, theirs.peak_bytes / 1e9, 1, "GB")
        else:
            within(
                work, "importing GX", check.seconds, process("-c", "import great_expectations", repeats=5).seconds, 1.2
            )
            faster(
                "`holdgate evaluate`, 1,000 rows",
                peer,
                process("-m", "holdgate", "evaluate", path, *COLUMNS),
                theirs,
                3,
            )
            faster("`holdgate --help`", peer, process("-m", "holdgate", "--help"), theirs, 10)


def parsing() -> None:
    Path("models").mkdir()
    config = (HERE.parent / "include/models/breast_cancer.yml").read_text()
    for number in range(200):
        Path(f"models/{number}.yml").write_text(config.replace("name: breast_cancer", f"name: m{number}"))
    parse = "from holdgate.airflow import build_dags; print(sum(len(d.tasks) for d in build_dags('models').values()))"
    # In turns, because the gap is small beside a machine's drift.
    pairs = [[process("-c", code, repeats=1) for code in (parse, "import airflow.sdk")] for _ in range(11)]
    assert pairs[0][0].result.split()[-1] == "1401"  # each model's six steps and its task to manage it, and the relay
    ours, theirs = np.min([[each.seconds for each in pair] for pair in pairs], axis=0)
    within("Parsing 200 model configs", "importing `airflow.sdk`", ours, theirs, 2)


def training() -> None:
    rng, rows = np.random.default_rng(0), 1_000_000
    numbers = rng.normal(size=(29, rows)).round(5)
    risk = numbers[:12].sum(0) / 2 + numbers[0] * numbers[1] + rng.logistic(size=rows)
    table = pa.table({f"x{index}": column for index, column in enumerate(numbers)} | {"label": (risk > 1).astype(int)})
    pyarrow.csv.write_csv(table, "train.csv")
    Path("train.yml").write_text("data: {path: train.csv, label: label}\nrules: [{metric: roc_auc, min: 0.7}]")
    run = process("-c", PROFILED_RUN, "run", "train.yml", repeats=1)
    own = run.seconds - sum(map(float, Path("model_seconds").read_text().split()))
    within(
        "`holdgate run`, 1,000,000 rows by 30 columns: all but fitting and predicting",
        "the whole",
        own,
        run.seconds,
        0.5,
    )
    within("Its peak memory", "the table", run.peak_bytes / 1e9, table.nbytes / 1e9, 4, "GB")


def lake() -> None:
    Path("lake").mkdir()
    true_positives = 0
    for part in range(20):
        labels, scores = predictions(10_000_000, seed=part)
        true_positives += int((scores[labels == 1] >= 0.5).sum())
        pyarrow.parquet.write_table(pa.table([labels, scores], ["label", "score"]), f"lake/{part}.parquet")
    run = process("-m", "holdgate", "evaluate", "lake", *COLUMNS, "--json", repeats=1)
    metrics = json.loads(run.result)["metrics"]
    assert metrics["tp"]["value"] == true_positives
    measured = (
        f"{run.peak_bytes / 1e9:.2f} GB, {run.seconds:.0f} s, AUC within {metrics['roc_auc']['binning_error']:.0e}"
    )
    row("`holdgate evaluate`, 200,000,000 Parquet rows", "under 1 GB", measured, run.peak_bytes < 1e9)


def use_scratch(folder: str) -> None:
    os.chdir(folder)
    os.environ |= {"HOLDGATE_HOME": f"{folder}/home", "AIRFLOW_HOME": f"{folder}/airflow"}
