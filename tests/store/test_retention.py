from datetime import UTC, datetime, timedelta

import pytest

import holdgate
from holdgate.store.run import Run
from tests.helpers import DUMMY, customers


@pytest.fixture
def made_days_ago(monkeypatch):
    def set_clock(days):
        stamp = f"{datetime.now(UTC) - timedelta(days=days):%Y%m%dT%H%M%S}"
        monkeypatch.setattr(Run, "new", lambda name: Run(name, f"{stamp}-{next(numbers):06x}"))

    numbers = iter(range(100))
    return set_clock


def runs_holding(text, home):
    return {path.parent.name for path in home.rglob("*") if path.is_file() and text.encode() in path.read_bytes()}


def test_a_model_that_awaits_approval_is_kept_and_monitor_runs_use_up_no_keep(project, cli, home):
    project.run(monitor={})
    rejected = project.run(model=DUMMY)["run"]
    for _ in range(2):
        assert cli("monitor", project.write(customers(300, first=5000))).code == 0
    cli("prune", "--keep", 1)
    assert (home / "runs/churn" / rejected / "model.skops").exists()

    waiting = project.run(customers(700), approval=True)["run"]
    cli("prune", "--keep", 0, "--row-days", 0)
    assert not (home / "runs/churn" / rejected / "model.skops").exists()
    assert cli("promote", "churn", waiting, "--reason", "looks right").code == 0 and project.champion == 2


def test_a_customers_rows_leave_the_store(project, cli, home, made_days_ago):
    name = "Zq7Xv9Kw"
    table = customers().assign(customer=lambda frame: frame.customer.mask(frame.index == 0, name))
    made_days_ago(400)
    old, champion = project.run(table)["run"], project.run(table, cutoff=0.45)["run"]
    made_days_ago(2)
    recent = project.run(table, model=DUMMY)["run"]
    unlisted = Run.new("churn")
    unlisted.folder.write("train.parquet", name.encode())
    assert runs_holding(name, home) == {old, champion, recent, unlisted.id}

    cli("prune")
    assert runs_holding(name, home) == {champion, recent}
    assert {"train.parquet", "holdout.parquet"} <= set(Run("churn", champion).folder.names())
    cli("prune", "--row-days", 0, "--champion-rows")
    assert runs_holding(name, home) == set()
    assert cli("report", "churn", old).code == 0 and holdgate.load_champion("churn").version == 2
    assert project.run(table[1:])["champion_version"] == 2


def test_old_versions_lose_their_model_but_not_the_champion_or_the_one_before(project, cli):
    for rows in (600, 650, 700):
        project.run(customers(rows))
    assert cli("prune", "--json").json["churn"]["versions"] == 0
    assert cli("prune", "--versions", 0, "--json").json["churn"]["versions"] == 1
    assert "pruned" in cli("rollback", "churn", "--to", 1).err and cli("rollback", "churn").code == 0
    rules = [{"metric": "accuracy", "min": 0.6}, {"metric": "roc_auc", "max_worse": 0.2, "against": "best"}]
    assert project.run(customers(750), rules=rules)["version"] == 4
