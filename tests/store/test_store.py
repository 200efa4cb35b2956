import os
import shutil
import sqlite3
import stat
import subprocess
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import holdgate
from holdgate import HoldgateError
from holdgate.errors import redact
from holdgate.store.database import SCHEMA_TABLE, Database, metadata
from holdgate.store.folder import FORMAT
from holdgate.store.records.run import RunRecord
from holdgate.store.registry import Registry
from holdgate.store.sides import SideRecord
from tests.helpers import customers


def test_the_migrations_build_the_tables_that_the_code_uses():
    with Database().transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": SCHEMA_TABLE})
        assert compare_metadata(context, metadata) == []


def test_a_registry_from_a_newer_release_is_refused(home, cli):
    Registry()
    with sqlite3.connect(home / "registry.db") as connection:
        connection.execute(f"update {SCHEMA_TABLE} set version_num = '9999'")
    ran = cli("history")
    assert ran.code == 4 and "newer holdgate" in ran.err


def test_a_run_folder_from_a_newer_release_is_refused(project):
    run = project.through("split")
    run.folder.write_json("run.json", {"format": FORMAT + 1})
    with pytest.raises(HoldgateError, match="newer holdgate"):
        run.folder.load(RunRecord)


def test_a_home_restored_elsewhere_works(project, home, monkeypatch):
    project.run()
    monkeypatch.setenv("HOLDGATE_HOME", str(shutil.move(home, home.with_name("restored [1]"))))
    assert holdgate.load_champion("churn").version == 1 and project.run(customers(700))["champion_version"] == 1


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cret@db/x",
        "s3://key:s3/cret@bucket/x",
        "https://host/x.csv?token=s3cret",
        "https://s3cret@host/x",
    ],
)
def test_secrets_in_urls_are_hidden(url):
    assert "cret" not in redact(f"cannot open {url}: refused") and "refused" in redact(f"cannot open {url} : refused")


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_lost_registry_beside_its_store_promotes_nothing_until_it_is_restored(project, cli, home, lose):
    project.run()
    backup = (file := home / "registry.db").read_bytes()
    lose(file)
    for command in [("run", project.write(data={"ignore": ["usage"]}))] * 2 + [("history", "churn"), ("prune",)]:
        ran = cli(*command)
        assert ran.code == 4 and "Restore it from its back-up" in ran.err
    assert project.champion is None
    file.write_bytes(backup)
    assert holdgate.load_champion("churn").version == 1


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("shared", [False, True])
def test_the_store_is_closed_to_others_and_writable_by_a_group_that_it_was_set_up_for(
    project, home, usual_umask, shared
):
    if shared:
        home.mkdir()
        home.chmod(0o2770)
    project.run()
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [home, *home.rglob("*")]}
    assert modes == ({0o2770, 0o660} if shared else {0o750, 0o640})


def test_a_store_that_was_left_open_is_closed(project, home, usual_umask):
    (home / "runs").mkdir(parents=True)
    project.through("split")
    assert stat.S_IMODE((home / "runs").stat().st_mode) == 0o750


def test_git_ignores_what_airflow_writes_into_a_project(cli, tmp_path):
    cli("init", tmp_path)
    written = [
        "airflow.cfg",
        "airflow.db",
        "airflow.db-wal",
        "simple_auth_manager_passwords.json.generated",
        "logs/a.log",
    ]
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    ignored = subprocess.check_output(["git", "check-ignore", *written, "dags/model_gates.py"], cwd=tmp_path, text=True)
    assert ignored.split() == written


def test_first_runs_that_race_with_different_seeds_share_one_holdout(project, monkeypatch):
    append, rivals = SideRecord.append, []

    def after_a_rival(record, additions):
        monkeypatch.setattr(SideRecord, "append", append)
        rivals.append(project.through("split", split={"seed": 1}))
        return append(record, additions)

    monkeypatch.setattr(SideRecord, "append", after_a_rival)
    runs = [project.through("split", split={"seed": 2}), *rivals, project.through("split")]
    first, *others = (set(project.side(run, "holdout").customer) for run in runs)
    assert len(first) == 120 and others == [first, first]


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("HOLDGATE_STORE_URL", "abfs://account:s3cret@container/x", "abfs://, which is not supported"),
        ("HOLDGATE_REGISTRY_URL", "mysql://me:s3cret@127.0.0.1/x", "mysql, which is not supported"),
    ],
)
def test_what_cannot_keep_the_guarantees_is_refused(project, cli, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    ran = cli("run", project.write())
    assert ran.code == 2 and message in ran.err and "s3cret" not in ran.err
