"""holdgate in Airflow. Importing this, as every DAG file does, loads no pandas, scikit-learn or GX."""

from holdgate.airflow.factory import build_dags
from holdgate.airflow.notifying import BrokenPipelineAlert
from holdgate.airflow.operators import (
    ConfusionMatrixOperator,
    MonitorOperator,
    PromoteOperator,
    ScoreOperator,
    SplitOperator,
    TrainOperator,
    ValidateOperator,
    champion_asset,
)

__all__ = [
    "BrokenPipelineAlert",
    "ConfusionMatrixOperator",
    "MonitorOperator",
    "PromoteOperator",
    "ScoreOperator",
    "SplitOperator",
    "TrainOperator",
    "ValidateOperator",
    "build_dags",
    "champion_asset",
]
