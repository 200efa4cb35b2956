"""Each story starts from a copy of one store, whose champion learnt OLD."""

import shutil

import numpy as np
import pandas as pd
import pytest

import holdgate
from holdgate.store.records.profile import Profile
from holdgate.store.registry import Registry
from tests.helpers import Project, customers, guard

RANKED = {"rules": [{"metric": "roc_auc", "min": 0.5}]}


def table(rows, first):
    frame, rng = customers(rows, first=first), np.random.default_rng(first)
    yearly = (frame.churned == "no") & (rng.random(rows) < 0.5) | (rng.random(rows) < 0.1)
    return frame.assign(
        spend=(frame.usage * 200 + 900).round(2),
        age=(45 + 8 * frame.usage + 6 * rng.normal(size=rows)).round(2),
        plan=np.where(yearly, "yearly", "monthly"),
        noise=rng.normal(size=rows).round(4),
    ).drop(columns="usage")


def join(*frames):
    return pd.concat(frames, ignore_index=True)


def chance(frame, share):
    return np.random.default_rng(1).random(len(frame)) < share


def misjoined(frame, name):
    return frame.assign(**{name: np.roll(frame[name], 1)})


def inverted(frame):
    return frame.assign(churned=frame.churned.map({"yes": "no", "no": "yes"}))


def leaky(frame):
    return frame.assign(reason=np.where((frame.churned == "yes") & chance(frame, 0.75), "price", None))


OLD, NEW, WINDOW = table(2500, 0), table(800, 10_000), table(2500, 20_000)
GROWN = join(OLD, NEW)


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    folders = {}
    for key in ("customer", None):
        folders[key] = tmp_path_factory.mktemp("start")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HOLDGATE_HOME", str(folders[key] / "home"))
            Project(folders[key]).run(OLD, {"key": key}, **RANKED)
    return folders


@pytest.fixture
def retrain(stores, project, home):
    def run(frame, key="customer", data=None, **keys):
        if not home.exists():
            shutil.copytree(stores[key] / "home", home)
        return project.run(frame, {"key": key} | (data or {}), **RANKED | keys)

    return run


# The table, whether it has a key, the column to name, and what to say of it.
ACCIDENTS = {
    "misjoined": (misjoined(GROWN, "spend"), None, "spend", "joined to the wrong rows, in all 3,300 rows"),
    "misjoined in new rows": (join(OLD, misjoined(NEW, "spend")), "customer", "spend", "wrong rows, in 800 new rows"),
    "a lone column misjoined": (misjoined(WINDOW, "calls"), None, "calls", "lost its relation to the label"),
    "zeroed": (join(OLD, NEW.assign(spend=0)), None, "spend", "is zero in 800 new rows"),
    "gaps": (WINDOW.assign(calls=WINDOW.calls.mask(chance(WINDOW, 0.7))), "customer", "calls", "is empty"),
    "dropped": (GROWN.drop(columns="calls"), "customer", "calls", "is missing"),
    "cents": (join(OLD, NEW.assign(spend=NEW.spend * 100)), "customer", "spend", "about 100 times its usual size"),
    "thousands": (GROWN.assign(spend=GROWN.spend / 1000), None, "spend", "about 1/1,000 of its usual size"),
    "swapped": (GROWN.assign(spend=GROWN.calls, calls=GROWN.spend), "customer", "spend calls", "usual"),
    "respelt": (join(OLD, NEW.replace("yearly", "12m")), None, "plan", "values that it never had"),
    "labels inverted": (inverted(GROWN), None, "churned", "is inverted in 2,500 rows"),
    "new labels inverted": (join(OLD, inverted(NEW)), "customer", "churned", "looks inverted in 800 new rows"),
    "labels misjoined": (join(OLD, misjoined(NEW, "churned")), None, "churned", "does not fit its rows"),
    "labels not in yet": (join(OLD, NEW.assign(churned="no")), "customer", "churned", "class 'yes' at 0.0%"),
    "negatives lost": (GROWN[(GROWN.churned == "yes") | chance(GROWN, 0.4)], "customer", "churned", "of class 'no'"),
    "segment lost": (GROWN[GROWN.calls < 0], None, "calls", "as if those rows had been dropped"),
    "cut short": (GROWN[:700], "customer", "None", "has 700 rows, where version 1 had 2,500"),
    "fanned out": (join(OLD, OLD.assign(customer=OLD.customer + "b")), "customer", "None", "join had fanned out"),
    "leak in part of a class": (leaky(GROWN), None, "reason", "is new and lifts roc_auc"),
    "leak over two columns": (GROWN.assign(due=GROWN.age - 6 * (GROWN.churned == "yes")), "customer", "due", "is new"),
}


