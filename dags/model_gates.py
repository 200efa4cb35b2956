"""One Airflow DAG for each YAML file in include/models/."""

from pathlib import Path

from holdgate.airflow import build_dags

globals().update(build_dags(Path(__file__).parents[1] / "include" / "models"))
