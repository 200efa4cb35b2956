"""The compose file's default set-up under a real scheduler, and its pages in a real browser."""

import json
from urllib.parse import quote, unquote

import pytest
import requests
import sqlalchemy as sa
from playwright.sync_api import expect

from tests.helpers import DUMMY, HOSTILE, Project, customers
from tests.services.deployment import Deployment
from tests.services.processes import SECRET, wait_for

OWN_DAGS = """
from airflow.sdk import DAG, Asset, task
from airflow.providers.standard.operators.empty import EmptyOperator
from holdgate.airflow import champion_asset

with DAG("deploy", schedule=champion_asset("breast_cancer"), is_paused_upon_creation=False):
    EmptyOperator(task_id="ship")

with DAG("deploy_credit", schedule=champion_asset("crédito"), is_paused_upon_creation=False):
    EmptyOperator(task_id="ship")

with DAG("export"):
    task(lambda: None, task_id="write", outlets=[Asset(name="customers", uri="file://lake/customers.csv")])()
"""
DEFAULT_ARGS = '"models", default_args={"retry_delay": 1, "execution_timeout": timedelta(seconds=600)})'
RELAY = "holdgate-relay-include-models"
ALERTS = {"connection": "chat"}
SIGNED = {
    "data": {
        "path": None,
        "connection": "warehouse",
        "query": "select * from customers where timestamptz '2020-01-01' < :data_interval_end "
        "and current_setting('application_name') = 'from_the_extras'",
    },
    "approval": True,
    "monitor": {"schedule": None},
    "alerts": ALERTS,
}


@pytest.fixture(scope="module")
def airflow(tmp_path_factory, processes, postgres, mariadb, chat):
    warehouse = postgres.new_database()
    settings = {
        "AIRFLOW_CONN_WAREHOUSE": warehouse.replace("postgresql+psycopg", "postgres")
        + "?application_name=from_the_extras",
        "AIRFLOW_CONN_SHOP": mariadb,
        "AIRFLOW_CONN_CHAT": json.dumps({"conn_type": "generic", "password": chat.url}),
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": "admin:admin,reviewer:user,guest:viewer",
        "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "60",  # the relay may die with the scheduler
        "HOLDGATE_APPROVAL_CHECK_SECONDS": "45",
    }
    airflow = Deployment(tmp_path_factory.mktemp("airflow"), processes, postgres, settings=settings)
    passwords = dict.fromkeys(["admin", "reviewer", "guest"], airflow.password)
    (airflow.folder / "passwords.json").write_text(json.dumps(passwords))
    for url in (warehouse, mariadb):
        customers().to_sql("customers", sa.create_engine(url, poolclass=sa.NullPool), index=False)
    airflow.project("signed").write(**SIGNED)
    airflow.project("crédito").write(
        data={"path": None, "query": "select * from customers", "connection": "shop"},
        schedule={"assets": ["customers"]},
        alerts=ALERTS,
    )
    rules = [{"metric": "recall", "min": 0.9, "by": "region"}]
    airflow.project("bad").write(customers().replace("north", HOSTILE), model=DUMMY, rules=rules, alerts=ALERTS)
    example = airflow.folder / "include/models/breast_cancer.yml"
    example.write_text(example.read_text().replace('schedule: "@weekly"', ""))
    (airflow.folder / "dags/own.py").write_text(OWN_DAGS)
    gates = airflow.folder / "dags/model_gates.py"
    gates.write_text("from datetime import timedelta\n" + gates.read_text().replace('"models")', DEFAULT_ARGS))
    airflow.command("airflow", "db", "migrate")
    airflow.start()
    wait_for(lambda: {"deploy", "holdgate_bad"} <= dags(airflow).keys())
    return airflow


def dags(airflow):
    return {dag["dag_id"]: dag for dag in airflow.api("GET", "dags")["dags"]}


def heard(chat, words):
    return [message for message in chat.messages if words in message["title"]]


@pytest.fixture(scope="module")
def runs(airflow, chat):
    chat.refusals = 4  # the task's own attempts, and the relay's first
    started = {name: airflow.trigger(f"holdgate_{name}") for name in ("breast_cancer", "bad")}
    assert [airflow.finish(run) for run in started.values()] == ["success", "failed"]
    return started


def test_a_run_with_no_logical_date_promotes_and_starts_the_deployment_dag(airflow, runs):
    assert airflow.api("GET", runs["breast_cancer"])["logical_date"] is None
    assert json.loads(airflow.command("holdgate", "history", "--json"))["models"] == {"bad": None, "breast_cancer": 1}
    assert wait_for(lambda: airflow.api("GET", "dags/deploy/dagRuns")["total_entries"]) == 1
    assert airflow.tasks(runs["bad"])["validate"]["try_number"] == 1


