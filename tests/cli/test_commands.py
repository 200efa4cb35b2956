import io
import json
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

import holdgate
from tests.helpers import EXAMPLES, ROOT, customers, scored, strict_json

CASES = json.loads((ROOT / "tests" / "cases" / "cases.json").read_text())
REFUSALS = {"nan_score": "column 'score' has 2 missing", "empty_table": "the table has no rows"}
WORKED = [EXAMPLES / "worked_example.csv", "--label", "label", "--prediction", "prediction", "--positive", "mistura"]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_tables_that_other_tools_got_wrong(cli, tmp_path, case):
    path = ROOT / "tests" / "cases" / case["file"]
    if not path.exists():  # too large to keep
        cells = {"tp": "1,1\n", "fn": "1,0\n", "fp": "0,1\n", "tn": "0,0\n"}
        path = tmp_path / case["file"]
        path.write_text("label,prediction\n" + "".join(row * case["expect"][name] for name, row in cells.items()))
    options = case["columns"] | {key: case[key] for key in ("positive", "cutoff") if key in case}
    ran = cli("evaluate", path, *(f"--{key}={value}" for key, value in options.items()), "--json")
    if "expect_error" in case:
        assert ran.code == 2 and REFUSALS[case["name"]] in ran.err and str(path) in ran.json["error"]
    else:
        assert {name: ran.json["metrics"][name]["value"] for name in case["expect"]} == pytest.approx(
            case["expect"], abs=1e-12
        )


def test_the_worked_example(cli):
    result = cli("evaluate", *WORKED, "--json").json
    assert (result["rows"], result["classes"], result["confusion_matrix"]) == (
        75,
        ["mistura", "outro"],
        [[16, 0], [5, 54]],
    )
    assert [result["metrics"][name]["value"] for name in ("accuracy", "precision", "recall", "f1")] == [
        70 / 75,
        16 / 21,
        1,
        32 / 37,
    ]


@pytest.mark.parametrize(
    ("limits", "code"),
    [
        (["--min", "recall=0.9", "--max", "fpr=0.1"], 0),
        (["--min", "recall=0.9", "--min", "precision=0.9"], 1),
        ([], 2),
        (["--min", "recal=0.9"], 2),
        (["--min", "recall"], 2),
        (["--min", "recall=nan"], 2),
        (["--min", "roc_auc=0.5"], 2),
    ],
)
def test_exit_codes_of_check(cli, limits, code):
    ran = cli("check", *WORKED, *limits, "--json")
    assert ran.code == code and ("verdict" in ran.json) == (code < 2)


def test_check_takes_columns_and_the_full_rule_set_from_a_config(cli, tmp_path):
    y, s = scored()
    pd.DataFrame({"y": y, "new": s, "old": s**0.3, "region": y * 0}).to_csv(tmp_path / "p.csv", index=False)
    (config := tmp_path / "gate.yml").write_text(
        "data: {path: p.csv, label: y}\npredictions: {score: new, champion_score: old}\n"
        "rules: [{metric: recall, min: 0.5, by: region}, {metric: fpr, min_better: 0.01, against: best}]"
    )
    result = cli("check", "--config", config, "--waive", "regression", "--json").json
    assert [rule["outcome"] for rule in result["rules"]] == ["pass", "pass"] and result["verdict"] == "approved"
    pd.read_csv(tmp_path / "p.csv")[:12].to_csv(tmp_path / "few.csv", index=False)
    assert cli("check", tmp_path / "few.csv", "--config", config).code in (1, 3)
    assert cli("check", tmp_path / "p.csv", "--config", config, "--report", tmp_path / "p.csv").code == 2


def holdgate_process(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)


def test_json_is_alone_on_stdout_whatever_the_estimator_prints(project):
    config = project.write(model={"estimator": "sklearn.svm.SVC", "params": {"verbose": True}})
    ran = holdgate_process("-m", "holdgate", "run", config, "--json")
    result = strict_json(ran.stdout)
    assert ran.returncode == 0 and "LibSVM" in ran.stderr
    assert (result["version"], result["split"]["train"], result["split"]["holdout"]) == (1, 480, 120)


