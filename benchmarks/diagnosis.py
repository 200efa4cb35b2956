"""What the diagnosis adds to a retrain, and how that grows with the table."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from timing import process, within

# Times the diagnosis from inside a real run, with the recognising of rows that only it needs.
CLOCKED_RUN = """
import sys, time
from holdgate.cli import main
from holdgate.diagnosis import causes
from holdgate.splitting import copies, recognising

def clock(module, name):
    function = getattr(module, name)
    def wrapper(*arguments):
        start = time.perf_counter()
        result = function(*arguments)
        print(time.perf_counter() - start, file=open("diagnosis_seconds", "a"))
        return result
    setattr(module, name, wrapper)

clock(causes, "diagnose"), clock(copies, "part_copies")
clock(recognising, "key_has_moved"), clock(recognising, "_recognise_changed")
main()
"""


def retrain(rows: int, columns: int, **keys: object) -> tuple[float, float]:
    """Seconds of diagnosis and of the whole run, for a window that has moved on by a tenth."""
    rng, name = np.random.default_rng(0), f"diagnosed_{rows}_{columns}"
    numbers = rng.normal(size=(columns - 1, rows + rows // 10)).round(5)
    risk = numbers[:12].sum(0) / 2 + numbers[0] * numbers[1] + rng.logistic(size=numbers.shape[1])
    table = pa.table({f"x{index}": column for index, column in enumerate(numbers)} | {"label": (risk > 1).astype(int)})
    config = {"data": {"path": f"{name}.csv", "label": "label"}, "rules": [{"metric": "roc_auc", "min": 0.55}]}
    Path(f"{name}.yml").write_text(json.dumps(config | keys))
    for window in (table[:rows], table[rows // 10 :]):
        pyarrow.csv.write_csv(window, f"{name}.csv")
        Path("diagnosis_seconds").write_text("")
        run = process("-c", CLOCKED_RUN, "run", f"{name}.yml", repeats=1)
    return sum(map(float, Path("diagnosis_seconds").read_text().split())), run.seconds


def diagnosis() -> None:
    added, whole = retrain(1_000_000, 30)
    within("The diagnosis of a retrain, 1,000,000 rows by 30 columns", "the rest of it", added, whole - added, 0.25)
    within("The same", "that of 100,000 rows", added, retrain(100_000, 30)[0], 10)
    quick = {"model": {"params": {"max_iter": 20}}, "waive": ["regression"]}
    narrow, wide = (retrain(4_000, columns, **quick)[0] for columns in (200, 2_000))
    within("The diagnosis of 4,000 rows by 2,000 columns", "that of 200 columns", wide, narrow, 10)