def test_a_rejection_that_could_not_be_delivered_arrives_later(airflow, runs, chat):
    [message] = wait_for(lambda: heard(chat, "bad was rejected"))
    assert message["message"].endswith("/plugin/holdgate-report") and "script" not in message["message"]
    wait_for(lambda: not airflow.history("bad")["failed_alerts"])


def deployed(airflow):
    """The versions that the deployment DAG has been run for, in order."""
    runs = airflow.api("GET", "dags/deploy_credit/dagRuns?order_by=run_after")["dag_runs"]
    paths = [f"dags/deploy_credit/dagRuns/{quote(run['dag_run_id'])}/upstreamAssetEvents" for run in runs]
    events = [event for path in paths for event in airflow.api("GET", path)["asset_events"]]
    return [event["extra"]["version"] for event in sorted(events, key=lambda event: event["timestamp"])]


def clear(airflow, run, task):
    _, dag_id, _, run_id = run.split("/")
    tries = airflow.tasks(run)[task]["try_number"]
    body = {"dag_run_id": unquote(run_id), "task_ids": [task], "dry_run": False, "only_failed": False}
    airflow.api("POST", f"dags/{dag_id}/clearTaskInstances", **body)
    wait_for(lambda: airflow.tasks(run)[task]["try_number"] > tries)
    return airflow.finish(run)


@pytest.fixture(scope="module")
def credit(airflow, runs):
    """The first run of a model with an accent in its name, which reads MariaDB when a producer's Asset says so."""
    airflow.api("PATCH", "dags/holdgate_crédito", is_paused=False)
    assert airflow.finish(airflow.trigger("export")) == "success"
    [started] = wait_for(lambda: airflow.api("GET", "dags/holdgate_crédito/dagRuns")["dag_runs"])
    run = f"dags/holdgate_crédito/dagRuns/{quote(started['dag_run_id'])}"
    assert airflow.finish(run) == "success"
    return run


def test_every_change_of_champion_reaches_the_deployment_dag_once(airflow, credit, chat, tmp_path):
    def by_hand(*arguments):
        return airflow.command("holdgate", *arguments, LOGNAME="on-call")

    wait_for(lambda: deployed(airflow) == [1])
    by_hand("run", Project(tmp_path, "crédito").write(customers(700), alerts=ALERTS))
    wait_for(lambda: deployed(airflow) == [1, 2])
    by_hand("rollback", "crédito", "--reason", "latency")
    wait_for(lambda: deployed(airflow) == [1, 2, 1])
    [message] = wait_for(lambda: heard(chat, "rolled back"))  # through a connection that the command cannot read
    assert "on-call" in message["message"] and "latency" in message["message"]

    # Killed between sending that alert and noting it, the relay would send it again.
    wait_for(
        lambda: airflow.api("GET", f"dags/{RELAY}/dagRuns/~/taskInstances?state=up_for_reschedule")["task_instances"]
    )
    airflow.processes.kill("scheduler")
    by_hand("rollback", "crédito", "--to", "2")
    by_hand("rollback", "crédito")
    airflow.start_scheduler()
    wait_for(lambda: deployed(airflow) == [1, 2, 1, 2, 1], 600)
    assert clear(airflow, credit, "promote") == "success"
    wait_for(lambda: len(heard(chat, "rolled back")) == 3)
    assert deployed(airflow) == [1, 2, 1, 2, 1]


