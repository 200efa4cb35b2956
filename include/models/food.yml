# Synthetic data, the size of the worked example: 375 rows split into 300 and 75.
name: food
data:
  path: ../data/food_synthetic.csv
  label: kind
  positive: mistura
  key: food_id
model:
  estimator: sklearn.linear_model.LogisticRegression
cutoff: {recall: 0.95}  # a lower cutoff buys sensitivity with false positives
learning_curve: true    # would more rows help?
slices: [preparation]
rules:
  - {metric: recall, min: 0.80}
  - {metric: precision, min: 0.60}
