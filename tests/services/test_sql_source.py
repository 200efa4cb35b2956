import pandas as pd
import pytest
import sqlalchemy as sa

from tests.helpers import customers
from tests.services.processes import SECRET


@pytest.fixture
def warehouse(postgres, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", url := postgres.new_database())
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    frame = customers().assign(day=pd.date_range("2023-01-01", periods=600).date, vip=[True, False, None] * 200)
    frame.to_sql("customers", engine, index=False, dtype={"usage": sa.Numeric(8, 4), "vip": sa.Boolean})
    return frame, url


def source(query):
    return {"path": None, "query": query, "url_env": "WAREHOUSE"}


def test_a_query_gives_the_same_run_as_the_same_rows_in_a_file(project, warehouse):
    project.run(warehouse[0])
    assert project.run(data=source("select * from customers order by usage"))["promotion"] == "unchanged"


def test_the_interval_is_bound_and_casts_are_left_alone(project, warehouse, cli):
    query = """select *, gen_random_uuid() as u from customers
        where day::date >= :data_interval_start and day < :data_interval_end and region like '%' """
    config = project.write(data=source(query))
    split = cli("run", config, "--interval-start", "2023-01-01", "--interval-end", "2024-01-01", "--json").json["split"]
    assert split["train"] + split["holdout"] == 365


def test_failures_are_clear_and_keep_the_password(project, warehouse, cli, monkeypatch, home):
    wrong_table = cli("run", project.write(data=source("select * from nowhere")))
    assert wrong_table.code == 2 and "nowhere" in wrong_table.err
    monkeypatch.setenv("WAREHOUSE", warehouse[1].replace(SECRET, f"{SECRET}-old"))
    wrong_password = cli("run", project.config)
    assert wrong_password.code == 4 and "cannot reach the database" in wrong_password.err
    assert SECRET not in wrong_table.err + wrong_password.err
