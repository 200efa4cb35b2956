"""Shows a broken config on Airflow's dashboard. Keep DAGs out of this file: an import error would stop them."""

from pathlib import Path

# Airflow parses only files that hold the words airflow and dag.
from holdgate.airflow import check_configs

check_configs(Path(__file__).parents[1] / "include" / "models")
