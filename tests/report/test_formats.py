import html
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import holdgate
from holdgate.report import wording
from holdgate.report.html import render_html
from holdgate.store.records.result import Result
from tests.helpers import DUMMY, EXAMPLES, HOSTILE, customers, scored


def visible(page):
    return " ".join(html.unescape(re.sub(r"<!--.*?-->|<[^>]*>", "", page)).split())


def test_formulas_are_filled_in_from_the_counts(cli, tmp_path):
    columns = ["--label", "label", "--prediction", "prediction", "--positive", "mistura"]
    cli("evaluate", EXAMPLES / "worked_example.csv", *columns, "--report", tmp_path / "r.html")
    text = visible((tmp_path / "r.html").read_text("utf-8"))
    assert "precision = 16 / (16 + 5) 0.762" in text and "accuracy = 70 / 75" in text


def test_a_rejected_report_leads_with_the_failure_and_shows_no_feature_value(project, cli):
    project.run(customers().assign(usage=lambda frame: frame.usage + 987654))
    cli("run", project.write(model=DUMMY, waive=["leak"]), "--report", path := project.folder / "r.html")
    page = path.read_text("utf-8")
    text = visible(page.split("<main>")[1])
    assert text.index("Rejected") < text.index("✗ fail") < text.index("✓ pass") < text.index("Confusion matrix")
    for part in ("Champion", "fixed", "Calibration", "History", "Data hash", "version 1: 0", "Waiversleak"):
        assert part in text
    assert "98765" not in page and "C17" not in text and not re.search(r"(src|href)=.?(http|//)|url\(http", page)


def test_users_text_appears_as_typed_in_every_format(cli, tmp_path):
    classes = [HOSTILE, "$x_1$ _b_", "_c\x1b[31m"]
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.dirichlet([1, 1, 1], 300), columns=list("abc"))
    frame["y"], frame[HOSTILE] = rng.choice(classes, 300), rng.choice([HOSTILE, "plain"], 300)
    frame.to_csv(tmp_path / "p.csv", index=False)
    (tmp_path / "c.yml").write_text(
        f"rules: [{{metric: recall, class: each, min: 0.9}}, {{metric: accuracy, min: 0.9, by: '{HOSTILE}'}}]"
    )
    scores = [f"--score={name}={column}" for name, column in zip(classes, "abc", strict=True)]
    outputs = [f"--{option}={tmp_path / option}" for option in ("report", "markdown", "junit")]
    ran = cli("check", tmp_path / "p.csv", "--config", tmp_path / "c.yml", "--label", "y", *scores, *outputs)
    page, markdown, junit = ((tmp_path / name).read_text("utf-8") for name in ("report", "markdown", "junit"))

    assert ran.code == 1 and f"by {HOSTILE}" in " ".join(ran.out.split())
    assert HOSTILE in visible(page) and "<script>alert" not in page
    assert {"$x_1$ _b_", r"_c\x1b[31m"} <= set(re.findall(r"<text[^>]*>([^<]*)</text>", page))
    rendered = MarkdownIt("commonmark").enable("table").render(markdown)
    assert f"by {HOSTILE}" in visible(rendered) and "$x_1$ _b_" in visible(rendered) and "<script" not in rendered
    assert f"accuracy >= 0.9 by {HOSTILE}" in [
        case.get("name") for case in ElementTree.fromstring(junit.encode()).iter("testcase")
    ]
    assert "\x1b" not in ran.out + page + markdown + junit


def test_junit_has_a_case_per_rule_and_never_shows_doubt_as_a_pass(project, cli):
    rules = [
        {"metric": "accuracy", "min": limit} | extra
        for limit, extra in [(0.5, {}), (1, {}), (0.5, {"min_rows": 999}), (1, {"severity": "warn"})]
    ]
    cli("run", project.write(rules=rules), "--junit", path := project.folder / "j.xml")
    suite = ElementTree.parse(path).find("testsuite")
    assert [case[0].tag for case in suite][:4] == ["system-out", "failure", "error", "system-out"]
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("9", "1", "1")


def test_a_binary_report_stays_small_with_many_rows_and_slices():
    y, s = scored(200_000)
    slices = {name: np.arange(len(y)) % 300 for name in "ab"}
    rules = [
        {"metric": metric, "min": 0.9, "by": by} for metric in ("recall", "precision", "f1", "roc_auc") for by in slices
    ]
    result = holdgate.check(y, s, champion_scores=s**2, slices=slices, rules=rules, curves=True)
    assert len(render_html(result.result).encode()) < 400_000


def test_a_hundred_classes():
    rng = np.random.default_rng(0)
    y = rng.integers(100, size=3000)
    result = holdgate.evaluate(y, rng.random((3000, 100)) + np.eye(100)[y] / 2, curves=True)
    page = render_html(Result(**result.to_dict()))
    assert "Commonest mistakes" in page and len(page) < 400_000


@pytest.mark.parametrize(
    ("labels", "scores"),
    [([0] * 5, [0.1] * 5), ([1], [0.9]), ([0, 1, 1], [-5, 800, 20]), (["a", "b", "c"], np.eye(3))],
)
def test_degenerate_tables_still_render(labels, scores):
    result = holdgate.check(labels, scores, rules=[{"metric": "mcc", "min": 0.5}], curves=True)
    assert "Inconclusive" in render_html(result.result)


def test_a_metric_that_a_rule_asks_of_only_one_class(project, cli):
    rules = [{"metric": "recall", "class": "each", "min": 0.1}, {"metric": "precision", "class": "no", "min": 0.1}]
    for cutoff in (0.1, 0.9):  # either class may be the worse
        ran = cli(
            "run", project.write(cutoff=cutoff, rules=rules, waive=["regression"]), "--report", project.folder / "r"
        )
        assert ran.code == 0 and "class, worst first" in ran.out
        assert "Classes, worst first Class Rows recall precision" in visible(
            (project.folder / "r").read_text().replace("<", " <")
        )


@pytest.mark.parametrize(("model", "code", "verdict"), [({}, 0, "APPROVED"), (DUMMY, 1, "REJECTED")])
def test_a_fault_in_rendering_never_costs_the_verdict(
    project, cli, monkeypatch, rendering_faults, model, code, verdict
):
    monkeypatch.setattr(wording, "subject", lambda result: 1 / 0)
    files = [project.folder / "r.html", project.folder / "r.md"]
    ran = cli("run", project.write(model=model), "--report", files[0], "--markdown", files[1])
    assert ran.code == code and project.champion == (None if code else 1)
    for shown in (" ".join(ran.out.split()), *(file.read_text() for file in files)):
        assert verdict in shown and "ZeroDivisionError" in shown
    rendering_faults.clear()
