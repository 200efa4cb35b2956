"""Simulate hold-outs whose true metrics are known, and count how often the gate is wrong about them.

Scores are calibrated probabilities from two normal classes. Rules go through the real gate.
Run: python benchmarks/coverage.py [REPEATS]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

import holdgate
from holdgate.config.rules import Rule
from holdgate.gate.claims import rule_claims
from holdgate.gate.judging import judge
from holdgate.metrics.catalogue import BINARY, METRICS
from holdgate.workflows.predictions import assessment_of

HOLDOUTS = [(75, 0.15), (75, 0.25), (75, 0.5), *((rows, share) for rows in (500, 5000) for share in (0.05, 0.2, 0.5))]
TRUE_AUCS = (0.8, 0.92, 0.98)
NAMES = [name for name in BINARY if not METRICS[name].is_count and name != "tpr"]
LIKENESS = 0.8  # the correlation between the noise of two equally good models


@dataclass(frozen=True)
class Setting:
    rows: int
    share: float
    auc: float

    def draw(self, rng: np.random.Generator, rows: int, worse_by: float = 0.0) -> dict[str, Any]:
        """`auc` is the champion's."""
        while min((labels := rng.random(rows) < self.share).sum(), (~labels).sum()) < 10:
            pass
        gap, noise = np.sqrt(2) * special.ndtri([[self.auc - worse_by], [self.auc]]), rng.normal(size=(2, rows))
        noise[1] = LIKENESS * noise[0] + np.sqrt(1 - LIKENESS**2) * noise[1]
        challenger, champion = special.expit(gap * (noise + gap * (labels - 0.5)) + special.logit(self.share))
        return {"labels": labels, "scores": challenger, "champion_scores": champion, "cutoff": self.share}


def simulate(setting: Setting, repeats: int) -> dict[str, Any]:
    rng = np.random.default_rng([setting.rows, round(100 * setting.share), round(100 * setting.auc)])
    truth = holdgate.evaluate(**setting.draw(rng, 10_000_000), intervals=False)
    # The limit is a hair beyond the truth, so every pass is a wrong one.
    limits = [
        {"metric": name}
        | ({"min": truth[name] + 1e-6} if METRICS[name].higher_is_better else {"max": truth[name] - 1e-6})
        for name in NAMES
    ]
    rules = [Rule(**limit, confidence=confidence) for confidence in (0.95, None) for limit in limits]
    covered, claims = [], []
    for _ in range(repeats):
        evaluation = holdgate.evaluate(**setting.draw(rng, setting.rows))
        covered.append([(m := evaluation.find(name)).low <= truth[name] <= m.high for name in NAMES])
        claims += rule_claims(rules, assessment_of(evaluation, rules))
    passed = np.array([finding.outcome == "pass" for finding in judge(claims)[0]]).reshape(repeats, -1)
    return {
        "covered": np.mean(covered, 0),
        "confident": passed[:, : len(NAMES)].mean(0),
        "plain": passed[:, len(NAMES) :].mean(0),
    }


def main(repeats: int) -> None:
    settings = [Setting(rows, share, auc) for rows, share in HOLDOUTS for auc in TRUE_AUCS]
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(simulate, settings, [repeats] * len(settings)))
    table = {key: np.array([result[key] for result in results]) for key in results[0]}

    print("| Metric | Coverage, mean | Coverage, worst | Wrong passes with `confidence: 0.95`, worst | Without, mean |")
    print("|---|--:|--:|--:|--:|")
    for name, covered, confident, plain in zip(
        NAMES, table["covered"].T, table["confident"].T, table["plain"].T, strict=True
    ):
        print(f"| {name} | {covered.mean():.1%} | {covered.min():.1%} | {confident.max():.1%} | {plain.mean():.0%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
