import bz2
import gzip
import zipfile

import fsspec
import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
import xlwt

from holdgate import InputError
from holdgate.config import Config, parse_config
from holdgate.splitting.identity import data_hash
from holdgate.tables.dataset import prepare
from holdgate.tables.sources import ReadContext, read_table

ROWS = 30
FRAME = pd.DataFrame(
    {
        "city": ["São Paulo", "Rio, RJ", "NA"] * 10,
        "income": np.arange(ROWS) * 731.25 - 1500.5,
        "visits": np.arange(ROWS) % 7 * 1000,
        "joined": pd.date_range("2024-01-05", periods=ROWS, freq="5D"),
        "label": ["Sim", "Não"] * 15,
    }
)
CSV = FRAME.to_csv(index=False)
SEMICOLONS = FRAME.to_csv(index=False, sep=";", decimal=",")


def read(path=None, setting=None, **data):
    document = {"data": {"path": path and str(path), "label": "label"} | data, "rules": [{"metric": "f1", "min": 0}]}
    config = parse_config(Config, document)
    return prepare(read_table(config.data, setting or ReadContext(), ["label", *config.data.key]), config)


def content(dataset):
    return data_hash(dataset.table, dataset.table.names), list(dataset.features.values())


@pytest.fixture
def clean(tmp_path):
    FRAME.to_parquet(tmp_path / "clean.parquet")
    return content(read(tmp_path / "clean.parquet"))


def written(column, form, **options):
    return FRAME.assign(**{column: FRAME[column].map(form)}).to_csv(index=False, **options)


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


TEXTS = {
    "plain": CSV,
    "semicolons and decimal commas": SEMICOLONS,
    "semicolons and decimal points": FRAME.to_csv(index=False, sep=";"),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "bars": FRAME.to_csv(index=False, sep="|"),
    "spaces": FRAME.to_csv(index=False, sep=" "),
    "aligned with spaces": "  " + FRAME.to_csv(index=False, sep=" ").replace(" 2024", "     2024").replace("\n", " \n"),
    "space after each comma": FRAME.to_csv(index=False, sep="|", quoting=2).replace("|", ", "),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "windows line ends": CSV.replace("\n", "\r\n"),
    "mac line ends": CSV.replace("\n", "\r"),
    "title": "Customers, March 2024\n\nLabel: see below\n" + CSV,
    "title from a spreadsheet": "Customers;;;;\n;;;;\n" + SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "blank rows": CSV.replace("Sim\n", "Sim\n\n   \n,,,,\n", 3) + "  \n",
    "trailing separators": CSV.replace("\n", ",\n"),
    "index column": FRAME.to_csv(),
    "header repeated": FRAME[:9].to_csv(index=False) + FRAME[9:].to_csv(index=False),
    "headers cased and padded": FRAME.rename(columns=lambda name: f" {name.upper()} ").to_csv(index=False),
    "labels cased and padded": CSV.replace("Sim", " SIM ", 4),
    "columns reversed": FRAME.iloc[::-1, ::-1].to_csv(index=False),
    "thousands commas": written("income", "{:,.2f}".format),
    "thousands commas settled by another column": written("visits", "{:,}".format),
    "thousands points": written("income", german, sep=";"),
    "thousands points settled by another column": written("visits", lambda n: german(n)[:-3], sep=";", decimal=","),
    "thousands spaces": written("income", lambda n: german(n).replace(".", "\xa0"), sep=";"),
    "typographic minus": CSV.replace(",-", ",\u2212"),
    "units": written("income", "{} kg".format),
    "currency": written("income", lambda n: f"${n:,.2f}" if n > 0 else f"(${-n:,.2f})"),
    **{form: FRAME.to_csv(index=False, date_format=form) for form in
       ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y-%m-%dT%H:%M:%SZ"]},
}  # fmt: skip


@pytest.mark.parametrize("form", TEXTS)
def test_untidy_text_reads_as_the_clean_table(tmp_path, clean, form):
    (path := tmp_path / "table.csv").write_bytes(TEXTS[form].encode())
    assert content(read(path)) == clean


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, clean, encoding):
    (path := tmp_path / "table.CSV").write_bytes(SEMICOLONS.encode(encoding))
    assert content(read(path)) == clean


def test_a_character_across_the_end_of_the_sniffed_head_is_not_misread(tmp_path):
    for padding in ("", "x", "xx"):
        (path := tmp_path / "long.csv").write_text(
            f"label,note{padding}\n" + f"Não,{'痉' * 3000}\nSim,é\n" * 500, "utf-8"
        )
        assert read(path).labels.names == ["Não", "Sim"]