def test_user_code_that_exits_with_zero_is_not_an_approval(project, cli):
    (project.folder / "quitter.py").write_text("import sys\ndef build():\n    sys.exit(0)\n")
    assert cli("run", project.write(model={"build": "quitter:build"})).code == 4


def test_evaluate_imports_no_gx_and_help_no_pandas():
    def imported(*arguments):
        return holdgate_process("-X", "importtime", "-m", "holdgate", *arguments).stderr

    modules = imported("evaluate", *WORKED)
    assert "pandas" in modules and not any(name in modules for name in ("great_expectations", "sklearn", "airflow"))
    assert "pandas" not in imported("--help")


def test_predict_reads_input_as_training_did(project, cli):
    project.run(customers().assign(usage=lambda frame: frame.usage + 1000))
    new = customers(30, seed=3).assign(usage=lambda frame: frame.usage.round(2) + 1000).drop(columns="churned")
    new.loc[0, ["region", "customer"]] = "never seen", "=1+1"
    expected = holdgate.load_champion("churn").predict(new).tolist()
    untidy = new.iloc[:, ::-1].rename(columns=str.upper).assign(REGION=new.region.str.upper())
    (path := project.folder / "new.csv").write_text("Export\n\n" + untidy.to_csv(sep=";", decimal=",", index=False))
    output = pd.read_csv(io.StringIO(cli("predict", "churn", path).out))
    assert output.prediction.tolist() == cli("predict", "churn", path, "--json").json["predictions"] == expected
    assert output.customer[:2].tolist() == ["'=1+1", "C1"] and output.score_yes.between(0, 1).all()

    new.drop(columns="calls").to_csv(path, index=False)
    assert "there is no column 'calls'" in cli("predict", "churn", path).err
    assert "Did you mean 'churn'" in cli("predict", "chrun", path).err


def test_init_writes_a_working_project_and_overwrites_nothing(cli, tmp_path):
    folder = tmp_path / "new"
    assert cli("init", folder).code == 0
    assert (folder / "dags/model_gates.py").exists() and (folder / "vendor/holdgate/steps/split.py").exists()
    assert cli("run", folder / "include/models/food.yml").code == 0
    secrets = (folder / ".env").read_text()
    (folder / "dags/model_gates.py").write_text("# mine")
    cli("init", folder)
    cli("init", tmp_path / "other")
    assert (folder / "dags/model_gates.py").read_text() == "# mine" and (folder / ".env").stat().st_mode & 0o077 == 0
    assert (folder / ".env").read_text() == secrets != (tmp_path / "other/.env").read_text()


def test_init_writes_a_starter_config_from_the_real_columns(cli, tmp_path):
    customers().rename(columns={"usage": "usage: #1\nrules: []"}).to_excel(
        table := tmp_path / "My Export.xlsx", index=False
    )
    config = cli("init", tmp_path / "new", "--data", table, "--label", "Churned", "--json").json["config"]
    text = (tmp_path / config).read_text()
    assert 'key: "customer"' in text and 'positive: "yes"  # a guess' in text and "region (category)" in text
    assert cli("run", config, "--json").json["version"] == 1


def test_the_demo_promotes_then_rejects_and_leaves_other_airflow_homes_alone(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "mine"))
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", f"sqlite:///{tmp_path}/mine.db")
    runs = cli("demo", "--json").json["runs"]
    assert [(run["state"], run["champion"], run["tasks"]["promote"]) for run in runs] == [
        ("success", 1, "success"),
        ("failed", 1, "upstream_failed"),
        ("failed", 1, "upstream_failed"),
    ]
    assert runs[2]["result"]["diagnosis"]["causes"][0]["column"] == "worst_area"
    again = cli("demo")
    assert again.code == 0 and "REJECTED" in again.out and not list(tmp_path.glob("mine*"))


def test_a_row_with_only_an_unused_column_filled_in_is_not_taken_for_blank(cli, tmp_path):
    (path := tmp_path / "p.csv").write_text("id,y,s\n" + "1,1,0.9\n2,0,0.1\n" * 20 + "3,,\n" * 40 + ",,\n")
    ran = cli("evaluate", path, "--label", "y", "--score", "s")
    assert ran.code == 2 and "40" in ran.err


