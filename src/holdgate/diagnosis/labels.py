"""Broken labels."""

import math
from contextlib import suppress

import numpy as np

from holdgate.diagnosis.pricing import PRICED_ROWS, as_predictions, headline_of
from holdgate.diagnosis.relations import Retention, crosstab, retention
from holdgate.diagnosis.signs import FEWEST_ROWS, beyond_noise
from holdgate.diagnosis.since import Since
from holdgate.diagnosis.values import bins_of, class_bins
from holdgate.errors import HoldgateError, counted
from holdgate.metrics.catalogue import chance_level
from holdgate.metrics.labels import position
from holdgate.metrics.measurement import MIN_ROWS, TOLERANCE, Measurement
from holdgate.store.records.diagnosis import Cause
from holdgate.tables.table import fold


def another_target(since: Since) -> list[Cause]:
    """The config asks for something other than the version learnt."""
    now, then, rows = since.now, since.then, len(since.today)
    earlier_positive = position(then.positive, now.classes) if then.positive and now.positive else None
    if earlier_positive is not None and now.classes[earlier_positive] != now.positive:
        words = "has the other class as its positive one, which also swaps the columns of predict_proba"
        return [label_cause(since, "positive", rows, None, words)]
    if fold(now.config.data.label) == fold(then.config.data.label):
        return []
    if len(since.paired) >= FEWEST_ROWS and np.not_equal(*_labels(since, since.paired)).mean() < 0.02:
        return []  # it was only renamed
    words = f"is now the label, but version {since.version.version} learnt {then.config.data.label!r}"
    return [label_cause(since, "target", rows, None, words)]


def spoilt_labels(since: Since) -> list[Cause]:
    """Known rows have other labels: ones that fit the model far worse, or in place of a class of several."""
    if len(since.paired) < FEWEST_ROWS or len(since.new) == len(since.today):
        return []
    now, then = _labels(since, since.paired)
    if not (changed := (now != then).mean()):
        return []
    values_moved = any(share > 0.5 for share in since.changed.values())  # which may well bring new outcomes
    effect = _cost_of_relabelling(since, changed, values_moved)
    rows, relabelled = (np.bincount(then[then >= 0], each[then >= 0]) for each in (np.ones(len(then)), now != then))
    a_class_is_gone = len(rows) > 2 and not values_moved and ((rows >= MIN_ROWS) & (relabelled > 0.4 * rows)).any()
    if effect is None and not a_class_is_gone:
        return []
    count = round(changed * (since.known_at >= 0).sum())
    how = "is inverted" if changed > 0.9 and since.then.positive else "has changed for the worse"
    words = f"{how} in {counted(count, 'row')} since version {since.version.version}"
    return [label_cause(since, "relabelled", count, effect, words)]


def lopsided_classes(since: Since) -> list[Cause]:
    """A class has all but vanished from the new rows: labels that are not in yet, perhaps, or are spelt anew."""
    truth, profile = since.today.truth[since.new], since.profile
    if len(since.now.classes) <= len(profile.classes) + 1:  # one new class leaves the shares of the others
        truth = truth[truth >= 0]
    if len(truth) < FEWEST_ROWS:
        return []
    # Where the model leans on the state of the times, the label's rate is known to swing with them.
    seasonal = any(column.moves_with_time and column.reliance > 2 * TOLERANCE for column in profile.columns.values())
    counts, total = np.bincount(truth[truth >= 0], minlength=len(profile.classes)), sum(profile.classes.values())
    shifts = []
    for (name, earlier), count in zip(profile.classes.items(), counts.tolist(), strict=True):
        odds = (count + 0.5) / (len(truth) - count + 0.5) / ((earlier + 0.5) / (total - earlier + 0.5))
        if odds < 1 / (10 if seasonal else 3.5) and beyond_noise(
            count / len(truth), len(truth), earlier / total, total
        ):
            shifts.append((odds, name, count / len(truth), earlier / total))
    if not shifts:
        return []
    _, name, share, usual = min(shifts)
    count, where = since.where(1, since.new)
    words = f"has class {name!r} at {share:.1%} {where}, against {usual:.1%} before: are labels or rows missing?"
    return [label_cause(since, "class share", count, None, words)]