def write_xls(path):
    sheet = (book := xlwt.Workbook()).add_sheet("data")
    for row, values in enumerate([FRAME.columns, *FRAME.astype({"joined": str}).to_numpy().tolist()]):
        for column, value in enumerate(values):
            sheet.write(row, column, value)
    book.save(str(path))


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.csv", CSV)


FILES = {
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV.encode())),
    "t.csv.bz2": lambda path: path.write_bytes(bz2.compress(CSV.encode("utf-16"))),
    "t.zip": write_zip,
    "t.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
    "t.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=3, startcol=1),
    "t.ods": lambda path: FRAME.to_excel(path, index=False),
    "t.xls": write_xls,
    "folder": lambda path: FRAME.to_parquet(path, partition_cols=["label"]),
    "indexed.parquet": lambda path: FRAME.sample(frac=1, random_state=0).to_parquet(path),
}


@pytest.mark.parametrize("name", FILES)
def test_other_formats(tmp_path, clean, name):
    FILES[name](tmp_path / name)
    assert content(read(tmp_path / name)) == clean


def test_a_uri(clean):
    fsspec.filesystem("memory").pipe("/tables/t.csv", CSV.encode())
    assert content(read("memory://tables/t.csv")) == clean


def test_sheets(tmp_path, clean):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        FRAME[:25].to_excel(book, sheet_name="Old", index=False)
        FRAME.to_excel(book, sheet_name="New", index=False)
    assert "Read the first sheet, 'Old'." in read(path).table.notes
    assert content(read(path, sheet="new")) == clean
    with pytest.raises(InputError, match="Did you mean 'New'"):
        read(path, sheet="Newe")


def test_the_interval_fills_paths_and_is_bound_in_queries(tmp_path, monkeypatch, clean):
    setting = ReadContext(tmp_path, pd.Timestamp("2024-01-10", tz="UTC"), pd.Timestamp("2024-01-30", tz="UTC"))
    (tmp_path / "2024-01-10.csv").write_text(CSV, "utf-8")
    assert content(read("{{ ds }}.csv", setting)) == clean
    monkeypatch.setenv("WAREHOUSE", f"sqlite:///{tmp_path}/warehouse.db")
    FRAME.to_sql("t", sa.create_engine(f"sqlite:///{tmp_path}/warehouse.db"), index=False)
    assert content(read(query="select * from t", url_env="WAREHOUSE")) == clean
    query = "select * from t where joined >= :data_interval_start and joined < :data_interval_end"
    assert len(read(None, setting, query=query, url_env="WAREHOUSE").table) == 4
    with pytest.raises(InputError, match="no value for :data_interval_start"):
        read(query=query, url_env="WAREHOUSE")


def test_stray_marks_leave_a_column_numeric_and_are_counted(tmp_path):
    values = [*map(str, np.arange(56) % 9 / 2), "?", "NA", " ", "oops"]
    (path := tmp_path / "t.csv").write_text("x,label\n" + "".join(f"{v},{i % 2}\n" for i, v in enumerate(values)))
    dataset = read(path)
    assert dataset.features == {"x": "number"} and "'x': 4 values treated as gaps" in dataset.table.notes[0]


