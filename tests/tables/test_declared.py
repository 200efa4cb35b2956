"""What a source declares stands, and codes are not numbers."""

import uuid
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa

import holdgate
from holdgate import InputError
from holdgate.config import Config, parse_config
from holdgate.models.features import feature_frame
from holdgate.splitting.identity import hash_column
from holdgate.tables.dataset import code_columns, prepare
from holdgate.tables.sources import ReadContext, read_table
from holdgate.tables.table import Table
from tests.helpers import customers

ROWS = 120
NUMBERS = np.arange(ROWS)


def prepared(tmp_path, columns, suffix=".parquet", data=None, **keys):
    table, path = pa.table({"x": NUMBERS / 8, "y": NUMBERS % 2} | columns), tmp_path / f"t{suffix}"
    pq.write_table(table, path) if suffix == ".parquet" else table.to_pandas().to_csv(path, index=False)
    document = {"data": {"path": str(path), "label": "y"} | (data or {}), "rules": [{"metric": "f1", "min": 0}]}
    config = parse_config(Config, document | keys)
    return prepare(read_table(config.data, ReadContext(), code_columns(config)), config)


def repeated(*values):
    return [values[number % len(values)] for number in range(ROWS)]


@pytest.mark.parametrize("how", ["t.parquet", "t.csv", "t.jsonl", "stream", "sql"])
@pytest.mark.parametrize(("good", "bad"), [("3.1", "3.10"), ("1", "01")])
def test_a_failing_slice_does_not_merge_into_a_passing_one(tmp_path, cli, monkeypatch, how, good, bad):
    frame = pd.DataFrame({"y": np.arange(1000) % 2, "version": [good] * 950 + [bad] * 50})
    frame["p"] = frame.y.where(frame.version == good, 1)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    monkeypatch.setenv("DB", url := f"sqlite:///{tmp_path}/t.db")
    frame.to_sql("t", sa.create_engine(url))
    source = {"sql": "query: select * from t, url_env: DB", "stream": "path: t.parquet"}.get(how, f"path: {how}")
    (config := tmp_path / "m.yml").write_text(
        f"data: {{{source}, label: y}}\npredictions: {{prediction: p, stream: {how == 'stream'}}}\n"
        "rules: [{metric: accuracy, by: version, min: 0.8}]"
    )
    result = cli("check", "--config", config, "--json").json
    assert result["verdict"] == "rejected" and f"version is {bad} is 0.5" in result["reason"]


def test_classes_keep_their_zeros_and_still_match_numbers():
    codes = ["1.1", "1.10", "2"] * 10
    assert holdgate.evaluate(codes, predictions=codes).to_dict()["classes"] == ["1.1", "1.10", "2"]
    assert holdgate.evaluate(["01", "02", "03"] * 10, predictions=[1, 2, 3] * 10)["accuracy"] == 1
    scores = [dict(zip(names, np.eye(3), strict=True)) for names in (["0.50", "b", "c"], ["0.5", "b", "c"])]
    assert holdgate.evaluate(["0.50", "b", "c"], scores[0], champion_scores=scores[1])["accuracy"] == 1


@pytest.mark.parametrize("values", [("3.1", "3.10", "3.9"), ("None", None, "NA", "mild"), ("01", "1", "2A")])
def test_declared_text_keeps_every_category(tmp_path, values):
    dataset = prepared(tmp_path, {"c": repeated(*values)})
    frame = feature_frame(dataset.table, dataset.features, True, dataset.reading)
    assert dataset.features["c"] == "category" and frame.c.nunique() == len(values)


def test_many_numbers_stored_as_text_are_numbers_and_the_run_says_so(tmp_path):
    dataset = prepared(tmp_path, {"c": [f"{number * 1.25:.2f}" for number in NUMBERS]})
    assert dataset.features["c"] == "number" and "Stored as text" in dataset.table.notes[0]


@pytest.mark.parametrize(
    "keys",
    [{"slices": ["c"]}, {"slices": ["c"], "data": {"ignore": "c"}}, {"split": {"group": "c"}}, {"data": {"key": "c"}}],
)
@pytest.mark.parametrize("usual", ["{}", "2024-01-{:02}"])
def test_a_rare_code_is_never_a_gap_where_it_names_rows(tmp_path, keys, usual):
    codes = [usual.format(1 + number % 9) for number in range(ROWS - 2)] + ["2A", "2B"]
    assert prepared(tmp_path, {"c": codes}, ".csv", **keys).table.column("c").to_pylist() == codes


def test_a_slice_stated_to_be_a_number_cannot_lose_its_codes(tmp_path):
    with pytest.raises(InputError, match=r"'c' is a slice.*gaps of '2A'"):
        prepared(tmp_path, {"c": repeated("1", "2A")}, data={"types": {"c": "number"}}, slices=["c"])


def test_row_hashes_see_values_as_they_always_did():
    hashes = [hash_column(Table(pa.table({"c": values})), "c") for values in (["3.10", "007"], [3.1, 7])]
    assert hashes[0].tolist() == hashes[1].tolist()