def unrelated_labels(since: Since) -> list[Cause]:
    """On new rows the model is little better than chance, or worse. Failing a model, the profile has to tell."""
    rows = since.today.take(since.today.balanced(PRICED_ROWS, since.new))
    if len(rows) < FEWEST_ROWS:
        return []
    count, where = since.where(1, since.new)
    if trial := since.trial:
        with suppress(HoldgateError):
            scored = [(trial.rows.truth, trial.sound), (rows.truth, trial.scorer.scores(rows.table))]
            before, after = (headline_of(as_predictions(since.card, *each)) for each in scored)
            words = _at_chance(since, before, after, where) or _lost_class(since, scored[0], scored[1], where)
            return [label_cause(since, "labels", count, after.value - before.value, words)] if words else []
    if _relation_with_the_columns(since).gone:
        return [label_cause(since, "labels", count, None, f"has lost its relation to the columns {where}")]
    return []


def label_cause(since: Since, kind: str, rows: int, effect: float | None, words: str) -> Cause:
    label = since.today.table.find(str(since.now.config.data.label))
    effect = None if effect is None or math.isnan(effect) else effect
    cause = Cause(kind=kind, column=label, rows=rows, effect=effect, text=f"the label {label!r} {words}")
    if rows == len(since.new) < len(since.today):
        cause.share_of_new_rows = 1.0
    return cause


def _labels(since: Since, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Now and then."""
    assert since.earlier, "only rows whose earlier labels are at hand are paired"
    return since.today.truth[rows], since.earlier.truth[since.known_at[rows]]


def _cost_of_relabelling(since: Since, changed: float, values_moved: bool) -> float | None:
    """By the version's stored scores, so that it need not load. None unless it is clearly large."""
    rows = since.judged
    if len(rows) < FEWEST_ROWS or (stored := since.stored_scores) is None:
        return None
    now, then = _labels(since, rows)
    after, before = (
        headline_of(as_predictions(since.card, each, stored[since.known_at[rows]])) for each in (now, then)
    )
    if values_moved and since.scorer:
        with suppress(HoldgateError):
            todays = since.scorer.scores(since.today.table.take(rows))
            if not _far_worse(headline_of(as_predictions(since.card, now, todays)), before, 1):
                return None
    # The two figures differ only in the rows that were relabelled.
    return after.value - before.value if _far_worse(after, before, math.sqrt(min(1, 4 * changed))) else None


def _at_chance(since: Since, before: Measurement, after: Measurement, where: str) -> str | None:
    chance = chance_level(after.metric, len(since.profile.classes))
    skill = before.value - chance
    if not (
        after.value - chance < np.clip(3 * after.se, 0.15 * skill, 0.35 * skill) and _far_worse(after, before, 1.2)
    ):
        return None
    how = (
        "looks inverted" if after.value + 3 * after.spread < chance and since.then.positive else "does not fit its rows"
    )
    return f"{how} {where}: the champion's {after.metric} on them is {after.value:.2f}, against {before.value:.2f}"


def _lost_class(
    since: Since, before: tuple[np.ndarray, np.ndarray], after: tuple[np.ndarray, np.ndarray], where: str
) -> str | None:
    """Two classes of many that have changed places hardly move an average."""
    for code, name in enumerate(since.profile.classes) if len(since.profile.classes) > 2 else ():
        was, now = (scores[truth == code].argmax(1) == code for truth, scores in (before, after))
        collapsed = min(len(was), len(now)) >= MIN_ROWS / 2 and was.mean() > max(0.4, 4 * now.mean())
        if collapsed and beyond_noise(now.mean(), len(now), was.mean(), len(was), z=4):
            found = f"the champion finds {now.mean():.0%} of it, against {was.mean():.0%}"
            return f"has class {name!r} on the wrong rows {where}: {found}"
    return None


def _relation_with_the_columns(since: Since) -> Retention:
    """The mean over the columns, weighted by how precisely each is known."""
    sample = since.today.sample(since.new)
    classes, left = class_bins(sample.truth, list(since.profile.classes.values())), []
    for name in since.features:
        if (column := since.profile.columns[name]).with_label and column.steady_with_label:
            left.append(
                retention(np.array(column.with_label), crosstab(bins_of(since.values(sample, name), column), classes))
            )
    if not (left := [each for each in left if math.isfinite(each.se)]):
        return Retention(math.nan, math.inf)
    shares, errors = np.array(left).T
    return Retention(float(np.average(shares, weights=errors**-2)), float(errors.min()))


def _far_worse(after: Measurement, before: Measurement, share_of_noise: float) -> bool:
    if math.isnan(after.value):  # one class is left
        return not math.isnan(before.value)
    return before.value - after.value > max(2 * TOLERANCE, 2.5 * share_of_noise * math.hypot(before.se, after.se))
