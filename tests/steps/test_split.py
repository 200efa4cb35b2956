import numpy as np
import pandas as pd
import pytest

from holdgate import InputError
from holdgate.config import load_config
from holdgate.splitting import sides
from holdgate.splitting.identity import hash_rows
from holdgate.steps.promote import promote
from holdgate.steps.split import split
from holdgate.store.sides import SideRecord
from holdgate.tables.table import Table
from holdgate.workflows.rollback import roll_back
from tests.helpers import ROOT, Project, customers, guard

NO_KEY = {"key": None}
FOREST = {"estimator": "sklearn.ensemble.RandomForestClassifier", "params": {"n_estimators": 25}}


def held(project, frame, data=None, **keys):
    holdout = project.side(project.through("split", frame, data, **keys), "holdout")
    return set(holdout.rename(columns=str.lower).customer)


def test_375_rows_give_300_and_75():
    summary = split(load_config(ROOT / "include/models/food.yml")).training.split
    assert (summary.train, summary.holdout, summary.classes["mistura"].holdout) == (300, 75, 16)


@pytest.mark.parametrize("data", [None, NO_KEY])
def test_a_first_split_ignores_row_order_and_follows_the_seed(tmp_path, data):
    a, b, c = (Project(tmp_path, name) for name in "abc")
    first = held(a, customers(), data)
    assert (
        first
        == held(b, customers().sample(frac=1, random_state=1), data)
        != held(c, customers(), data, split={"seed": 1})
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_growing_table_never_holds_out_a_row_that_trained_a_champion(project, seed):
    frame, data, trained = customers(300, seed), NO_KEY if seed % 2 else None, set()
    for week in range(3):
        run = project.through(
            "validate" if week < 2 else "split", frame.sample(frac=1, random_state=week), data, split={"seed": seed}
        )
        holdout = project.side(run, "holdout")
        assert not trained & set(holdout.customer) and not any(run.training.overlap.values())
        assert (holdout.churned.value_counts() - 0.2 * frame.churned.value_counts()).abs().max() < 1
        trained |= set(project.side(run, "train").customer)
        if week < 2:
            promote(run, "a test", "every week promotes")
        if week == 1:
            assert roll_back("churn") == (2, 1)
        frame = pd.concat([frame, customers(len(frame) // 10, seed, first=len(frame))])


CHANGES = {
    "reordered": lambda frame: frame.iloc[::-1, ::-1],
    "added column": lambda frame: frame.assign(extra=np.arange(len(frame)) % 5),
    "corrected labels": lambda frame: frame.assign(churned=np.r_[frame.churned[1::-1], frame.churned[2:]]),
    "integers as floats": lambda frame: frame.astype({"tenure": float}),
    "other letter case": lambda frame: frame.assign(region=frame.region.str.upper()).rename(columns=str.upper),
}


@pytest.mark.parametrize("change", CHANGES)
def test_identity_by_values_survives(project, change):
    before = held(project, customers(), NO_KEY)
    assert held(project, CHANGES[change](customers()), NO_KEY, split={"seed": 5}) == before


def test_identity_survives_a_move_to_parquet(project):
    frame = customers().assign(flag=lambda f: f.usage > 2, day=pd.Timestamp("2024-03-01"), usage=lambda f: f.usage / 7)
    frame.loc[::9, "region"] = "NA"
    before = held(project, frame, NO_KEY)
    pd.read_csv(project.table, parse_dates=["day"]).astype({"calls": "float32"}).to_parquet(
        project.folder / "t.parquet"
    )
    assert held(project, None, NO_KEY | {"path": "t.parquet"}, split={"seed": 5}) == before


def test_row_hashes_are_a_stored_format():
    frame = pd.DataFrame(
        {"n": [7, 2**53 + 1], "x": [0.1, None], "t": ["Não", "C-1"], "d": pd.to_datetime(["2024-01-02", None])}
    )
    assert hash_rows(Table.of_frame(frame), list(frame), exact=False).tolist() == [
        13680394735596094078,
        9074588814036284693,
    ]


def test_the_record_grows_only_by_new_rows(project):
    for rows in (600, 600, 650):
        held(project, pd.concat([customers(), customers(50, first=600)])[:rows])
    [(ids, _)] = SideRecord("churn").read().values()
    assert len(ids) == 650


def test_keeping_sides_outranks_the_ratio_and_the_shortfall_is_reported(project):
    before = held(project, customers())
    result = project.run(customers()[~customers().customer.isin(sorted(before)[:60])])
    assert result["split"]["holdout"] == 60 and result["split"]["shortfall"] == 48
    assert "48 rows short" in result["warnings"][0]


def test_copies_stay_together_and_are_not_fresh_evidence(project):
    result = project.run(pd.concat([customers(300)] * 3), NO_KEY)
    holdout, accuracy = project.side(result, "holdout"), result["metrics"]["accuracy"]
    assert set(holdout.customer.value_counts()) == {3} and abs(len(holdout) - 180) <= 3
    assert accuracy["high"] - accuracy["low"] > 0.15


def test_a_coarse_table_still_splits_sensibly(project):
    frame = customers(1100).assign(usage=lambda f: f.usage > 0, calls=lambda f: f.calls > 0)[
        ["usage", "calls", "churned"]
    ]
    first, second = project.run(frame[:1000], NO_KEY), project.run(frame, NO_KEY)
    assert (first["split"]["holdout"], second["split"]["holdout"]) == (200, 220)
    assert len(project.side(first, "holdout").groupby(["usage", "calls"])) == 4 and second["version"] == 2


def test_groups_stay_together_as_they_grow(project):
    frame = customers(900).assign(household=np.random.default_rng(0).integers(200, size=900))
    trained = set()
    for rows in (700, 900):
        run = project.through("split", frame[:rows], split={"group": "household"})
        trained |= set(project.side(run, "train").household)
        assert not trained & set(project.side(run, "holdout").household)
        assert abs(run.training.split.holdout / rows - 0.2) < 0.04 and "household" not in run.training.features


def test_by_time_the_newest_are_held_out_and_rows_only_ever_move_to_training(project):
    frame = customers(800).assign(day=pd.date_range("2022-01-01", periods=800).strftime("%d/%m/%Y"))
    keys = {"split": {"time": "day"}}
    assert held(project, frame[:500], **keys) == set(frame.customer[400:500])
    assert held(project, frame, **keys) == set(frame.customer[640:])
    assert held(project, frame[:700], **keys) == set(frame.customer[640:700])


def test_the_champions_rows_stay_out_even_if_the_record_is_lost(project, home):
    first = project.run()
    for path in home.glob("models/churn/sides/*"):
        path.unlink()
    assert held(project, customers(), split={"seed": 9}) == set(project.side(first, "holdout").customer)


def test_the_overlap_guard_blocks_the_usual_reshuffled_split(project, monkeypatch):
    project.run()
    monkeypatch.setattr(sides, "deal", lambda units, *_: np.random.default_rng(0).random(len(units)) < 0.2)
    result = project.run(customers(660))
    assert guard(result, "overlap")["outcome"] == "fail" and "version 1 trained on" in result["reason"]


def drifting(frame):
    return frame.assign(usage=frame.usage + 0.001, calls=frame.calls + 0.001)


def test_without_a_key_rows_are_known_by_the_columns_that_have_not_changed(project):
    first = project.run(customers(2000), NO_KEY, model=FOREST)
    second = project.run(customers(2000).assign(tenure=lambda frame: frame.tenure + 1), NO_KEY, model=FOREST)
    assert second["version"] == 2, second["reason"]
    assert set(project.side(second, "holdout").customer) == set(project.side(first, "holdout").customer)


def test_a_flattered_champion_matters_only_if_it_wins_and_a_key_then_recognises_the_old_rows(project):
    first = project.run(customers(2000), NO_KEY, model=FOREST)
    for _ in range(2):
        result = project.run(drifting(customers(2000)), NO_KEY, model=FOREST)
        assert result["verdict"] == "inconclusive" and "data.key" in result["reason"]
    lenient = [{"metric": "roc_auc", "min": 0.6, "max_worse": 0.3}]
    assert project.run(None, NO_KEY, model=FOREST, rules=lenient, approval=True)["verdict"] == "approved"
    keyed = project.run(drifting(customers(2000)), model=FOREST)
    assert keyed["version"] == 2 and set(project.side(keyed, "holdout").customer) == set(
        project.side(first, "holdout").customer
    )


def test_a_key_that_is_only_a_row_number_is_noticed(project):
    first = project.run(customers().assign(id=range(600)), {"key": "id"})
    second = project.run(customers()[::-1].assign(id=range(600)), {"key": "id"})
    assert "does not identify the same rows" in second["warnings"][0] and second["version"] == 2
    appended = pd.concat([customers()[::-1], customers(50, first=600)]).assign(id=range(650))
    assert project.run(appended, {"key": "id"})["split"]["holdout"] == 130
    assert set(project.side(second, "holdout").customer) == set(project.side(first, "holdout").customer)


def test_truly_new_rows_without_a_key_are_not_taken_for_drift(project):
    project.run(customers(2000), NO_KEY, model=FOREST)
    assert project.run(customers(2000, seed=1), NO_KEY, model=FOREST)["verdict"] == "approved"


def test_a_renamed_key_still_identifies_rows_whose_values_drift(project):
    first = project.run()
    later = customers().rename(columns={"customer": "account"}).assign(tenure=lambda f: f.tenure + 1)
    second = project.run(later, {"key": "account"})
    assert set(project.side(second, "holdout").account) == set(project.side(first, "holdout").customer)


def test_a_key_that_the_champion_never_had_does_not_switch_off_the_watch_for_drift(project):
    project.run(customers(3000).drop(columns="customer"), NO_KEY, model=FOREST)
    result = project.run(drifting(customers(3000)), model=FOREST)
    assert result["verdict"] == guard(result, "overlap")["outcome"] == "inconclusive"


def test_months_order_by_time_or_are_refused(project):
    def monthly(spelling):
        months = pd.date_range("2023-06-01", periods=10, freq="MS").repeat(60)
        return held(project, customers().assign(month=months.strftime(spelling)), split={"time": "month"})

    assert monthly("%b %Y") == monthly("%m/%Y") == set(customers().customer[480:])
    with pytest.raises(InputError, match=r"looks like month.year"):
        monthly("%m.%Y")


def test_another_numbering_of_the_rows_is_not_taken_for_a_renamed_key(project):
    first = project.run(customers().assign(id=range(600)), {"key": "id"})
    second = project.run(customers()[::-1].assign(row=range(600)), {"key": "row"})
    assert set(project.side(second, "holdout").customer) == set(project.side(first, "holdout").customer)
