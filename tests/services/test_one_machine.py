"""The compose file's default set-up under a real scheduler, and its pages in a real browser."""

import json

import pytest
import requests
import sqlalchemy as sa
from playwright.sync_api import expect

from tests.helpers import DUMMY, HOSTILE, customers
from tests.services.deployment import Deployment, compose_config
from tests.services.processes import SECRET, wait_for

DEPLOY = """
from airflow.sdk import DAG
from airflow.providers.standard.operators.empty import EmptyOperator
from holdgate.airflow import champion_asset

with DAG("deploy", schedule=champion_asset("breast_cancer"), is_paused_upon_creation=False):
    EmptyOperator(task_id="ship")
"""


@pytest.fixture(scope="module")
def airflow(tmp_path_factory, processes, postgres):
    warehouse = postgres.new_database()
    connection = {"AIRFLOW_CONN_WAREHOUSE": warehouse.replace("postgresql+psycopg", "postgres")}
    airflow = Deployment(tmp_path_factory.mktemp("airflow"), processes, postgres, settings=connection)
    customers().to_sql("customers", sa.create_engine(warehouse, poolclass=sa.NullPool), index=False)
    query = "select * from customers where timestamptz '2020-01-01' < :data_interval_end"
    airflow.project("signed").write(data={"path": None, "query": query, "connection": "warehouse"}, approval=True)
    rules = [{"metric": "recall", "min": 0.9, "by": "region"}]
    airflow.project("bad").write(customers().replace("north", HOSTILE), model=DUMMY, rules=rules)
    example = airflow.folder / "include/models/breast_cancer.yml"
    example.write_text(example.read_text().replace('schedule: "@weekly"', ""))
    (airflow.folder / "dags/deploy.py").write_text(DEPLOY)
    airflow.command("airflow", "db", "migrate")
    airflow.start()
    wait_for(lambda: {"deploy", "holdgate_bad"} <= {dag["dag_id"] for dag in airflow.api("GET", "dags")["dags"]})
    return airflow


@pytest.fixture(scope="module")
def runs(airflow):
    started = {name: airflow.trigger(f"holdgate_{name}") for name in ("breast_cancer", "bad")}
    assert [airflow.finish(run) for run in started.values()] == ["success", "failed"]
    return started


@pytest.mark.parametrize("profile", ["", "cluster"])
def test_the_compose_file_is_valid_and_opens_one_port_on_loopback(airflow, profile):
    services = compose_config(airflow.folder, profile)["services"]
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", [])] == ["127.0.0.1"]
    assert {"dags", "plugins", "include"} <= {
        volume["target"].split("/")[-1] for volume in services["scheduler"]["volumes"]
    }
    assert ("worker" in services) == bool(profile)


def test_a_run_with_no_logical_date_promotes_and_starts_the_deployment_dag(airflow, runs):
    assert airflow.api("GET", runs["breast_cancer"])["logical_date"] is None
    assert json.loads(airflow.command("holdgate", "history", "--json"))["models"] == {"bad": None, "breast_cancer": 1}
    assert wait_for(lambda: airflow.api("GET", "dags/deploy/dagRuns")["total_entries"]) == 1
    assert airflow.tasks(runs["bad"])["validate"]["try_number"] == 1


def test_a_person_can_refuse_or_approve_a_model_trained_from_a_query(airflow):
    for choice, state in [("Reject", "failed"), ("Approve", "success")]:
        run = airflow.trigger("holdgate_signed")
        wait_for(lambda run=run: airflow.tasks(run).get("approve", {}).get("state") == "awaiting_input", 200)
        airflow.api("PATCH", f"{run}/taskInstances/approve/-1/hitlDetails", chosen_options=[choice])
        assert airflow.finish(run) == state
    [event] = json.loads(airflow.command("holdgate", "history", "signed", "--json"))["events"]
    assert event["actor"] == "admin" and SECRET not in airflow.all_logs()


def test_pages_need_a_login_and_serve_only_known_runs(airflow, runs):
    links = [
        airflow.api("GET", f"{runs['bad']}/taskInstances/{task}/links")["extra_links"]["Report"]
        for task in ("evaluate", "validate")
    ]
    for path in [*links, "/holdgate/models"]:
        assert requests.get(airflow.url + path, timeout=30).status_code == 401
        reply = requests.get(airflow.url + path, headers=airflow.admin, timeout=30)
        assert reply.ok and reply.headers["Content-Security-Policy"].startswith("default-src 'none'")
    for path in ("docs", "openapi.json", "dags/holdgate_bad/report?run_id=../../registry.db"):
        assert requests.get(f"{airflow.url}/holdgate/{path}", headers=airflow.admin, timeout=30).status_code == 404


def log_in(airflow, page):
    page.fill("input[name=username]", "admin")
    page.fill("input[name=password]", airflow.password)
    page.click("button[type=submit]")


def test_the_link_in_an_alert_leads_through_the_login_to_the_report(airflow, runs, page):
    page.goto(f"{airflow.url}/{runs['bad'].replace('dagRuns', 'runs')}/plugin/holdgate-report")
    log_in(airflow, page)
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text("Rejected", timeout=30_000)


def test_the_models_page_and_the_report_tab(airflow, runs, page, tmp_path):
    page.goto(airflow.url)
    log_in(airflow, page)
    page.wait_for_url(f"{airflow.url}/")
    page.wait_for_load_state("networkidle")
    page.errors.clear()  # Airflow's own 401s, from before the login

    page.goto(f"{airflow.url}/plugin/holdgate-models")
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("row", name="breast_cancer")).to_contain_text("version 1", timeout=30_000)
    page.screenshot(path=tmp_path / "models.png")
    frame.get_by_role("link", name="rejected").click()
    expect(frame.locator(".findings").first).to_contain_text(HOSTILE)

    page.goto(f"{airflow.url}/{runs['breast_cancer'].replace('dagRuns', 'runs')}/plugin/holdgate-report")
    expect(frame.locator("h1")).to_contain_text("Approved", timeout=30_000)
    page.screenshot(path=tmp_path / "tab.png")
    frame.get_by_role("slider").fill("0")
    expect(frame.locator("[data-show=fp]")).to_have_text("72")
    assert page.errors == page.outside == []
