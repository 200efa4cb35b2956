# Ten classes. Real data: see ../data/README.md for its credit.
name: digits
data:
  path: ../data/digits.csv
  label: digit
model:
  estimator: sklearn.linear_model.LogisticRegression
  params: {max_iter: 500}
rules:
  - {metric: f1_macro, min: 0.92}
  - {metric: recall, class: each, min: 0.80}
  - {metric: accuracy, max_worse: 0.01, confidence: 0.95, when_unsure: pass}
