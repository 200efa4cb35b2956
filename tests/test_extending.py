"""The examples in docs/architecture.md, each added to a copy of the package and used through the command line."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.helpers import ROOT, customers, guard, scored, strict_json

EXAMPLES = re.findall(
    r"```python\n# (\S+\.py)\n(.*?)```\n\nIn `(\S+)`, add `(.+?)` to `(\w+)`",
    (ROOT / "docs/architecture.md").read_text(),
    re.DOTALL,
)


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    package = shutil.copytree(ROOT / "src/holdgate", tmp_path_factory.mktemp("extended") / "holdgate")
    assert len(EXAMPLES) == 3
    for new_file, source, listing, entry, name in EXAMPLES:
        (package / new_file).write_text(source)
        text = (package / listing).read_text()
        assert f"{name} = [" in text
        (package / listing).write_text(text.replace(f"{name} = [", f"{name} = [{entry}, "))

    def run(*arguments):
        command, environment = [sys.executable, "-m", "holdgate", *map(str, arguments), "--json"], os.environ
        ran = subprocess.run(command, env=environment | {"PYTHONPATH": str(package.parent)}, capture_output=True)
        return strict_json(ran.stdout)

    return run


@pytest.mark.parametrize("how", ["--no-stream", "--stream"])
def test_a_new_loss_has_its_own_value_and_interval(extended, tmp_path, how):
    labels, scores = scored()
    pd.DataFrame({"y": labels, "s": scores}).to_parquet(path := tmp_path / "p.parquet")
    figure = extended("evaluate", path, "--label=y", "--score=s", how)["metrics"]["absolute_error"]
    assert figure["low"] < figure["value"] < figure["high"]
    assert figure["value"] == pytest.approx(np.abs(labels - scores).mean())


def test_a_new_format_is_gated_and_served_and_a_new_guard_is_judged(extended, project):
    (project.folder / "m.json").write_text('{"weights": {"usage": 1.6, "calls": 1.6}, "classes": ["no", "yes"]}')
    keys = {"model": {"file": "m.json"}, "rules": [{"metric": "absolute_error", "max": 0.4}]}
    few = extended("run", project.write(customers(150), waive=["overlap"], **keys))
    assert few["verdict"] == "inconclusive" and guard(few, "enough_rows")["outcome"] == "inconclusive"
    assert extended("run", project.write(waive=["overlap", "enough_rows"], **keys))["version"] == 1
    frame = customers(150)
    expected = np.where(frame.usage + frame.calls >= 0, "yes", "no").tolist()
    assert extended("predict", "churn", project.table)["predictions"] == expected
