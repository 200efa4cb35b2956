import json
import shutil
import sqlite3

from holdgate.steps.promote import promote
from holdgate.steps.validate import validate
from holdgate.store.outbox import Outbox
from holdgate.store.records.result import RunState
from holdgate.store.registry import Registry
from tests.helpers import DUMMY, ROOT, customers


def states(name="churn"):
    return [(str(run.state), run.actor) for run in Registry().runs(name=name)]


def test_each_run_has_one_state_and_says_who_set_it(project, cli, monkeypatch):
    monkeypatch.setenv("LOGNAME", "on-call")
    project.run()
    project.run()
    project.run(rules=[{"metric": "accuracy", "min": 0.6, "min_rows": 5000}])
    rejected = project.run(model=DUMMY)["run"]
    cli("run", project.write(data={"label": "gone"}))
    cli("run", project.write(model={"estimator": "sklearn.svm.SVC", "params": {"C": -1}}))
    first = [("promoted", "holdgate"), ("unchanged", None), ("inconclusive", None)]
    assert states() == [*first, ("rejected", None), ("broke", None), ("broke", None)]

    cli("promote", "churn", rejected, "--reason", "a trial")
    assert states()[3] == ("overridden", "on-call") and "overridden by on-call" in cli("history", "churn").out
    monkeypatch.setenv("LOGNAME", "lead")
    cli("rollback", "churn", "--reason", "it failed")
    withdrawn = cli("history", "churn", "--json").json["runs"][3]
    assert (withdrawn["state"], withdrawn["actor"], withdrawn["note"]) == ("withdrawn", "lead", "it failed")
    cli("rollback", "churn", "--to", 2)
    assert states()[:4] == [*first, ("overridden", "on-call")]
    assert [event.version for event in Outbox().events(["churn"])] == [1, 2, 1, 2]


def test_a_newer_run_supersedes_one_that_waits_and_only_an_override_revives_it(project, cli):
    older = project.through("validate", approval=True)
    assert states() == [("awaiting approval", None)]
    newer = project.through("validate", customers(700), approval=True)
    Registry().change_state(newer.id, RunState.REFUSED, "reviewer")
    for run in (older, newer):
        validate(run)  # as when its task is cleared
    assert states() == [("superseded", None), ("refused", "reviewer")]
    assert promote(older, "latecomer").promotion == "superseded" and project.champion is None
    assert cli("promote", "churn", older.id, "--reason", "the newer data is wrong").code == 0
    assert Registry().events("churn")[0].kind == "override"


def test_a_change_is_sent_by_one_task_at_a_time_and_never_overtaken(project, cli):
    project.run()
    project.run(customers(700))
    outbox = Outbox()
    first, second = outbox.events(["churn"])
    assert outbox.hold(first, "relay") and outbox.hold(first, "relay")
    assert not outbox.hold(first, "promote") and not outbox.hold(second, "promote")
    outbox.confirm(first)
    assert not outbox.hold(first, "promote") and outbox.hold(second, "promote")


def test_the_runs_of_a_released_store_get_their_states(tmp_path, home):
    shutil.unpack_archive(ROOT / "tests/released/format_1.tar.xz", tmp_path, filter="data")
    with sqlite3.connect(home / "registry.db") as connection:
        for day, verdict in enumerate([None, "approved", "approved"], 1):
            row = f"run {day}", f"2100-01-0{day}", verdict, json.dumps({})
            connection.execute(
                "insert into holdgate_runs (run, name, at, kind, verdict, figures) "
                "values (?, 'keyless', ?, 'training', ?, ?)",
                row,
            )
    assert [state for state, _ in states()] == ["promoted", "promoted", "withdrawn", "rejected", "approved"]
    assert states()[2] == ("withdrawn", "on-call")
    assert [state for state, _ in states("keyless")] == ["promoted", "broke", "superseded", "awaiting approval"]
    assert Outbox().events(["churn"]) == []  # an upgrade deploys nothing
