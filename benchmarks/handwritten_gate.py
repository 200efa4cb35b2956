"""The gate a team would write for itself with pandas, scikit-learn and GX. Run: handwritten_gate.py FILE"""

import json
import sys

import great_expectations as gx
import pandas as pd
from sklearn import metrics

table = pd.read_csv(sys.argv[1])
labels, scores = table["label"], table["score"]
predictions = (scores >= 0.5).astype(int)
tn, fp, fn, tp = metrics.confusion_matrix(labels, predictions).ravel().tolist()
values = {
    "tp": tp,
    "accuracy": metrics.accuracy_score(labels, predictions),
    "precision": metrics.precision_score(labels, predictions),
    "recall": metrics.recall_score(labels, predictions),
    "f1": metrics.f1_score(labels, predictions),
    "roc_auc": metrics.roc_auc_score(labels, scores),
    "average_precision": metrics.average_precision_score(labels, scores),
}
asset = gx.get_context(mode="ephemeral").data_sources.add_pandas("gate").add_dataframe_asset("metrics")
batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": pd.DataFrame([values])})
limits = [gx.expectations.ExpectColumnValuesToBeBetween(column=name, min_value=0.5) for name in ("recall", "roc_auc")]
print(json.dumps(values))
sys.exit(not batch.validate(gx.ExpectationSuite("gate", limits)).success)