@pytest.mark.parametrize("story", ACCIDENTS)
def test_an_accident_is_stopped_and_named(retrain, project, story):
    frame, key, columns, words = ACCIDENTS[story]
    result = retrain(frame, key)
    cause = result["diagnosis"]["causes"][0]
    assert guard(result, "damage")["outcome"] == "inconclusive" and project.champion == 1
    assert str(cause["column"]) in columns.split() and words in cause["text"]
    assert result["reason"].startswith(f"the damage guard is unsettled: {cause['text']}")
    assert f"holdgate promote churn {result['run']}" in result["reason"]


def harder(frame):
    """The label now follows the other columns, and less closely."""
    risk = -0.8 * frame.calls + (frame.spend - 900) / 120 + np.random.default_rng(0).logistic(size=len(frame))
    return frame.assign(churned=np.where(risk > 0.5, "yes", "no"))


HARMLESS = {
    "a new window": (WINDOW, None),
    "a sliding window": (GROWN[800:], "customer"),
    "older customers": (join(OLD, NEW[(NEW.age > 45) | chance(NEW, 0.3)]), None),
    "prices rise by a tenth": (join(OLD, NEW.assign(spend=NEW.spend * 1.1)), "customer"),
    "an unused column breaks": (join(OLD, NEW.assign(noise=0)), None),
    "an unused column breaks in a new window": (WINDOW.assign(noise=0), "customer"),
    "an unused column is dropped": (GROWN.drop(columns="noise"), None),
    "a small new category": (join(OLD, NEW.assign(plan=NEW.plan.mask(chance(NEW, 0.03), "trial"))), "customer"),
    "a few labels corrected": (GROWN.assign(churned=GROWN.churned.mask(chance(GROWN, 0.005), "no")), "customer"),
    "everyone is a month older": (GROWN.assign(tenure=GROWN.tenure + 1), None),
    "the same customers, a month on": (WINDOW.assign(customer=OLD.customer), "customer"),
    "the world changes": (harder(WINDOW), None),
}


@pytest.mark.parametrize("story", HARMLESS)
def test_a_harmless_change_is_promoted(retrain, story):
    result = retrain(*HARMLESS[story])
    assert result["version"] == 2 and result["diagnosis"] == {"causes": [], "segments": []}, result["reason"]


def test_the_cost_is_what_the_champion_loses_and_the_cause_leads_everywhere(
    retrain, project, cli, webhook, monkeypatch
):
    result = retrain(WINDOW.assign(calls=0))
    [cause] = result["diagnosis"]["causes"]
    model = holdgate.load_champion("churn")
    sound, broken = (
        holdgate.evaluate(WINDOW.churned, model.predict_proba(frame)[:, 1], positive="yes")["roc_auc"]
        for frame in (WINDOW, WINDOW.assign(calls=0))
    )
    assert cause["rows"] == 2500 and cause["effect"] == pytest.approx(broken - sound, abs=0.02)

    monkeypatch.setenv("HOLDGATE_ALERT_URL", webhook.url)
    ran = cli("run", project.config, "--report", page := project.folder / "r.html")
    assert ran.code == 3 and "column 'calls' is zero" in ran.out.splitlines()[0].lower()
    assert "column &#39;calls&#39; is zero" in page.read_text().split("</header>")[0]
    assert "column 'calls' is zero" in webhook.messages[0]["message"].splitlines()[0]


def test_an_accepted_change_is_not_raised_again_but_another_is(retrain, cli):
    def broken(*parts):
        return join(OLD, *(part.assign(spend=0) for part in parts))

    assert cli("promote", "churn", retrain(broken(NEW))["run"], "--reason", "spend is retired").code == 0
    assert retrain(broken(NEW, WINDOW[:800]))["version"] == 3
    later = join(broken(NEW, WINDOW[:800]), WINDOW[800:1600].assign(spend=0, calls=0))
    assert [cause["column"] for cause in retrain(later)["diagnosis"]["causes"]] == ["calls"]


