"""Broken labels."""

import math
from contextlib import suppress

import numpy as np

from holdgate.diagnosis.pricing import PRICED_ROWS, as_predictions, headline_of
from holdgate.diagnosis.signs import FEWEST_ROWS, beyond_noise
from holdgate.diagnosis.since import Since
from holdgate.errors import HoldgateError, counted
from holdgate.metrics.labels import position
from holdgate.metrics.measurement import MIN_ROWS, TOLERANCE, Measurement
from holdgate.store.records.diagnosis import Cause
from holdgate.tables.table import fold


def another_target(since: Since) -> list[Cause]:
    """The config asks for something other than the version learnt."""
    now, then, rows = since.now, since.then, len(since.today)
    if (
        then.positive
        and now.positive
        and position(then.positive, now.classes) not in (None, now.classes.index(now.positive))
    ):
        words = "has the other class as its positive one, which also swaps the columns of predict_proba"
        return [label_cause(since, "positive", rows, None, words)]
    if fold(now.config.data.label) == fold(then.config.data.label):
        return []
    if len(since.paired) >= FEWEST_ROWS and _relabelled(since, since.paired).mean() < 0.02:  # it was only renamed
        return []
    words = f"is now the label, but version {since.version.version} learnt {then.config.data.label!r}"
    return [label_cause(since, "target", rows, None, words)]


def spoilt_labels(since: Since) -> list[Cause]:
    """Known rows have other labels, which fit the model far worse than their old ones."""
    held = since.paired[since.known_at[since.paired] < since.then.split.holdout]
    if not (since.trial and since.earlier and len(held) >= FEWEST_ROWS and _relabelled(since, held).any()):
        return []
    rows = since.today.balanced(PRICED_ROWS, held)
    if len(since.new) == len(since.today) or len(rows) < FEWEST_ROWS:
        return []
    then, truth, card = since.earlier.take(since.known_at[rows]), since.today.truth[rows], since.trial.scorer.model.card
    if any(share > 0.5 for share in since.changed.values()):  # new values may well bring new outcomes
        with suppress(HoldgateError):
            if not _far_worse(
                _figure(since, rows),
                headline_of(as_predictions(card, then.truth, since.trial.scorer.scores(then.table))),
                1,
            ):
                return []
    scores = since.trial.scorer.scores(then.table)
    before, after = (headline_of(as_predictions(card, labels, scores)) for labels in (then.truth, truth))
    changed = _relabelled(since, since.paired).mean()
    # The two figures differ only in the rows that were relabelled.
    if not _far_worse(after, before, math.sqrt(min(1, 4 * changed))):
        return []
    count = round(changed * (since.known_at >= 0).sum())
    how = "is inverted" if changed > 0.9 and card.positive else "has changed for the worse"
    words = f"{how} in {counted(count, 'row')} since version {since.version.version}"
    return [label_cause(since, "relabelled", count, after.value - before.value, words)]


def lopsided_classes(since: Since) -> list[Cause]:
    """A class has all but vanished from the new rows, or taken them over: labels that are not in yet, perhaps."""
    truth, profile = since.today.truth[since.new], since.profile
    if len(truth) < FEWEST_ROWS or (truth < 0).mean() > 0.9:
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
    """On new rows the model is little better than chance, or worse: overall, or for one class of several."""
    rows = since.today.balanced(PRICED_ROWS, since.new)
    if not since.trial or len(rows) < FEWEST_ROWS:
        return []
    trial, card = since.trial, since.trial.scorer.model.card
    try:
        scores = trial.scorer.scores(since.today.table.take(rows))
    except HoldgateError:
        return []
    truth = since.today.truth[rows]
    before, after = (
        headline_of(as_predictions(card, *each)) for each in [(trial.rows.truth, trial.sound), (truth, scores)]
    )
    chance = 1 / len(card.outputs) if card.score_kind == "none" else 0.5
    count, where = since.where(1, since.new)
    skill = before.value - chance
    if after.value - chance < np.clip(2.5 * after.se, 0.15 * skill, 0.35 * skill) and _far_worse(after, before, 1.2):
        how = "looks inverted" if after.value + 3 * after.spread < chance and card.positive else "does not fit its rows"
        words = f"{how} {where}: the champion's {after.metric} on them is {after.value:.2f}, against {before.value:.2f}"
        return [label_cause(since, "labels", count, after.value - before.value, words)]
    for code, name in enumerate(card.outputs) if len(card.outputs) > 2 else ():
        was, now = trial.sound[trial.rows.truth == code].argmax(1) == code, scores[truth == code].argmax(1) == code
        collapsed = min(len(was), len(now)) >= MIN_ROWS / 2 and was.mean() > max(0.4, 4 * now.mean())
        if collapsed and beyond_noise(now.mean(), len(now), was.mean(), len(was), z=4):
            words = f"has class {name!r} on the wrong rows {where}: the champion finds {now.mean():.0%} of it"
            return [
                label_cause(since, "labels", count, after.value - before.value, f"{words}, against {was.mean():.0%}")
            ]
    return []


def label_cause(since: Since, kind: str, rows: int, effect: float | None, words: str) -> Cause:
    label = since.today.table.find(str(since.now.config.data.label))
    effect = None if effect is None or math.isnan(effect) else effect
    cause = Cause(kind=kind, column=label, rows=rows, effect=effect, text=f"the label {label!r} {words}")
    cause.in_new_rows = rows == len(since.new) < len(since.today)
    return cause


def _relabelled(since: Since, rows: np.ndarray) -> np.ndarray:
    assert since.earlier, "only rows whose earlier labels are at hand are paired"
    return since.today.truth[rows] != since.earlier.truth[since.known_at[rows]]


def _figure(since: Since, rows: np.ndarray) -> Measurement:
    assert since.trial
    scorer, now = since.trial.scorer, since.today.take(rows)
    return headline_of(as_predictions(scorer.model.card, now.truth, scorer.scores(now.table)))


def _far_worse(after: Measurement, before: Measurement, share_of_noise: float) -> bool:
    if math.isnan(after.value):  # one class is left
        return not math.isnan(before.value)
    return before.value - after.value > max(2 * TOLERANCE, 2.5 * share_of_noise * math.hypot(before.se, after.se))