TYPES = {
    "duration": lambda numbers: pa.array(numbers * 3_600_000, pa.duration("ms")),
    "decimal": lambda numbers: pa.array([Decimal(int(number)) / 4 for number in numbers], pa.decimal128(9, 2)),
    "uuid": lambda numbers: pa.array([uuid.UUID(int=2**127 + int(number)).bytes for number in numbers], pa.uuid()),
    "binary": lambda numbers: pa.array([b"\xff" * 14 + int(number).to_bytes(2) for number in numbers], pa.binary(16)),
    "far date": lambda numbers: pa.array([datetime(9999 - int(number), 12, 31) for number in numbers]),
}


@pytest.mark.parametrize("kind", TYPES)
def test_any_type_works_as_label_key_and_feature(project, cli, kind):
    frame, make = customers(200), TYPES[kind]
    churned = (frame.churned == "yes").to_numpy(int)
    hint = churned ^ (np.arange(200) % 5 == 0)
    table = pa.table({"customer": make(np.arange(200)), "hint": make(hint), "churned": make(churned)})
    pq.write_table(table, path := project.folder / "t.parquet", use_deprecated_int96_timestamps=True)
    positive = {"duration": "0 days 01:00:00", "decimal": "0.25", "far date": "9998-12-31"}.get(kind)
    positive = positive or str(uuid.UUID(bytes=getattr(value := make(np.ones(1))[0].as_py(), "bytes", value)))
    result = project.run(data={"path": "t.parquet", "positive": positive})
    served = cli("predict", "churn", path, "--json").json
    assert result["version"] == 1 and len(set(served["columns"]["customer"])) == 200
    assert [str(label) == positive for label in served["predictions"]] == hint.astype(bool).tolist()
    assert kind != "far date" or served["columns"]["customer"][0].startswith("9999-12-31")


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_durations_are_seconds_and_never_is_a_date(tmp_path, suffix):
    columns = {"stay": TYPES["duration"](NUMBERS), "until": repeated(datetime(2024, 1, 1), datetime(9999, 12, 31))}
    dataset = prepared(tmp_path, columns, suffix)
    assert dataset.features == {"stay": "number", "until": "date", "x": "number"}
    assert dataset.table.column("stay").to_pylist() == (NUMBERS * 3600).tolist()
    assert dataset.table.column("until").to_pylist() == columns["until"]


def test_a_pandas_index_is_a_column(project, cli):
    frame = customers(300).drop(columns="customer").set_axis(pd.RangeIndex(1, 301, name="customer"))
    frame.to_parquet(path := project.folder / "t.parquet")
    assert project.run(data={"path": "t.parquet"})["version"] == 1
    assert cli("predict", "churn", path, "--json").json["columns"]["customer"] == list(map(str, range(1, 301)))
    model = holdgate.load_champion("churn")
    assert model.predict(frame.set_index("region")).tolist() == model.predict(frame).tolist()


@pytest.mark.parametrize("mark", ["NULL", "\\N"])
def test_null_beside_two_classes_is_a_missing_label(tmp_path, cli, mark):
    labels = [mark] * 3 + repeated("yes", "no")[3:]
    dataset = prepared(tmp_path, {"y": labels}, ".csv")
    assert sorted(dataset.labels.names) == ["no", "yes"] and f"no label: 3 (written {mark!r})" in dataset.table.notes[0]
    (folder := tmp_path / "parts").mkdir()
    for number, part in enumerate([labels[:3], labels[2:4], labels[4:]]):
        pd.DataFrame({"y": part, "s": 0.5}).to_parquet(folder / f"{number}.parquet")
    for how in ("--stream", "--no-stream"):
        result = cli("evaluate", folder, "--label=y", "--score=s", "--positive=yes", how, "--json").json
        assert (result["classes"], result["unlabelled"]) == (["no", "yes"], 4)
    assert prepared(tmp_path, {"y": repeated("ok", "NULL")}).labels.names == ["ok", "NULL"]


def test_rows_too_recent_for_a_label_do_not_loosen_the_limit(tmp_path):
    columns = {"day": pd.date_range("2024-01-01", periods=ROWS), "y": [*repeated(0, 1)[:90], *[None] * 29, 1]}
    delay = {"label_delay": {"column": "day", "days": 30}}
    with pytest.raises(InputError, match=r"data.label_delay"):
        prepared(tmp_path, columns)
    dataset = prepared(tmp_path, columns, data=delay)
    assert len(dataset.table) == 90 and "too recent to be labelled (data.label_delay): 30" in dataset.table.notes[0]
    columns["y"][10:20] = [None] * 10
    with pytest.raises(InputError, match=r"no label in 10 rows of 90.*row 11"):
        prepared(tmp_path, columns, data=delay)


def test_a_run_keeps_the_slices_of_a_text_file_as_written(project):
    frame = customers(900).assign(version=["3.1", "3.9", "3.10"] * 300)
    project.run(frame, slices=["version"])
    assert sorted(holdgate.load_champion("churn").card.reading.of("version").values) == ["3.1", "3.10", "3.9"]
