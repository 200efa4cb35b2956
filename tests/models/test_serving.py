"""A row gets the prediction that training would have given it, or a refusal that names the column."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

import holdgate
from holdgate import InputError
from holdgate.config.schema import Source
from holdgate.models.features import feature_frame
from holdgate.tables.reading import TableReading
from holdgate.tables.sources import ReadContext
from holdgate.tables.table import Table
from tests.helpers import Project, customers

pytestmark = pytest.mark.filterwarnings("ignore:Column")


def mixed(rows=300):
    rng, frame = np.random.default_rng(0), customers(rows)
    days = pd.Timestamp("2024-01-01 08:00") + pd.to_timedelta(rng.integers(366, size=rows), "D")
    return frame.assign(
        member=rng.random(rows) < 0.5,
        flag=rng.integers(2, size=rows),
        rate=[f"{number:.1f}%" for number in rng.uniform(1, 30, rows)],
        weight=[f"{number:.1f} kg" for number in rng.uniform(1, 30, rows)],
        income=[f"{number:,}".replace(",", ".") + ",00" for number in rng.integers(1000, 9000, rows)],
        kids=np.where(np.arange(rows) % 30 == 0, "3+", (np.arange(rows) % 23).astype(str)),
        version=rng.choice(["3.1", "3.10", "3.9"], rows),
        pain=rng.choice(["None", "mild", None], rows),
        at=days.tz_localize("Asia/Tokyo"),
        seen=days,
        born=days.strftime("%d/%m/%Y"),
        stay=pd.to_timedelta(rng.integers(1, 4000, rows), "min"),
        T=rng.normal(size=rows).round(2),
        t=rng.normal(size=rows).round(2),
    )


FRAME = mixed()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    project = Project(folder := tmp_path_factory.mktemp("mixed"))
    FRAME.to_parquet(folder / "t.parquet")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOLDGATE_HOME", str(folder / "home"))
        result = project.run(data={"path": "t.parquet", "types": {"kids": "number"}})
        model = holdgate.load_champion("churn")
        held = project.side(result, "holdout")
    # A linear model, so that misreading any column moves its scores. First, that it serves what was judged.
    as_given = FRAME.set_index("customer").loc[held.customer]
    frozen = Table(Table.of_frame(held).arrow)
    np.testing.assert_allclose(model.predict_proba(as_given), model.scores(frozen), rtol=1e-12)
    return model


def words(no, yes):
    return lambda column: column.astype(bool).map({False: no, True: yes})


SAME = {
    "t and f": ("member", words("f", "t")),
    "Y and N": ("member", words("N", "Y")),
    "yes and no": ("member", words("no", "YES")),
    "1 and 0": ("member", words(0, 1)),
    "words for 1 and 0": ("flag", words("false", "t")),
    "no zone": ("at", lambda column: column.dt.tz_localize(None)),
    "no zone, as text": ("at", lambda column: column.dt.strftime("%Y-%m-%d %H:%M")),
    "another zone": ("at", lambda column: column.dt.tz_convert("America/Lima")),
    "an offset": ("at", lambda column: column.dt.tz_convert("Asia/Kolkata").map(pd.Timestamp.isoformat)),
    "ISO for day first": ("born", lambda column: pd.to_datetime(column, dayfirst=True).dt.strftime("%Y-%m-%d")),
    "no unit": ("weight", lambda column: column.str[:-3].astype(float)),
    "no space": ("weight", lambda column: column.str.replace(" ", "")),
    "thousands alone": ("income", lambda column: column.str[:-3]),
    "another stray": ("kids", lambda column: column.replace("3+", "many")),
    "a gap as a mark": ("pain", lambda column: column.fillna("\\N")),
    "a duration as text": ("stay", lambda column: column.map(pd.Timedelta.isoformat)),
}


@pytest.mark.parametrize("change", SAME)
def test_another_spelling_gives_the_same_scores_in_a_batch_and_alone(model, change):
    name, respell = SAME[change]
    changed, expected = FRAME.assign(**{name: respell(FRAME[name])})[:31], model.predict_proba(FRAME[:31])
    np.testing.assert_allclose(model.predict_proba(changed), expected, rtol=1e-12)
    for row in range(4):
        for alone in (changed[row : row + 1], changed.iloc[row].to_dict()):
            np.testing.assert_allclose(model.predict_proba(alone), expected[row : row + 1], rtol=1e-12)


REFUSED = {
    "no percent sign": ("rate", lambda column: column.str[:-1], "in % in training"),
    "a bare percentage": ("rate", lambda column: column.str[:-1].astype(float), "in % in training"),
    "grams": ("weight", lambda column: column.str.replace(" kg", "00 g"), "in kg in training"),
    "a new percent sign": ("usage", lambda column: column.map("{}%".format), "no unit in training"),
    "a duration as a number": ("stay", lambda column: column.dt.total_seconds() * 1000, "in h:m:s in training"),
    "a number as a duration": ("tenure", lambda column: pd.to_timedelta(column, "D"), "no unit in training"),
    "epoch seconds": ("seen", lambda column: column.map(pd.Timestamp.timestamp).astype(int), "held dates"),
    "epoch milliseconds": ("seen", lambda column: column.map(pd.Timestamp.timestamp).astype(int) * 1000, "held dates"),
    "serial days": ("seen", lambda column: (column - pd.Timestamp("1899-12-30")).dt.days, "held dates"),
    "dates for numbers": ("tenure", lambda column: "2024-01-05", "held numbers"),
    "a new zone": ("seen", lambda column: column.dt.tz_localize("Asia/Tokyo"), "no time zone in training"),
    "codes as numbers": ("version", lambda column: 3.1, "could be '3.1"),
}


@pytest.mark.parametrize("change", REFUSED)
@pytest.mark.parametrize("rows", [1, 30])
def test_another_meaning_is_refused_in_a_batch_and_alone(model, change, rows):
    name, rewrite, cause = REFUSED[change]
    with pytest.raises(InputError, match=f"column '{name}'.*{cause}"):
        model.predict(FRAME.assign(**{name: rewrite(FRAME[name])})[:rows])


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("born", ["01/02/2024", "12/25/2024"], "had the day first in training"),
        ("income", ["1.234", "1234.5"], "as in training, but other values here have '.'"),
        ("tenure", ["long"] * 9, "held numbers in training"),
    ],
)
def test_a_batch_cannot_change_how_a_row_is_read(model, name, values, cause):
    with pytest.raises(InputError, match=cause):
        model.predict(FRAME[: len(values)].assign(**{name: values}))


def test_a_twin_cannot_stand_in_for_a_missing_column(model):
    for rows in (FRAME, FRAME[:1]):
        with pytest.raises(InputError, match=r"no column 't'. 'T' cannot stand in"):
            model.predict(rows.drop(columns="t"))


def saved(frame, folder, form):
    path = folder / f"t.{form}"
    if form == "db":
        stored = frame.astype({"at": str, "stay": str}).rename(columns={"T": "big"})  # SQLite ignores case
        stored.to_sql("t", sa.create_engine(f"sqlite:///{path}"), if_exists="replace")
        return Source(query="select *, big as T from t", url_env="DB")
    if form in ("xlsx", "ods"):  # which have no zones
        frame.assign(at=frame["at"].dt.tz_localize(None), stay=frame.stay.map(str)).to_excel(path, index=False)
    elif form in ("json", "jsonl"):
        frame.to_json(path, orient="records", lines=form == "jsonl", date_format="iso")
    elif form == "parquet":
        frame.to_parquet(path)
    else:
        options = {"tsv": {"sep": "\t", "encoding": "utf-16"}, "txt": {"sep": ";", "decimal": ","}}.get(form, {})
        frame.to_csv(path, index=False, **options)
    return Source(path=str(path))


@pytest.mark.parametrize("form", ["csv", "csv.gz", "tsv", "txt", "parquet", "json", "jsonl", "xlsx", "ods", "db"])
@settings(max_examples=4)
@given(
    rows=st.lists(st.integers(0, len(FRAME) - 1), min_size=2, max_size=3),
    gaps=st.sets(st.sampled_from(["usage", "region", "rate", "born", "seen", "kids", "version"]), max_size=3),
    usage=st.decimals(-5000, 5000, places=3),
)
def test_every_format_gives_the_same_scores_whole_and_row_by_row(model, form, rows, gaps, usage):
    frame = FRAME.iloc[rows].reset_index(drop=True)
    frame.loc[0, "usage"], frame.loc[1, sorted(gaps)] = float(usage), None
    expected = model.predict_proba(frame)
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DB", f"sqlite:///{scratch}/t.db")
        for part in (slice(None), *(slice(row, row + 1) for row in range(len(frame)))):
            table = model.read(saved(frame[part], Path(scratch), form), ReadContext())
            try:
                np.testing.assert_allclose(model.scores(table), expected[part], rtol=1e-9)
            except InputError as error:
                assert form == "txt" and "could be a decimal mark or a thousands mark" in str(error)


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx", "new.jsonl"])
def test_every_row_gets_a_prediction_and_unfamiliar_columns_are_named(project, cli, name):
    project.run(
        customers(200).assign(region=np.where(customers(200).usage > 0, "north", "south")).drop(columns="usage")
    )
    frame, path = customers(9).assign(region="mars", calls=np.nan), project.folder / name
    frame.loc[4] = None
    {
        "new.csv": lambda: frame.to_csv(path, index=False),
        "new.xlsx": lambda: frame.to_excel(path, index=False),
        "new.jsonl": lambda: frame.to_json(path, orient="records", lines=True),
    }[name]()
    ran = cli("predict", "churn", path, "--json")
    assert ran.json["columns"]["customer"][3:6] == ["C3", None, "C5"] and ran.json["rows"] == 9
    assert "'calls' holds gaps in 9 of 9 rows" in ran.err and "not seen in training ('mars') in 9 of 9" in ran.err
    with pytest.warns(UserWarning, match="'calls' holds gaps"):
        holdgate.load_champion("churn").predict(frame)
    assert cli("predict", "churn", project.table).err == ""


def test_a_column_that_the_model_does_not_rely_on_draws_no_note(project, cli):
    project.run(customers(1500))
    customers(20).assign(region="mars", usage=np.nan).to_csv(path := project.folder / "new.csv", index=False)
    assert [note.split()[1] for note in cli("predict", "churn", path, "--json").json["notes"]] == ["'usage'"]


def test_a_model_of_format_1_is_given_categories_as_it_learnt_them():
    table, reading = Table.of_columns([("c", ["3.10", "01", "None", "NA", None])]), TableReading(merges_categories=True)
    assert feature_frame(table, {"c": "category"}, True, reading).c.tolist() == ["3.1", "1", "", "", ""]


def test_an_empty_line_is_a_row_of_a_table_of_one_column(project, cli):
    project.run(customers(200)[["usage", "churned"]], {"key": None})
    (path := project.folder / "new.csv").write_text("usage\n-2\n\n2\n")
    assert cli("predict", "churn", path, "--json").json["predictions"][::2] == ["no", "yes"]


def test_monitoring_reads_as_serving_does(project, cli):
    def rows(first, yes, no, rate):
        frame = customers(300, first=first)
        return frame.assign(calls=(frame.calls > 0).map({True: yes, False: no}), usage=frame.usage.map(rate.format))

    project.run(rows(0, "True", "False", "{}%"))
    config = project.write(monitor={"data": {"path": "live.csv"}})
    results = []
    for spelling in [("True", "False", "{}%"), ("t", "f", "{}%"), ("t", "f", "{}")]:
        rows(1000, *spelling).to_csv(project.folder / "live.csv", index=False)
        results.append(cli("monitor", config, "--json").json)
    assert results[0]["metrics"] == results[1]["metrics"] and "in % in training" in results[2]["error"]
