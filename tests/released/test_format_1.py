"""A store that commit 50dc216 wrote: `churn` has versions 1 to 3, a rejection, a rollback to 2 and a monitor run."""

import json
import shutil
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import holdgate
from holdgate.models.loading import open_version
from holdgate.models.unsealed_code import code_hash
from holdgate.steps.validate import validate
from holdgate.store.registry import Registry
from holdgate.store.run import Run
from tests.helpers import DUMMY, Project, customers, guard

ROWS = customers(40, seed=9)


@pytest.fixture
def expected(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("format_1.tar.xz"), tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads((tmp_path / "expected.json").read_text())


def test_every_version_serves_what_it_served(expected):
    for name, served in expected["served"].items():
        versions = Registry().versions(name)
        assert list(map(str, versions)) == list(served)
        for number, version in versions.items():
            np.testing.assert_allclose(open_version(version).predict_proba(ROWS), served[str(number)], rtol=1e-12)
    assert holdgate.load_champion("churn").version == 2


def test_history_and_every_report_open_whole(expected, cli, home):
    past = cli("history", "churn", "--json").json
    assert [event["kind"] for event in past["events"]] == ["promotion"] * 3 + ["rollback"]
    assert [run["kind"] for run in past["runs"]] == ["training"] * 4 + ["monitor"] and "latency" in cli(
        "history", "churn"
    ).out
    for run in past["runs"]:
        folder = home / "runs/churn" / run["run"]
        shown = cli("report", "churn", run["run"], "-o", "r.html", "--markdown", "r.md", "--junit", "r.xml", "--json")
        assert shown.json | {"report": "", "format": 1} == json.loads((folder / "result.json").read_text()) | {
            "report": ""
        }
        assert Path("r.html").read_bytes() == (folder / "report.html").read_bytes()


def test_replay_finds_what_it_found(expected, cli):
    replayed = cli("replay", "churn.yml", "--json").json["runs"]
    assert [{key: run[key] for key in ("verdict", "rules")} for run in replayed] == expected["replayed"]


def test_rolling_back_overriding_monitoring_and_pruning(expected, cli):
    assert cli("monitor", "churn.yml").code == 0
    assert cli("rollback", "churn", "--to", 3).code == 0
    rejected = cli("history", "churn", "--json").json["runs"][3]["run"]
    assert cli("promote", "churn", rejected, "--reason", "a trial").code == 0
    assert holdgate.load_champion("churn").version == 4
    assert cli("prune", "--keep", 0, "--json").json["churn"]["runs"] == 4
    assert cli("rollback", "churn", "--to", 1).code == 0
    np.testing.assert_allclose(holdgate.load_champion("churn").predict_proba(ROWS), expected["served"]["churn"]["1"])


@pytest.mark.parametrize(
    ("name", "data", "version"), [("churn", None, 4), ("keyless", {"key": None}, 2), ("piped", None, 2)]
)
def test_retraining_keeps_the_sides_and_pairs_with_the_champion(expected, tmp_path, name, data, version):
    project = Project(tmp_path, name)
    frame = pd.concat([pd.read_csv(project.table), customers(200, first=9000)])
    assert project.run(frame, data, model=DUMMY)["verdict"] == "rejected"
    result = project.run(frame, data)
    assert result["version"] == version and guard(result, "overlap")["outcome"] == "pass"
    assert result["champion"]["fixed"] >= 0 and not any("scored" in warning for warning in result["warnings"])


def test_a_run_that_was_never_diagnosed_gets_no_new_verdict(expected):
    rejected = Registry().runs(name="churn", kind="training")[-1]
    with pytest.raises(holdgate.InputError, match="never diagnosed"):
        validate(Run("churn", rejected.run))


def test_a_version_that_has_no_copy_of_its_code_refuses_changed_code(expected):
    code = Path("pipelines.py")
    code.write_text(code.read_text().replace('"calls"', '"tenure"'))
    with pytest.raises(holdgate.HoldgateError, match=r"the code of 'pipelines.choose' has changed"):
        holdgate.load_champion("piped")


OWN_CODE = '''
from math import floor as rounded
SIGN = {"up": 1}
SIGN["up"] = 1
def helper(x):
    return rounded(x) * SIGN["up"]
def prepare(x):
    """Prepares."""
    return helper(x)
def build():
    return 1
'''


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("floor as", "ceil as", True),
        ('SIGN["up"] = 1', 'SIGN["up"] = -1', True),
        ("rounded(x) *", "rounded(x) +", True),
        ("Prepares.", "Readies.", False),
        ("import floor", "import ceil, floor", False),
        ("return 1", "return 2  # unused by the model", False),
    ],
)
def test_which_edits_change_the_code_of_a_model(tmp_path, monkeypatch, old, new, matters):
    def hashed(source, name):
        (path := tmp_path / name).write_text(source)
        monkeypatch.setitem(sys.modules, "own", module_from_spec(spec_from_file_location("own", path)))
        return code_hash("own.prepare")

    assert (hashed(OWN_CODE, "a.py") != hashed(OWN_CODE.replace(old, new), "b.py")) == matters