def test_a_stray_mark_far_below_the_sniffed_rows(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,label\n" + "1,0\n2,1\n" * 400 + "2.5,0\n?,1\n")
    assert read(path).table.column("x").to_pylist()[-2:] == [2.5, None]


def test_identifiers_and_free_text_are_not_features(tmp_path):
    extra = {"row": range(ROWS), "userId": np.arange(ROWS) ** 3, "note": [f"call {n} times" for n in range(ROWS)]}
    FRAME.assign(**extra, nothing=None).to_csv(path := tmp_path / "t.csv", index=False)
    assert read(path).features == {"city": "category", "income": "number", "joined": "date", "visits": "number"}
    assert read(path, types={"row": "number"}).features["row"] == "number"


@pytest.mark.parametrize(
    ("text", "message", "key", "settled"),
    [
        ('x,label\n"1,234",a\n5,b\n', r"column 'x'.*'1,234' \(row 1.*data.decimal", {"decimal": ","}, [1.234, 5]),
        ("x;label\n1.234;a\n5;b\n", r"column 'x'.*'1.234'.*data.decimal", {"decimal": ","}, [1234, 5]),
        ("x,label\n1,a\n\n2,b,c\n3,b\n", "line 4 has 3 fields.*data.ragged_rows", {"ragged_rows": "skip"}, [1, 3]),
        ("x,label\n1,a\n2\n3,b\n", "line 3 has 1 field", {"ragged_rows": "skip"}, [1, 3]),
        ("x,label\n01/02/2024,a\n", "column 'x'.*data.day_first", {"day_first": True}, [pd.Timestamp("2024-02-01")]),
        ("x;label\n1.5;a\n2,5;b\n", "mixes decimal points", {"types": {"x": "category"}}, ["1.5", "2,5"]),
    ],
)
def test_what_is_ambiguous_names_the_key_that_settles_it(tmp_path, text, message, key, settled):
    (path := tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(path)
    assert read(path, **key).table.column("x").to_pylist() == settled


@pytest.mark.parametrize(
    ("name", "raw", "message"),
    [
        ("t.csv", b"", "no rows"),
        ("t.csv", b"x,label", "no rows"),
        ("t.csv", b"x,lable\n1,a\n", "Did you mean 'lable'"),
        ("t.csv", b"x,x,label\n1,2,a\n", "more than one column is named 'x'"),
        ("t.csv", b'x,label\n1,a\n2,"b\n3,a\n4,b\n', "quote opened in row 2"),
        ("t.csv", bytes(range(256)) * 4, "is not text"),
        ("t.csv.gz", b"x,label\n", "cannot be read"),
        ("t.parquet", b"x,label\n1,a\n", "cannot be read as Parquet"),
        ("t.xlsx", b"x,label\n", "cannot be read as a spreadsheet"),
        ("t.jsonl", b'{"label": 1}\n{oops\n', "line 2 is not a JSON object"),
        ("t.csv", None, "no such file"),
    ],
)
def test_broken_files_are_refused(tmp_path, name, raw, message):
    if raw is not None:
        (tmp_path / name).write_bytes(raw)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_a_symbol_does_not_make_utf8_read_as_windows_1252(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,label\n" + "\u22124.5,a\n3,b\n" * 10, "utf-8")
    assert read(path).table.column("x")[0].as_py() == -4.5


def test_numbers_kept_as_text_in_a_sheet_follow_its_other_text(tmp_path, clean):
    texts = {"income": FRAME.income.map(german), "visits": FRAME.visits.map(lambda n: german(n)[:-3])}
    FRAME.assign(**texts).to_excel(path := tmp_path / "t.xlsx", index=False)
    assert content(read(path)) == clean


def test_an_archive_must_hold_one_table(tmp_path, clean):
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w") as archive:
        archive.writestr("__MACOSX/._a.csv", b"\0")
        archive.writestr("a.csv", CSV)
    assert content(read(path)) == clean
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", CSV)
    with pytest.raises(InputError, match=r"holds 2 files \('a.csv', 'b.csv'\)"):
        read(path)


@pytest.mark.parametrize("rows", [(100, 300), (100, 101), (398, 399)])
def test_rows_between_two_stray_quotes_are_not_lost(tmp_path, cli, rows):
    lines = [f"{n % 2},{chr(34) if n in rows else 'fine'},0.{n}" for n in range(400)]
    (path := tmp_path / "t.csv").write_text("\n".join(["y,note,s", *lines]))
    error = cli("evaluate", path, "--label=y", "--score=s").err
    assert f"a quote on line {rows[0] + 2} runs on to line {rows[1] + 2}" in error


def test_values_of_several_lines_are_read_whole(tmp_path):
    frame = pd.DataFrame({"x": ["Rua A, 12\nLisboa, PT\nfloor, left", "one line"] * 20, "label": ["a", "b"] * 20})
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    assert read(path).table.column("x").to_pylist() == frame.x.tolist()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_ruled_line_and_a_row_of_totals_are_not_data(tmp_path, cli, suffix):
    rows = [["---"] * 4, *([f"r{n}", n % 2, n % 3 % 2, "x"] for n in range(30)), ["Total", 15, 10, None]]
    frame, path = pd.DataFrame(rows, columns=["id", "y", "p", "other"], dtype=object), tmp_path / f"t{suffix}"
    (frame.to_csv if suffix == ".csv" else frame.to_excel)(path, index=False)
    result = cli("evaluate", path, "--label=y", "--prediction=p", "--json").json
    assert (result["rows"], result["classes"]) == (30, ["0", "1"]) and "marked 'Total'" in result["notes"][-1]


def test_a_key_keeps_zeros_that_first_appear_far_down(tmp_path):
    (path := tmp_path / "t.csv").write_text("id,x,label\n" + "".join(f"{n},1,a\n" for n in [*range(999), "07"]))
    assert read(path, key="id").table.column("id")[-1].as_py() == "07"