def test_inverted_labels_are_stopped_again_after_a_rollback(retrain, cli):
    cli("promote", "churn", retrain(inverted(GROWN))["run"], "--reason", "by mistake")
    cli("rollback", "churn")
    assert guard(retrain(inverted(join(GROWN, WINDOW[:300]))), "damage")["outcome"] == "inconclusive"


def test_a_mended_table_is_promoted(retrain):
    assert retrain(misjoined(GROWN, "spend"), None)["verdict"] != "approved"
    assert retrain(GROWN, None)["version"] == 2


def test_a_stale_export(retrain):
    assert retrain(WINDOW)["version"] == 2
    assert "is that of version 1 again" in retrain(OLD)["reason"]


def test_another_target_is_stopped_but_a_renamed_label_is_not(retrain):
    assert "swaps the columns of predict_proba" in retrain(GROWN, data={"positive": "no"})["reason"]
    other = harder(GROWN).rename(columns={"churned": "left"})
    assert "'left' is now the label" in retrain(other, data={"label": "left"})["reason"]
    assert retrain(GROWN.rename(columns={"churned": "left"}), data={"label": "left"})["version"] == 2


def test_decay_too_slow_for_any_one_retrain_adds_up_against_the_baseline(retrain, project):
    frame = OLD.copy()
    for rows in np.array_split(np.arange(500), 10):
        frame.loc[rows, "tenure"] = WINDOW.tenure[rows]
        frame.loc[rows, "calls"] = WINDOW.calls[rows]
        if (result := retrain(frame))["verdict"] != "approved":
            break
    assert "changed for the worse" in result["reason"] and "since version 1" in result["reason"]


def test_a_leak_is_cured_by_ignoring_its_column(project):
    project.run(leaky(OLD), **RANKED)
    result = project.run(leaky(GROWN), {"ignore": ["reason"]}, **RANKED)
    assert result["version"] == 2 and "scored without 'reason'" in result["notes"][-1]


def test_near_copies_ask_for_a_group_which_then_cures_them(project):
    visits = join(*[OLD[:500]] * 4).assign(spend=lambda frame: frame.spend + np.arange(2000) % 7, visit=range(2000))
    result = project.run(visits, {"key": "visit", "ignore": ["customer"]}, **RANKED)
    assert result["verdict"] == "inconclusive" and "set split.group to 'customer'" in result["reason"]
    project.name = "grouped"
    assert project.run(visits, {"key": "visit"}, split={"group": "customer"}, **RANKED)["version"] == 1


