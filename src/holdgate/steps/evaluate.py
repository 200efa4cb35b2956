"""Step 4: the confusion matrix and the metrics, beside those of past champions."""

from holdgate.comparison.assessing import assess
from holdgate.metrics.evaluation import Evaluation
from holdgate.store.run import Run


def evaluate(run: Run) -> Evaluation:
    assessment = assess(run, run.config, curves=True)
    run.folder.save(assessment)
    return assessment.evaluation
