import email
import email.policy
import json
import logging
from types import SimpleNamespace

import apprise
import pandas as pd
import pytest
from aiosmtpd.controller import Controller

from holdgate import InputError
from holdgate.notify import delivery
from holdgate.notify.alerts import apprise_targets, fitted
from holdgate.notify.announce import conclude
from holdgate.notify.masking import cause_of
from holdgate.notify.messages import alert_for
from holdgate.store.records.result import Result
from holdgate.store.run import Run
from tests.helpers import DUMMY, customers, free_port

ANY = {"metric": "accuracy", "min": 0.6}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(delivery, "time", SimpleNamespace(sleep=lambda seconds: None))


@pytest.fixture
def inbox(webhook, monkeypatch, caplog, home):
    """Takes the messages that have reached both a local SMTP server and a local webhook."""
    mails = []

    async def keep(server, session, envelope):
        mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    smtp = Controller(SimpleNamespace(handle_DATA=keep), hostname="127.0.0.1", port=free_port())
    smtp.start()
    mail_url = f"mailto://127.0.0.1:{smtp.port}?from=gate@example.com&to=team@example.com"
    monkeypatch.setenv("HOLDGATE_ALERT_URL", f"{webhook.url} {mail_url}")
    caplog.set_level(logging.INFO)

    def take():
        assert [mail["Subject"] for mail in mails] == [message["title"] for message in webhook.messages]
        assert not any(mail["Bcc"] for mail in mails)
        taken, mails[:], webhook.messages[:] = list(webhook.messages), [], []
        return taken

    yield take
    smtp.stop()
    assert "s3cret" not in "".join(record.getMessage() for record in caplog.get_records("call"))
    assert not any(b"s3cret" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_each_outcome_has_its_own_message(project, cli, inbox):
    project.run()
    assert inbox() == []

    rejected = project.run(model=DUMMY)
    [message] = inbox()
    assert message["title"] == "holdgate: churn was rejected" and rejected["report"] in message["message"]
    accuracy = rejected["metrics"]["accuracy"]
    assert f"accuracy: {accuracy['value']:.3f} (champion {accuracy['champion']:.3f})" in message["message"]

    project.run(rules=[ANY | {"min_rows": 5000}])
    assert "is inconclusive" in inbox()[0]["title"]
    project.run(rules=[ANY, {"metric": "recall", "min": 1, "severity": "warn"}])
    assert inbox()[0]["title"] == "holdgate: churn version 2 was promoted with warnings"
    project.run(alerts={"promotions": True})
    assert inbox()[0]["title"] == "holdgate: churn version 3 was promoted"

    assert cli("run", project.write(data={"path": "gone.csv"})).code == 2
    [message] = inbox()
    assert "broke" in message["title"] and "gone.csv" in message["message"]


def test_an_override_and_a_rollback_always_alert(project, cli, inbox):
    project.run()
    rejected = project.run(model=DUMMY)
    inbox()
    cli("promote", "churn", rejected["run"], "--reason", "a trial")
    assert "in place of version 2" in cli("rollback", "churn", "--reason", "it failed").out
    promoted, rolled_back = inbox()
    assert promoted["title"] == "holdgate: churn was promoted by hand to version 2"
    assert (
        rolled_back["title"] == "holdgate: churn was rolled back to version 1" and "it failed" in rolled_back["message"]
    )


def test_a_failed_delivery_is_visible_changes_nothing_and_only_it_is_retried(project, cli, webhook, monkeypatch):
    monkeypatch.setenv("HOLDGATE_ALERT_URL", f"{webhook.url} json://127.0.0.1:{free_port()}/s3cret")
    ran = cli("run", project.write(model=DUMMY), "--json")
    assert ran.code == 1 and ran.json["delivery_failures"] == [
        "the alert to URL 2 (json) was not delivered (ConnectionError)"
    ]
    assert "not delivered" in cli("history", "churn").out and "s3cret" not in ran.out + ran.err

    monkeypatch.setenv("HOLDGATE_ALERT_URL", f"{webhook.url} {webhook.url}/other")
    config = Run("churn", ran.json["run"]).config
    for _ in range(2):
        conclude(config, Result(**ran.json), apprise_targets(config.alerts))
    assert len(webhook.messages) == 2


def test_a_rejection_is_retried_at_once_and_again_by_the_next_run(project, cli, webhook, monkeypatch):
    monkeypatch.setenv("HOLDGATE_ALERT_URL", webhook.url)
    webhook.refusals = 2
    assert "delivery_failures" not in project.run(model=DUMMY) and len(webhook.messages) == 1
    webhook.refusals = 3
    missed = project.run(model=DUMMY)
    assert missed["delivery_failures"] and len(webhook.messages) == 1
    project.run()
    assert [missed["run"] in message["message"] for message in webhook.messages] == [False, True]
    assert cli("history", "churn", "--json").json["failed_alerts"] == []


def test_a_regression_that_was_never_heard_is_not_sent_after_the_recovery(webhook):
    targets, webhook.refusals = apprise_targets(None, webhook.url), 3
    for verdict in ("rejected", "approved"):
        result = Result(name="churn", kind="monitor", verdict=verdict, rows=0, champion_version=1)
        delivery.announce(alert_for(result, promotions=False), targets)
    delivery.redeliver("churn", targets)
    assert webhook.messages == []


@pytest.mark.parametrize(
    ("url", "limit"),
    [
        (f"discord://{'1' * 18}/{'a' * 64}", 2000),
        ("workflows://127.0.0.1/workflow/signature", 1000),
        ("pagerduty://key@key", 1024),
        (f"twilio://AC{'a' * 32}:{'b' * 32}@15555550100/15555550101", 160),
    ],
)
def test_a_long_alert_fits_the_service_and_keeps_its_link(url, limit):
    result = Result(name="churn", verdict="rejected", rows=0, reason="é" * 3000, warnings=["w" * 300] * 10)
    link = "https://airflow.example.com/dags/holdgate_churn/runs/manual/plugin/holdgate-report"
    alert = fitted(alert_for(result, promotions=False, link=link), apprise.Apprise.instantiate(url))  # nothing is sent
    assert len(f"{alert.title}\r\n{alert.body}".encode()) <= limit
    assert "was rejected" in alert.title and alert.body.endswith(link) and (limit < 200 or "Why: ééé" in alert.body)


def test_a_persons_words_cannot_mention_anyone_or_add_headers(project, cli, inbox):
    rejected = project.run(model=DUMMY)
    cli("promote", "churn", rejected["run"], "--reason", "<!channel> @here [x](y)\r\nBcc: someone@example.com")
    body = inbox()[1]["message"]
    assert "channel" in body and not any(text in body for text in ("<!channel", "@here", "](", "\nBcc"))


def test_no_alert_holds_a_value_from_the_data(project, cli, inbox):
    frame = customers().replace({"north": "Private's place; 1", "no": "private-no"})
    frame["email"] = [f"private{number}@example.com" for number in frame.index]
    assert "private0@example.com" in cli("run", project.write(frame, {"label": "email", "positive": None})).err
    expectation = {
        "type": "expect_column_values_to_be_in_set",
        "kwargs": {"column": "region", "value_set": ["east", "south"]},
        "severity": "warning",
    }
    (project.folder / "suite.json").write_text(json.dumps({"name": "own", "expectations": [expectation]}))
    rules = [{"metric": "recall", "class": "each", "min": 1}, ANY | {"min": 1, "by": "region"}]
    result = project.run(frame, rules=rules, suites={"data": ["suite.json"]})
    assert "Private's" in result["reason"] and "private-no" in result["reason"] and "Private's" in result["warnings"][0]
    broke, rejected = (message["message"] for message in inbox())
    assert "column 'email'" in broke and "where region is …" in rejected and "on 'region'" in rejected
    assert "private" not in (broke + rejected).lower()


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (KeyError("private"), "KeyError"),
        (InputError("the fit failed (ValueError: bad row private)"), "the fit failed (ValueError: …"),
        (InputError('the query failed: invalid input: "private"'), "the query failed: invalid input: …"),
        (InputError("a.json: expect_column_max: found 31337"), "a.json: expect_column_max: found …"),
        (OSError(28, "No space left"), "OSError: [Errno 28] No space left"),
    ],
)
def test_other_libraries_words_are_kept_out_too(error, said):
    assert cause_of(error) == said


def test_monitoring_alerts_once_on_a_regression_and_once_on_recovery(project, cli, inbox):
    config = project.write(customers(1500), monitor={"data": {"path": "live.csv"}})

    def monitor(new):
        pd.concat([customers(1500), new]).to_csv(project.folder / "live.csv", index=False)
        ran = cli("monitor", config, "--json")
        return ran.code, ran.json["rows"], [message["title"] for message in inbox()]

    good, unlabelled = customers(600, first=2000), customers(900, first=4000).assign(churned=None)
    bad = good.assign(usage=good.usage.to_numpy()[::-1])
    assert monitor(good) == (3, 0, [])
    assert cli("run", config).code == 0
    assert monitor(unlabelled) == (3, 0, [])
    assert monitor(pd.concat([good, unlabelled])) == (0, 600, [])
    assert monitor(bad) == (1, 600, ["holdgate: churn version 1 has regressed in production"])
    assert monitor(bad) == (1, 600, [])
    assert monitor(bad[:8]) == (3, 8, [])
    assert monitor(good) == (0, 600, ["holdgate: churn has recovered: its champion, version 1, meets its rules"])
    assert monitor(good) == (0, 600, [])