@pytest.mark.parametrize("split", [{}, {"group": "shop"}])
def test_a_minority_of_copies_under_keys_of_their_own_is_kept_out_of_the_holdout(project, split):
    frame = join(OLD[:1500], OLD[:300].assign(customer=OLD.customer + "b", noise=0.5))
    result = project.run(frame.assign(shop=np.arange(1800) // 2), {"ignore": ["shop"]}, split=split, **RANKED)
    assert result["version"] == 1 and "where they have a near copy" in result["notes"][-1]
    holdout, train = (project.side(result, side).customer.str.rstrip("b") for side in ("holdout", "train"))
    assert not set(holdout) & set(train)


def test_text_that_repeats_across_the_split(project):
    (project.folder / "words.py").write_text(
        "from sklearn import compose, feature_extraction, linear_model, pipeline\n"
        "def build():\n"
        "    words = compose.make_column_transformer((feature_extraction.text.CountVectorizer(), 'note'))\n"
        "    return pipeline.make_pipeline(words, linear_model.LogisticRegression())\n"
    )
    notes = join(*[OLD[:500]] * 3).assign(note=lambda frame: "ticket " + frame.customer, customer=range(1500))
    result = project.run(
        notes[["customer", "note", "churned"]].assign(x=range(0, 4500, 3)), model={"build": "words:build"}
    )
    assert "near copy in training" in result["reason"] and "'note'" in result["reason"]


def test_indicators_that_move_with_time_are_not_damage(project):
    def months(*numbers):
        parts = [table(500, 1000 * n).assign(rate=5.1 - n * 0.6, index=92.3 + n / 3, month=f"m{n}") for n in numbers]
        frame = join(*parts)
        return frame.assign(churned=frame.churned.mask((frame.rate > 4) & chance(frame, 0.5), "no"))

    project.run(months(0, 1, 2, 3), **RANKED)
    assert Registry().champion("churn").folder.load(Profile).columns["rate"].reliance > 0.005
    assert project.run(months(0, 1, 2, 3, 7), **RANKED)["version"] == 2


def test_a_version_with_no_profile_has_one_derived(retrain):
    retrain(OLD)
    Registry().champion("churn").folder.remove("profile.json")
    assert retrain(join(OLD, NEW.assign(spend=0)))["diagnosis"]["causes"][0]["column"] == "spend"


def test_a_champion_that_no_longer_loads_is_priced_by_its_profile(retrain):
    retrain(OLD)
    Registry().champion("churn").folder.remove("model.skops")
    assert retrain(join(OLD, NEW.assign(spend=0)))["diagnosis"]["causes"][0]["effect"] < -0.02


@pytest.mark.parametrize("frame", [inverted(GROWN), join(OLD, inverted(NEW))], ids=["known rows", "new rows"])
@pytest.mark.parametrize("hindrance", ["no model", "no column"])
def test_labels_are_checked_when_the_champion_cannot_be_scored(retrain, frame, hindrance):
    retrain(OLD)
    if hindrance == "no model":
        Registry().champion("churn").folder.remove("model.skops")
    result = retrain(frame.drop(columns="noise") if hindrance == "no column" else frame)
    assert result["diagnosis"]["causes"][0]["column"] == "churned"


def test_an_accepted_change_hides_neither_a_larger_one_nor_another_kind(retrain, cli):
    def gappy(frame, share):
        return frame.assign(calls=frame.calls.mask(chance(frame, share)))

    accepted = join(OLD, gappy(NEW, 0.4))
    cli("promote", "churn", retrain(accepted)["run"], "--reason", "some calls are not logged")
    assert "'calls' is empty" in retrain(join(accepted, gappy(WINDOW[:800], 1)))["reason"]
    assert "looks inverted" in retrain(join(accepted, inverted(gappy(WINDOW[:800], 0.4))))["reason"]


def test_inverted_labels_are_known_though_one_class_is_spelt_anew(retrain):
    assert "is inverted" in retrain(inverted(GROWN).replace("no", "stayed"))["reason"]


def test_gaps_add_up_over_batches_too_small_to_judge(retrain):
    verdicts = [retrain(join(OLD, NEW[:rows].assign(calls=None)))["verdict"] for rows in (15, 30)]
    assert verdicts == ["approved", "inconclusive"]


def test_classes_that_are_merged_or_spelt_anew(project):
    def graded(frame):
        return frame.assign(churned=frame.churned.where(frame.tenure > 15, "new").where(frame.tenure < 60, "old"))

    keys = {"data": {"positive": None}, "rules": [{"metric": "roc_auc_macro", "min": 0.5}]}
    project.run(old := graded(OLD[:900]), **keys)
    respelt = graded(NEW[:300]).assign(churned=lambda frame: frame.churned + "_x")
    for frame in (old.replace("new", "old"), join(old, respelt)):
        assert project.run(frame, **keys)["diagnosis"]["causes"][0]["column"] == "churned"


def test_by_time_a_period_may_leave_the_holdout_and_a_class_may_be_only_there(project):
    frame = OLD.assign(day=range(2500), month=lambda f: "m" + (f.day // 250).astype(str))
    frame["churned"] = frame.churned.where(frame.tenure > 15, "new").mask(
        (frame.day > 1900) & (frame.tenure > 66), "old"
    )
    rules = [{"metric": "accuracy", "min": 0.3, "by": "month"}]
    keys = {"data": {"positive": None, "ignore": ["month"]}, "split": {"time": "day"}, "rules": rules}
    assert [project.run(frame[:rows], **keys)["version"] for rows in (2000, 2500)] == [1, 2]
