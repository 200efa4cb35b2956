# Real data: see ../data/README.md for its credit.
name: breast_cancer
schedule: "@weekly"
data:
  path: ../data/breast_cancer.csv
  label: diagnosis
  positive: malignant
rules:
  - {metric: recall, min: 0.85}
  - {metric: accuracy, min: 0.85, confidence: 0.95}
  - {metric: fpr, max: 0.10, severity: warn}
