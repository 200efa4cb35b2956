"""holdgate in Airflow. Importing this, as every DAG file does, loads no pandas, scikit-learn or GX."""

from holdgate.airflow.assets import champion_asset
from holdgate.airflow.factory import build_dags, check_configs
from holdgate.airflow.notifying import BrokenPipelineAlert
from holdgate.airflow.operators import (
    ConfusionMatrixOperator,
    MonitorOperator,
    PromoteOperator,
    ScoreOperator,
    SplitOperator,
    TrainOperator,
    ValidateOperator,
)
from holdgate.airflow.relay import relay_dag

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
    "check_configs",
    "relay_dag",
]
