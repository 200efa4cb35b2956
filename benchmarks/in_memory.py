"""Calls within one process, against peers that are given the same arrays and must give the same numbers."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rapidstats
from sklearn import metrics as sk
from timing import faster, predictions, timed, within

import holdgate
from holdgate.gate.claims import Check, Claim
from holdgate.gate.judging import judge
from holdgate.report.html import render_html

CORE = ["tp", "fp", "tn", "fn", "roc_auc", "average_precision"]


def ours(labels: Any, scores: Any, weights: Any = None, positive: Any = None) -> list[Any]:
    result = holdgate.evaluate(labels, scores, positive=positive, weights=weights, metrics=CORE, intervals=False)
    return [result[name] for name in CORE]


def with_rapidstats(labels: Any, scores: Any, weights: Any = None, positive: Any = None) -> list[Any]:
    labels, peer = labels if positive is None else labels == positive, rapidstats.metrics
    matrix = peer.confusion_matrix(labels, scores >= 0.5, sample_weight=weights)
    counts = [matrix.tp, matrix.fp, matrix.tn, matrix.fn]
    return [*counts, peer.roc_auc(labels, scores, weights), peer.average_precision(labels, scores, weights)]


def with_scikit_learn(labels: Any, scores: Any) -> list[Any]:
    tn, fp, fn, tp = sk.confusion_matrix(labels, scores >= 0.5).ravel()
    return [tp, fp, tn, fn, sk.roc_auc_score(labels, scores), sk.average_precision_score(labels, scores)]


def race(work: str, peer: str, mine: Any, theirs: Any, target: float) -> None:
    first, second = timed(mine), timed(theirs)
    np.testing.assert_allclose(first.result, second.result, rtol=1e-7)
    faster(work, peer, first, second, target)


def core() -> None:
    for rows in (1_000_000, 10_000_000):
        table = predictions(rows)
        for peer, theirs, target in [("rapidstats", with_rapidstats, 5), ("scikit-learn", with_scikit_learn, 25)]:
            work = f"Counts, AUC and average precision, {rows:,} rows"
            race(work, peer, partial(ours, *table), partial(theirs, *table), target)


def variants() -> None:
    for rows in (1_000_000, 10_000_000):
        labels, scores = predictions(rows, seed=1)
        words = np.array(["no", "yes"])[labels]
        for name, arguments in {
            "string labels": (words, scores, None, "yes"),
            "labels as Python strings": (words.astype(object), scores, None, "yes"),
            "float32": (labels, scores.astype(np.float32)),
            "heavy ties": (labels, scores.round(2)),
            "negative scores": (labels, np.log(scores) + 1),
            "weights": (labels, scores, np.random.default_rng(0).random(rows)),
        }.items():
            work = f"The same with {name}, {rows:,} rows"
            race(work, "rapidstats", partial(ours, *arguments), partial(with_rapidstats, *arguments), 2)


def classes() -> None:
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=1_000_000)
    scores = np.exp(rng.normal(size=(len(labels), 10)) + 2 * np.eye(10)[labels])
    scores /= scores.sum(1, keepdims=True)
    names = ["f1_macro", "roc_auc_macro", "average_precision_macro"]

    def mine() -> list[Any]:
        result = holdgate.evaluate(labels, scores, metrics=names, intervals=False)
        return [result[name] for name in names]

    def one_against_the_rest() -> Any:
        peer, predicted = rapidstats.metrics, scores.argmax(1)
        each = [(labels == code, predicted == code, scores[:, code].copy()) for code in range(10)]
        return np.mean(
            [[peer.confusion_matrix(y, p).fbeta, peer.roc_auc(y, s), peer.average_precision(y, s)] for y, p, s in each],
            0,
        )

    race("The same with 10 classes, 1,000,000 rows", "rapidstats, class by class", mine, one_against_the_rest, 2)


def intervals() -> None:
    labels, scores = predictions(100_000)
    bootstrap = rapidstats.Bootstrap(1000, seed=0)
    mine = timed(lambda: holdgate.evaluate(labels, scores))
    theirs = timed(lambda: (bootstrap.confusion_matrix(labels, scores >= 0.5), bootstrap.roc_auc(labels, scores)))
    auc = mine.result.find("roc_auc")
    np.testing.assert_allclose([auc.low, auc.value, auc.high], theirs.result[1], atol=5e-4)
    faster("Every metric with intervals, 100,000 rows", "rapidstats' bootstrap", mine, theirs, 50)


def comparison() -> None:
    def run(rows: int, slices: int) -> Any:
        labels, scores = predictions(rows)
        champion, region = scores * predictions(rows, seed=1)[1] ** 0.2, np.arange(rows) % slices
        mine = timed(
            lambda: holdgate.evaluate(labels, scores, champion_scores=champion, slices={"region": region}).to_dict()
        )
        return mine, [(labels, each) for each in (scores, champion)]

    mine, tables = run(1_000_000, 100)
    theirs = timed(lambda: [with_scikit_learn(*table) for table in tables])
    auc = mine.result["metrics"]["roc_auc"]
    np.testing.assert_allclose([auc["value"], auc["champion"]], [each[4] for each in theirs.result])
    faster(
        "Champion comparison, intervals and 100 slices, 1,000,000 rows", "scikit-learn's plain metrics", mine, theirs, 1
    )
    within("The same with ten times the rows", "the time", run(10_000_000, 100)[0].seconds, mine.seconds, 15)
    within("The same with ten times the slices", "the time", run(1_000_000, 1000)[0].seconds, mine.seconds, 10)


def rules() -> None:
    def seconds(count: int, failing: float) -> float:
        margins = np.linspace(0, 1, count) - failing
        claims = [Claim([Check(margin, margin, comfort=margin) for margin in margins.tolist()], grouped=True)]
        return timed(lambda: judge(claims), 20).seconds

    for failing in (0.01, 0.5):
        work = f"2,000 rule results through GX, {failing:.0%} failing"
        within(work, "the time for 10", seconds(2000, failing), seconds(10, failing), 2)


def report() -> None:
    labels, scores = predictions(1_000_000)
    result = holdgate.check(
        labels, scores, champion_scores=scores**2, rules=[{"metric": "f1", "min": 0.5}], curves=True
    )
    page = timed(lambda: render_html(result.result), repeats=1)
    within("Rendering a report of 1,000,000 rows, first call", "the allowance", page.seconds, 1.5, 1)
    within("Its size", "the allowance", len(page.result.encode()) / 1000, 400, 1, "KB")


def stored_runs() -> None:
    rules = "rules: [{metric: roc_auc, min: 0.5}, {metric: roc_auc, max_worse: 0.1, against: best}]"
    model = "model: {estimator: sklearn.linear_model.LogisticRegression}"
    Path("weekly.yml").write_text(f"data: {{path: weekly.csv, label: label, key: id}}\n{model}\n{rules}")
    labels, scores = predictions(4000)
    table, seconds = pd.DataFrame({"id": range(4000), "label": labels, "x": scores}), []
    for week in range(100):
        table[: 2000 + 10 * week].to_csv("weekly.csv", index=False)
        run = timed(lambda: holdgate.run("weekly.yml"), repeats=1)
        assert run.result.to_dict()["version"] == week + 1
        seconds.append(run.seconds)
    within("A run after 100 stored runs and versions", "one after 10", min(seconds[-5:]), min(seconds[5:10]), 10)
