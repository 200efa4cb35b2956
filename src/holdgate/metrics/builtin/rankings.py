"""Metrics of the order of the scores. Their arithmetic is in `ranking.py`, which needs numpy."""

from holdgate.metrics.metric import ONE_CLASS, RankingMetric

METRICS = [
    RankingMetric(
        "roc_auc",
        "chance that a positive outscores a negative",
        value=lambda ranking: ranking.roc_auc,
        influence=lambda ranking: ranking.auc_influence(),
        binning_error=lambda ranking, mixed: ranking.auc_binning_error(mixed),
        bad_row=0.5,
        evidence="both",
        undefined=ONE_CLASS,
    ),
    RankingMetric(
        "average_precision",
        "mean precision at each positive's score",
        value=lambda ranking: ranking.average_precision,
        influence=lambda ranking: ranking.precision_influence(),
        binning_error=lambda ranking, mixed: ranking.precision_binning_error(mixed),
        bad_row=1.0,
    ),
]
