"""Guards judge what the rules judge."""

from collections.abc import Sequence

from holdgate.config.rules import Rule
from holdgate.metrics.evaluation import Evaluation

BLAME_THE_CUTOFF = "the scores themselves rank well, so it is the cutoff that is wrong: see `cutoff` in the config"


def overall_metrics(evaluation: Evaluation, rules: Sequence[Rule]) -> list[str]:
    """Balanced accuracy counts only if a blocking rule looks at the predicted classes. The first is the main one."""
    on_classes = any(rule.severity == "block" and not rule.definition.needs_scores for rule in rules)
    return list(dict.fromkeys([*(["balanced_accuracy"] if on_classes else []), evaluation.headline.metric]))
