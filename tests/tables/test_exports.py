"""What other tools export is read, or refused with its real cause."""

import csv

import numpy as np
import pandas as pd
import pytest

from tests.helpers import scored

LABELS, SCORES = scored(60)
FRAME = pd.DataFrame({"y": LABELS, "s": SCORES})


@pytest.fixture
def evaluate(cli):
    return lambda path, *more: cli("evaluate", path, "--label=y", "--score=s", "--json", *more)


def dense(score):
    return {"type": 1, "size": None, "indices": None, "values": [1 - score, score]}


def sparse(score):
    return {"type": 0, "size": 2, "indices": [1], "values": [score]}


def r_table(path, separator, quoting):
    lines = FRAME.rename(lambda number: str(number + 1)).to_csv(sep=separator, quoting=quoting)
    path.write_text(lines.partition(separator)[2])


READ = {
    "spark.parquet": lambda path: FRAME.assign(s=FRAME.s.map(dense)).to_parquet(path),
    "sparse.parquet": lambda path: FRAME.assign(s=FRAME.s.map(sparse)).to_parquet(path),
    "lists.parquet": lambda path: FRAME.assign(s=[[1 - s, s] for s in SCORES]).to_parquet(path),
    "lists of one.parquet": lambda path: FRAME.assign(s=[[s] for s in SCORES]).to_parquet(path),
    "lists.csv": lambda path: FRAME.assign(s=[[1 - s, s] for s in SCORES.tolist()]).to_csv(path, index=False),
    "arrays.csv": lambda path: FRAME.assign(s=[np.array([1 - s, s]) for s in SCORES]).to_csv(path, index=False),
    "array.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "r.txt": lambda path: r_table(path, " ", csv.QUOTE_NONNUMERIC),
    "r.csv": lambda path: r_table(path, ",", csv.QUOTE_NONNUMERIC),
    "r.tsv": lambda path: r_table(path, "\t", csv.QUOTE_MINIMAL),
}


@pytest.mark.parametrize("name", READ)
def test_what_is_read(tmp_path, evaluate, name):
    FRAME.to_parquet(tmp_path / "clean.parquet")
    READ[name](tmp_path / name)
    ours, clean = (evaluate(tmp_path / each).json["metrics"] for each in (name, "clean.parquet"))
    assert [ours[metric]["value"] for metric in ("roc_auc", "brier")] == pytest.approx(
        [clean[metric]["value"] for metric in ("roc_auc", "brier")]
    )


@pytest.mark.parametrize("how", ["--stream", "--no-stream"])
def test_a_class_number_is_a_place_in_the_list(tmp_path, evaluate, how):
    labels = np.arange(120) % 12
    pd.DataFrame({"y": labels.astype(str), "s": np.eye(12)[labels].tolist()}).to_parquet(path := tmp_path / "t.parquet")
    assert evaluate(path, how).json["metrics"]["accuracy"]["value"] == 1


def with_cover(path, cover):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(cover).to_excel(book, sheet_name="About", index=False, header=False)
        FRAME.to_excel(book, sheet_name="Data", index=False)


REFUSED = {
    "headless.csv": (lambda path: FRAME.to_csv(path, index=False, header=False), "seems to be no header"),
    "headless words.csv": (lambda path: path.write_text("a,a,b\nb,a,a\na,b,b\n"), "seems to be no header"),
    "headless.xlsx": (lambda path: FRAME.to_excel(path, index=False, header=False), "seems to be no header"),
    "t.arff": (lambda path: path.write_text("@relation t\n@attribute y {0,1}\n@data\n1\n0\n"), "an ARFF file"),
    "cover.xlsx": (
        lambda path: with_cover(path, [["Scores, March"]]),
        "cover or notes; the table seems to be on 'Data'",
    ),
    "glossary.xlsx": (lambda path: with_cover(path, [["y", "the label"], ["s", "the score"]]), "cover or notes"),
    "columns.json": (lambda path: FRAME.to_json(path), "orient='records'"),
    "decimal commas.csv": (lambda path: path.write_text("y,s\n" + "".join(f"{n},0,5\n" for n in range(9))), "3 fields"),
    "named.parquet": (
        lambda path: FRAME.assign(y=FRAME.y.map({0: "a", 1: "b"}), s=FRAME.s.map(dense)).to_parquet(path),
        "vectors of 2 scores, and nothing says which",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_refused_names_its_cause(tmp_path, evaluate, name):
    write, cause = REFUSED[name]
    write(tmp_path / name)
    ran = evaluate(tmp_path / name)
    assert ran.code == 2 and cause in ran.err


def test_the_predicted_classs_probability_is_not_taken_for_a_score(tmp_path, evaluate):
    FRAME.assign(p=SCORES >= 0.5, s=np.maximum(SCORES, 1 - SCORES)).to_csv(path := tmp_path / "t.csv", index=False)
    assert "predicted class's probability" in evaluate(path, "--prediction=p").err
    FRAME.assign(p=SCORES >= 0.5, s=0.5 + SCORES / 2).to_csv(path, index=False)
    assert evaluate(path, "--prediction=p").code == 0


@pytest.mark.parametrize(
    ("kind", "marker", "data"),
    [
        ("Delta Lake", "_delta_log/00000000000000000000.json", "day=1"),
        ("Hudi", ".hoodie/hoodie.properties", "day=1"),
        ("Iceberg", "metadata/v1.metadata.json", "data/day=1"),
    ],
)
def test_a_folder_that_keeps_deleted_files_is_refused_by_name(tmp_path, evaluate, kind, marker, data):
    table = tmp_path / "lake" / "table"
    (table / data).mkdir(parents=True)
    FRAME.to_parquet(table / data / "part.parquet")
    assert evaluate(table).code == 0
    (table / marker).parent.mkdir()
    (table / marker).write_text("{}")
    for folder in (table, table / data, table.parent):
        for how in ("--stream", "--no-stream", "--spark=local"):
            ran = evaluate(folder, how)
            assert ran.code == 2 and f"{kind} table" in ran.err