def test_the_label_cannot_stand_in_for_a_class_score(cli, tmp_path):
    (path := tmp_path / "p.csv").write_text("y\n" + "1\n0\n" * 20)
    assert "both as the label and as a model's output" in cli("evaluate", path, "--label", "y", "--score", "1=y").err


def test_a_signed_url_is_read_and_its_signature_kept_out_of_reports(cli, tmp_path):
    pd.DataFrame(dict(zip("ys", scored(), strict=True))).to_csv(tmp_path / "p.csv", index=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, files = f"http://127.0.0.1:{server.server_port}/p.csv?sig=s3cret", [tmp_path / "r.html", tmp_path / "r.md"]
        ran = cli("evaluate", url, "--label=y", "--score=s", "--report", files[0], "--markdown", files[1], "--json")
        server.shutdown()
    assert ran.json["rows"] == 400 and "s3cret" not in ran.out + "".join(file.read_text() for file in files)


def test_predict_gives_keys_back_as_typed(project, cli):
    keys = [*map(str, range(599)), "0999"]
    project.run(customers().assign(customer=keys))
    assert cli("predict", "churn", project.table, "--json").json["columns"]["customer"] == keys


def test_predict_uses_the_encoding_and_decimal_mark_of_training(project, cli):
    frame = customers()[["customer", "churned"]].assign(
        income=[f"{50_000 + round(5000 * usage):,}".replace(",", ".") for usage in customers().usage],
        city=customers().calls.gt(0).map({True: "Łódź", False: "Poznań"}),
    )
    frame.to_csv(project.table, index=False, sep="\t", encoding="cp1250")
    result = project.run(data={"encoding": "cp1250", "decimal": ","})
    held = frame.customer.isin(project.side(result, "holdout").customer)
    served = pd.Series(cli("predict", "churn", project.table, "--json").json["predictions"])
    assert (served == frame.churned)[held].mean() == result["metrics"]["accuracy"]["value"]
    assert holdgate.load_champion("churn").predict(frame[:0]).tolist() == []
    project.table.write_bytes(project.table.read_bytes() + b"Total\t\t5\t\n")
    assert "marked 'Total'" in cli("predict", "churn", project.table).err


def test_a_report_where_only_the_champion_has_scores(cli, tmp_path):
    labels, scores = scored()
    pd.DataFrame({"y": labels, "p": scores > 0.5, "s": scores}).to_csv(path := tmp_path / "p.csv", index=False)
    ran = cli("evaluate", path, "--label=y", "--prediction=p", "--champion-score=s", "--report", tmp_path / "r.html")
    assert ran.code == 0 and "Champion" in (tmp_path / "r.html").read_text()


def test_scores_out_of_100_get_a_note_about_the_cutoff():
    assert "same side of the cutoff, 0.5" in holdgate.evaluate([0, 1], [20, 90]).notes[0]


def with_scores():
    return customers().assign(p=lambda frame: 1 / (1 + np.exp(1 - 1.6 * (frame.usage + frame.calls))))


def test_run_only_gates_a_config_of_predictions(project, cli, home):
    config = project.write(with_scores(), predictions={"score": "p"})
    result = cli("run", config, "--json").json
    assert (result["verdict"], result["kind"], result["rows"]) == ("approved", "predictions", 600)
    assert project.champion is None and not list(home.rglob("*.skops"))
    assert "no model to promote" in cli("run", config).out and "no model of its own" in cli("monitor", config).err


@pytest.mark.parametrize(
    "keys", [{"approval": True}, {"model": {"params": {"max_iter": 5}}}, {"split": {"holdout": 0.5}}, {"mlflow": True}]
)
def test_a_key_for_training_is_refused_beside_predictions(project, cli, keys):
    config = project.write(with_scores(), predictions={"score": "p"}, **keys)
    for ran in (cli("run", config), cli("check", "--config", config)):
        assert ran.code == 2 and f"would ignore {next(iter(keys))}" in ran.err
    assert cli("check", "--config", project.write(**keys), "--score", "p").code == 0  # its rules may be borrowed
