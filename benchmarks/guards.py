"""How often the default guards block a retrain that is as good as the champion, and pass one that is worse.

Run: python benchmarks/guards.py [REPEATS]
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from coverage import HOLDOUTS, TRUE_AUCS, Setting

import holdgate
from holdgate.config import Config
from holdgate.config.rules import Rule
from holdgate.gate.claims import rule_claims
from holdgate.gate.guards import guard_claims
from holdgate.gate.judging import judge
from holdgate.workflows.predictions import assessment_of

WORSE_BY = (0.0, 0.02, 0.05)  # in AUC
METRICS = ["balanced_accuracy", "roc_auc", "recall", "precision"]
GATES = [  # the rules decide what the guards look at
    Config(rules=[Rule(metric="recall", min=0), Rule(metric="precision", min=0)]),
    Config(rules=[Rule(metric="roc_auc", min=0)]),
]
POINT_COMPARISON = [Rule(metric="balanced_accuracy", max_worse=0.01)]


def pass_rates(setting: Setting, repeats: int) -> np.ndarray:
    """For each of WORSE_BY: under each gate's guards, and then under the point comparison."""
    rng = np.random.default_rng([setting.rows, round(100 * setting.share), round(100 * setting.auc)])
    claims = []
    for worse_by in WORSE_BY:
        for _ in range(repeats):
            evaluation = holdgate.evaluate(**setting.draw(rng, setting.rows, worse_by), metrics=METRICS)
            assessment = assessment_of(evaluation, [])
            claims += [claim for gate in GATES for claim in guard_claims(assessment, gate) if not claim.skipped]
            claims += rule_claims(POINT_COMPARISON, assessment)
    passed = np.array([finding.outcome == "pass" for finding in judge(claims)[0]]).reshape(len(WORSE_BY), repeats, 5)
    return np.stack([passed[..., :2].all(2), passed[..., 2:4].all(2), passed[..., 4]], axis=1).mean(2)


def main(repeats: int) -> None:
    settings = [Setting(rows, share, auc) for rows, share in HOLDOUTS for auc in TRUE_AUCS]
    with ProcessPoolExecutor() as pool:
        rates = np.array(list(pool.map(pass_rates, settings, [repeats] * len(settings))))
    rates[:, 0] = 1 - rates[:, 0]
    print("| Rows | Positives | Equal, blocked | 0.02 worse, passed | 0.05 worse, passed |\n|--:|--:|--:|--:|--:|")
    titles = [*(f"{rows:,} | {share:.0%}" for rows, share in HOLDOUTS), "All | "]
    by_holdout = rates.reshape(len(HOLDOUTS), len(TRUE_AUCS), len(WORSE_BY), -1).mean(1)
    for title, cells in zip(titles, [*by_holdout, rates.mean(0)], strict=True):
        print(f"| {title} | " + " | ".join(" / ".join(f"{rate:.1%}" for rate in cell) for cell in cells) + " |")
    print(f"\nThe most equal retrains blocked in any one setting: {rates[:, 0, :2].max():.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000)
