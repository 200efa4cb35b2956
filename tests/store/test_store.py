import shutil
import sqlite3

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
