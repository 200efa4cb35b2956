import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pyspark.sql import SparkSession

import holdgate
from tests.helpers import scored, strict_json

TWO_EXECUTORS = "local-cluster[2,1,1024]"
OPERATOR = """
import json
from airflow.sdk import DAG
from holdgate.airflow import ConfusionMatrixOperator

with DAG("lake") as dag:
    ConfusionMatrixOperator(task_id="evaluate", predictions={path!r}, label="y", score="s", spark={master!r})
if __name__ == "__main__":
    [task] = dag.test(logical_date=None).get_task_instances()
    open("xcom.json", "w").write(json.dumps(task.xcom_pull("evaluate")))
"""

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


@pytest.fixture(scope="module", autouse=True)
def loopback():
    import pyspark

    settings = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (settings | {"SPARK_HOME": pyspark.__path__[0], "SPARK_SCALA_VERSION": "2.13"}).items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    y, s = scored(600_000, gap=1.2)
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("lake")
    frame = pd.DataFrame(
        {"y": y, "s": s**8, "old.score": s * rng.random(len(y)), "region": rng.choice(list("abc"), len(y))}
    )
    for part in range(4):
        frame[part::4].to_parquet(folder / f"{part}.parquet", index=False)
    return frame, str(folder)


def assert_same(spark, memory):
    for name, exact in memory["metrics"].items():
        bound = spark["metrics"][name].get("binning_error", 0)
        assert spark["metrics"][name]["value"] == pytest.approx(exact["value"], abs=bound + 1e-12)
        assert name in ("roc_auc", "average_precision") or bound == 0


def test_two_executors_give_the_in_memory_result(lake):
    frame, path = lake
    options = {"champion_scores": "old.score", "slices": ["region"]}
    with SparkSession.builder.master(TWO_EXECUTORS).config("spark.ui.enabled", False).getOrCreate() as session:
        table = session.read.parquet(path)
        spark = holdgate.evaluate("y", "s", data=table, **options).to_dict()
        assert session.sparkContext._jsc.sc().getExecutorMemoryStatus().size() == 3  # with the driver
        with pytest.raises(holdgate.InputError, match="column 's' has"):
            holdgate.evaluate("y", "s", data=table.selectExpr("y", "if(s > 0.9, null, s) as s"))
    memory = holdgate.evaluate("y", "s", data=frame, **options).to_dict()
    assert spark["confusion_matrix"] == memory["confusion_matrix"] and spark["champion"] == memory["champion"]
    assert 0 < spark["metrics"]["roc_auc"]["binning_error"] < 1e-4
    for ours, theirs in zip([spark, *spark["slices"]], [memory, *memory["slices"]], strict=True):
        assert_same(ours, theirs)


def test_from_the_command_line(lake, tmp_path):
    frame, path = lake
    command = [sys.executable, "-m", "holdgate", "check", path, "--label=y", "--score=s", "--min=roc_auc=0.7", "--json"]
    ran = subprocess.run([*command, "--spark", TWO_EXECUTORS], capture_output=True, text=True, check=True, cwd=tmp_path)
    assert_same(strict_json(ran.stdout), holdgate.evaluate(frame.y, frame.s).to_dict())


def test_from_the_operator(lake, tmp_path):
    frame, path = lake
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags/lake.py").write_text(OPERATOR.format(path=path, master=TWO_EXECUTORS))
    environment = os.environ | {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__CORE__LOAD_EXAMPLES": "False"}
    for arguments in (["-m", "airflow", "db", "migrate"], [tmp_path / "dags/lake.py"]):
        subprocess.run([sys.executable, *arguments], env=environment, cwd=tmp_path, check=True)
    assert_same(strict_json((tmp_path / "xcom.json").read_text()), holdgate.evaluate(frame.y, frame.s).to_dict())
