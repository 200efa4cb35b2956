import numpy as np
import pandas as pd
import pytest

import holdgate
from holdgate.metrics.catalogue import METRICS
from holdgate.tables import lake
from tests.helpers import scored

COLUMNS = ["--label", "y", "--score", "s", "--champion-score", "c", "--positive", "yes", "--by", "region", "--json"]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(lake, "BATCH_ROWS", 20_000)


def lake_table(shape=lambda s: s, rows=150_000):
    y, s = scored(rows, gap=1.2)
    rng = np.random.default_rng(1)
    region = np.array(["north", "south", None], object)[rng.integers(3, size=rows)]
    region[-3:] = "rare"
    columns = {"s": shape(s), "c": shape(s * rng.random(rows)), "w": rng.random(rows), "region": region}
    return pd.DataFrame({"y": np.where(y, "yes", "no"), **columns})


def assert_close(parts, whole):
    for name, exact in whole.items():
        entry, bound = parts[name], parts[name].get("binning_error", 0)
        assert not bound or METRICS[name].needs_scores
        assert entry["value"] == pytest.approx(exact["value"], abs=bound + 1e-9), name
        assert entry.get("low") == pytest.approx(exact.get("low"), abs=4 * bound + 1e-3), name
        assert entry.get("champion") == pytest.approx(
            exact.get("champion"), abs=1e-3 if METRICS[name].needs_scores else 1e-9
        )


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        (lambda s: s, []),
        (lambda s: s, ["--weight", "w"]),
        (lambda s: s**40, []),
        (lambda s: 1 - s * 1e-9, []),
        (lambda s: s.round(2).astype(np.float32), []),
        (lambda s: np.log(s), []),
    ],
    ids=["spread", "weighted", "crowded near zero", "crowded near one", "tied", "negative"],
)
def test_streaming_gives_exact_counts_and_bounded_curves(cli, tmp_path, shape, options):
    # Sorted, so that some parts hold one class only, and no part is typical of the whole.
    lake_table(shape).sort_values(["y", "s"]).to_parquet(path := tmp_path / "lake.parquet", index=False)
    whole, parts = (cli("evaluate", path, *COLUMNS, *options, how).json for how in ("--no-stream", "--stream"))
    assert parts["rows"] == whole["rows"] and np.allclose(parts["confusion_matrix"], whole["confusion_matrix"], 1e-12)
    assert parts["metrics"]["roc_auc"].get("binning_error", 0) < 1e-4
    for a, b in zip([parts, *parts["slices"]], [whole, *whole["slices"]], strict=True):
        assert a.get("slice") == b.get("slice")
        assert_close(a["metrics"], b["metrics"])


def test_classes_and_partition_columns(cli, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.dirichlet([1, 1, 1], 50_000), columns=list("abc"))
    frame["y"], frame["day"] = (frame + rng.random(frame.shape)).idxmax(axis=1), rng.integers(3, size=len(frame))
    frame.to_parquet(tmp_path / "lake", partition_cols=["day"])
    columns = ["--label", "y", *(f"--score={name}={name}" for name in "abc"), "--by", "day", "--json", "--curves"]
    whole, parts = (cli("evaluate", tmp_path / "lake", *columns, how).json for how in ("--no-stream", "--stream"))
    assert parts["confusion_matrix"] == whole["confusion_matrix"] and len(parts["slices"]) == 3
    assert parts["metrics"]["roc_auc_macro"]["value"] == pytest.approx(
        whole["metrics"]["roc_auc_macro"]["value"], abs=1e-4
    )
    curve = parts["curves"]["challenger"]["a"]
    assert curve["tp"] == [int((frame.a[frame.y == "a"] >= cutoff).sum()) for cutoff in curve["cutoff"]]


def test_a_rule_is_judged_on_the_pessimistic_side_of_the_bound(cli, tmp_path):
    lake_table().to_parquet(path := tmp_path / "lake.parquet")
    auc = cli("evaluate", path, *COLUMNS, "--stream").json["metrics"]["roc_auc"]
    for share, code in [(0.5, 1), (1.5, 0)]:
        limit = auc["value"] - share * auc["binning_error"]
        assert cli("check", path, *COLUMNS, "--stream", "--min", f"roc_auc={limit!r}").code == code


def test_a_bad_score_in_any_part_is_refused(cli, tmp_path):
    frame = lake_table()
    frame.loc[123_456, "s"] = np.nan
    frame.to_parquet(path := tmp_path / "lake.parquet")
    ran = cli("evaluate", path, *COLUMNS, "--stream")
    assert ran.code == 2 and "column 's' has 1 missing" in ran.err


def test_columns_by_name_from_a_dataframe():
    frame = lake_table(rows=500)
    by_name = holdgate.evaluate("y", "s", positive="yes", slices="region", data=frame)
    assert by_name.to_dict() == holdgate.evaluate(frame.y, frame.s, positive="yes", slices=frame.region).to_dict()


def test_slices_from_pandas_cut():
    labels, scores = scored()
    frame = pd.DataFrame({"y": labels, "s": scores, "band": pd.cut(range(400), [-1, 99, 399])})
    slices = holdgate.evaluate("y", "s", slices="band", data=frame).to_dict()["slices"]
    assert {each["slice"]: each["rows"] for each in slices} == {"(-1, 99]": 100, "(99, 399]": 300}
