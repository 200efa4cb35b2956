"""Broken columns: each is suspected on a sign or a change of known values, and then priced."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from holdgate.diagnosis.detached import find_detached
from holdgate.diagnosis.pricing import Price, price_between
from holdgate.diagnosis.profile import WATCHED
from holdgate.diagnosis.relations import crosstab, retention, strength
from holdgate.diagnosis.rows import sample_size, spread
from holdgate.diagnosis.signs import FEWEST_ROWS, Sign, find_sign
from holdgate.diagnosis.since import Since
from holdgate.diagnosis.values import bins_of, class_bins, differs
from holdgate.errors import HoldgateError, counted
from holdgate.store.records.diagnosis import Cause


def broken_columns(since: Since) -> list[Cause]:
    """Those that show a sign in new rows; or in all rows, if most of the known ones have changed."""
    rewritten = [name for name in since.features if since.changed.get(name, 0) > 0.5 or not since.today.table.has(name)]
    new = since.new[since.today.truth[since.new] >= 0]  # a new class may well bring new values
    rest = [name for name in since.features if name not in rewritten]
    found = {
        name: (sign, rows)
        for names, rows in [(rewritten, np.arange(len(since.today))), (rest, new)]
        for name, sign in _signs(since, names, rows).items()
    }

    def price(names: Sequence[str]) -> Price:
        if since.trial:
            with suppress(HoldgateError):
                return since.trial.price({name: found[name][0].imitate for name in names})
        return Price(sum(since.profile.columns[name].reliance * found[name][0].share for name in names))

    def matters(names: Sequence[str], price: Price) -> bool:
        # A column with no bearing on the label can seem to cost a little by chance.
        informative = any(strength(np.array(since.profile.columns[name].with_label or [[0]])) for name in names)
        return price.evident or (informative and price.plausible)

    causes = []
    for name, harm in _harmful(since, list(found), price, matters):
        sign, rows = found[name]
        count, where = since.where(sign.share, rows)
        causes.append(_cause(since, name, sign.kind, count, harm, f"{sign.words} {where}"))
        if len(rows) < len(since.today):
            causes[-1].share_of_new_rows = sign.share
    return causes


def spoilt_columns(since: Since, tolerance: float = 0.0) -> list[Cause]:
    """Those whose values in known rows have changed for the worse: the model does better with the old ones."""
    if not (since.changed and since.trial and since.earlier and len(since.judged) >= FEWEST_ROWS):
        return []
    scorer, now, then = (
        since.trial.scorer,
        since.today.take(since.judged),
        since.earlier.take(since.known_at[since.judged]),
    )
    # A column that is gone or of another type has a sign of its own, and must not hide the others.
    changed = [name for name in since.changed if now.table.has(name) and _same_kind(since, name)]

    def scores(restored: Sequence[str]) -> np.ndarray:
        return scorer.scores(
            then.table.with_columns({name: now.table.column(name) for name in changed if name not in restored})
        )

    as_it_is = scores([])

    def price(names: Sequence[str]) -> Price:
        return price_between(scorer.model.card, now.truth, as_it_is, scores(names))

    def matters(names: Sequence[str], price: Price) -> bool:
        if len(names) == 1 and _lost_its_meaning(since, names[0]):
            return price.plausible and price.cost + price.se > tolerance
        return price.proven and price.cost > tolerance

    causes, known = [], int((since.known_at >= 0).sum())
    for name, harm in _harmful(since, changed, price, matters):
        count = round(since.changed[name] * known)
        words = f"has changed for the worse in {counted(count, 'row')} since version {since.version.version}"
        causes.append(_cause(since, name, "changed", count, harm, words))
    return causes


def _same_kind(since: Since, name: str) -> bool:
    return since.now.features.get(since.today.table.find(name)) == since.profile.columns[name].kind


def _lost_its_meaning(since: Since, name: str) -> bool:
    """Whether the changed values say nothing of the label, where the old ones did. Training rows can show that too."""
    column, rows = since.profile.columns[name], spread(since.paired, sample_size(since.today.table))
    if not (column.with_label and since.earlier):
        return False
    now, then = (
        since.values(each, name) for each in (since.today.take(rows), since.earlier.take(since.known_at[rows]))
    )
    changed = differs(now, then)
    classes = class_bins(since.today.truth[rows[changed]], list(since.profile.classes.values()))
    new, old = (
        retention(np.array(column.with_label), crosstab(bins_of(each[changed], column), classes))
        for each in (now, then)
    )
    return new.gone and old.intact


def _signs(since: Since, names: Sequence[str], rows: np.ndarray) -> dict[str, Sign]:
    if not names or len(rows) < FEWEST_ROWS:
        return {}
    profile, sample = since.profile, since.today.sample(rows)
    signs, bins = {}, {}
    for name in since.features:
        column = profile.columns[name]
        if name in names or column.with_label:
            values = since.values(sample, name)
            if sign := find_sign(values, column, profile.sampled):
                signs[name] = sign
            bins[name] = bins_of(values, column)
    classes = class_bins(sample.truth, list(profile.classes.values()))
    signs |= find_detached(profile, bins, classes, broken=signs.keys())
    return {name: sign for name, sign in signs.items() if name in names}


def _harmful(
    since: Since,
    names: Sequence[str],
    price: Callable[[Sequence[str]], Price],
    matters: Callable[[Sequence[str], Price], bool],
) -> Iterator[tuple[str, Price]]:
    """Columns that stand in for one another may matter only together. They then share the cost."""
    columns = since.profile.columns
    likeliest = sorted(names, key=lambda name: (-columns[name].reliance, not columns[name].with_label))[:WATCHED]
    prices = {name: price([name]) for name in likeliest}
    if alone := [name for name in likeliest if matters([name], prices[name])]:
        yield from ((name, prices[name]) for name in alone)
    elif len(names) > 1 and (together := price(names)).proven and matters(names, together):
        yield from (
            (name, Price(together.cost / len(names))) for name in sorted(likeliest, key=lambda name: -prices[name].cost)
        )


def _cause(since: Since, name: str, kind: str, rows: int, price: Price, words: str) -> Cause:
    table = since.today.table
    if not table.has(name):
        return Cause(kind=kind, column=name, rows=rows, effect=-price.cost, text=f"column {name!r} is missing")
    name = table.find(name)
    if price.at_cutoff > 2 * price.cost:
        words += f", which lowers balanced accuracy by {price.at_cutoff:.2f}"
    return Cause(kind=kind, column=name, rows=rows, effect=-price.cost, text=f"column {name!r} {words}")