def test_a_person_can_accept_a_held_run_and_roll_back_from_airflow(airflow, credit, chat, tmp_path, page):
    config = Project(tmp_path, "crédito").write(customers(800), alerts=ALERTS, approval=True)
    held = json.loads(airflow.command("holdgate", "run", config, "--json"))["run"]
    before, path = deployed(airflow), f"{airflow.url}/api/v2/dags/holdgate_crédito_manage/dagRuns"

    def ask(user, **conf):
        return requests.post(path, json={"logical_date": None, "conf": conf}, headers=airflow.log_in(user), timeout=60)

    assert ask("guest", reason="curious").status_code == 403 and ask("reviewer").status_code == 400
    run_id = ask("reviewer", action="accept a run", run=held, reason="looks right").json()["dag_run_id"]
    assert airflow.finish(f"dags/holdgate_crédito_manage/dagRuns/{quote(run_id)}") == "success"
    accepted = airflow.history("crédito")["champion"]

    page.goto(f"{airflow.url}/dags/holdgate_crédito_manage")
    log_in(airflow, page, "reviewer")
    page.get_by_role("button", name="Trigger").first.click(timeout=120_000)
    page.locator("[name=element_reason]").fill("complaints", timeout=60_000)
    with page.expect_response(lambda reply: reply.request.method == "POST" and "dagRuns" in reply.url) as reply:
        page.get_by_role("dialog").get_by_role("button", name="Trigger").click()
    run = f"dags/holdgate_crédito_manage/dagRuns/{quote(reply.value.json()['dag_run_id'])}"
    assert airflow.finish(run) == clear(airflow, run, "change_champion") == "success"

    past = airflow.history("crédito")
    assert [(event["kind"], event["actor"], event["reason"]) for event in past["events"][-2:]] == [
        ("promotion", "reviewer", "looks right"),
        ("rollback", "reviewer", "complaints"),
    ]
    assert (past["runs"][-1]["state"], past["runs"][-1]["actor"]) == ("withdrawn", "reviewer")
    wait_for(lambda: deployed(airflow) == [*before, accepted, 1])
    assert sum("complaints" in message["message"] for message in chat.messages) == 1


def asking(airflow):
    run = airflow.trigger("holdgate_signed")
    wait_for(lambda: airflow.tasks(run).get("approve", {}).get("state") in ("awaiting_input", "deferred"), 600)
    return run


def answer(airflow, run, choice):
    """The task wakes now and then, and takes no answer while it is awake."""
    url = f"{airflow.url}/api/v2/{run}/taskInstances/approve/-1/hitlDetails"
    wait_for(lambda: requests.patch(url, json={"chosen_options": [choice]}, headers=airflow.admin, timeout=60).ok)
    return airflow.finish(run)


def states(airflow):
    return [(run["state"], run["actor"]) for run in airflow.history("signed")["runs"]]


def test_an_unanswered_approval_gives_way_and_a_refusal_is_recorded(airflow, runs, chat):
    unanswered, newer = asking(airflow), asking(airflow)
    assert states(airflow) == [("superseded", None), ("awaiting approval", None)]
    assert airflow.finish(unanswered) == "success" and airflow.tasks(unanswered)["promote"]["state"] == "skipped"
    assert answer(airflow, newer, "Reject") == "failed"
    assert states(airflow) == [("superseded", None), ("refused", "admin")] and not heard(chat, "broke")


def test_a_typo_is_loud_and_spares_a_run_that_awaits_approval(airflow, runs, chat):
    run, project = asking(airflow), airflow.project("signed")
    project.write(**SIGNED, schedule="weekly")
    [error] = wait_for(lambda: airflow.api("GET", "importErrors")["import_errors"])
    [message] = wait_for(lambda: heard(chat, "signed.yml is broken"))
    assert all(
        "schedule: 'weekly'" in text and "'@weekly'" in text for text in (error["stack_trace"], message["message"])
    )
    wait_for(lambda: "CONFIG ERROR" in dags(airflow)["holdgate_signed"]["description"])
    assert {"holdgate_signed_monitor", "holdgate_signed_manage", "holdgate_bad", RELAY} <= dags(airflow).keys()

    assert answer(airflow, run, "Approve") == "success" and states(airflow)[-1] == ("promoted", "admin")
    assert airflow.finish(airflow.trigger("holdgate_signed")) == "failed" and states(airflow)[-1] == ("broke", None)
    project.write(**SIGNED)
    wait_for(lambda: not airflow.api("GET", "importErrors")["import_errors"])
    assert len(heard(chat, "is broken")) == 1 and SECRET not in airflow.all_logs()


def test_a_copy_with_the_same_name_promotes_nothing(airflow, runs, chat):
    copy = airflow.project("bad-test")
    copy.write(name="bad", alerts=ALERTS)
    wait_for(lambda: "CONFIG ERROR" in dags(airflow)["holdgate_bad"]["description"])
    assert airflow.finish(airflow.trigger("holdgate_bad")) == "failed" and airflow.history("bad")["champion"] is None
    assert "(bad.yml)" in wait_for(lambda: heard(chat, "bad-test.yml is broken"))[0]["message"]
    copy.config.unlink()
    wait_for(lambda: "CONFIG ERROR" not in dags(airflow)["holdgate_bad"]["description"])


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


def log_in(airflow, page, user="admin"):
    page.fill("input[name=username]", user)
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
