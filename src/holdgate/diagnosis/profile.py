"""Describe a run's table, and its model's use of it, compactly."""

from collections.abc import Collection, Mapping
from itertools import combinations

import numpy as np

from holdgate.comparison.scoring import Scorer
from holdgate.diagnosis.pricing import Trial, shuffled
from holdgate.diagnosis.relations import crosstab, strength
from holdgate.diagnosis.rows import Rows, sample_size, spread
from holdgate.diagnosis.values import MOST_BINS, bins_of, class_bins, describe, read_values
from holdgate.splitting.frozen import FrozenRows
from holdgate.store.records.profile import ColumnProfile, Profile

WATCHED = 32  # columns whose reliance and relations are measured, so that the cost stays linear in the columns
_RELIANCE_ROWS = 1_000
_PARTNERS = 3


def build_profile(frozen: FrozenRows, rows: Rows, scorer: Scorer, also_watch: Collection[str] = ()) -> Profile:
    card = scorer.model.card
    chosen = spread(np.arange(len(rows)), sample_size(rows.table))
    sample, class_rows = rows.take(chosen), np.bincount(rows.truth[rows.truth >= 0], minlength=len(card.outputs))
    classes = class_bins(sample.truth, class_rows.tolist())

    columns, bins, few_valued = {}, {}, set()
    for name, kind in card.features.items():
        values = read_values(sample.table, name, kind, not card.prepared)
        columns[name] = describe(values, kind)
        bins[name] = bins_of(values, columns[name])
        if kind == "number" and (values % 1 > 0).any() and len(np.unique(values)) <= min(60, len(values) / 20):
            few_valued.add(name)
    with_label = {name: crosstab(bins[name], classes) for name in columns}
    watched = sorted(columns, key=lambda name: (name not in also_watch, -strength(with_label[name], True)))[:WATCHED]

    trial = Trial(scorer, rows.take(rows.balanced(_RELIANCE_ROWS, np.arange(frozen.holdout_rows))))
    for name in watched:
        columns[name].with_label = with_label[name].tolist()
        columns[name].reliance = round(max(trial.price({name: shuffled}, at_least=0).cost, 0), 4)
    order = frozen.source_rows[chosen] if frozen.source_rows is not None else None
    _mark_moving(columns, bins, classes, order)
    _pair_up(columns, {name: bins[name] for name in watched}, few_valued)
    return Profile(
        rows=len(rows),
        sampled=len(sample),
        classes=dict(zip(card.outputs, class_rows.tolist(), strict=True)),
        distinct=frozen.distinct,
        exact_spelling=not card.prepared,
        columns=columns,
    )


def _mark_moving(
    columns: Mapping[str, ColumnProfile], bins: Mapping[str, np.ndarray], classes: np.ndarray, order: np.ndarray | None
) -> None:
    """Dates move with time, and so does whatever follows a date or the order of the source's rows."""
    clocks = [bins[name] for name, column in columns.items() if column.kind == "date"][:3]
    if order is not None:
        clocks.append(np.argsort(np.argsort(order)) * MOST_BINS // len(order))
    # In a table that is sorted by its label, every useful column follows the order.
    clocks = [clock for clock in clocks if strength(crosstab(clock, classes)) < 0.5]
    for name, column in columns.items():
        follows = any(strength(crosstab(bins[name], clock)) > 0.6 for clock in clocks)
        column.moves_with_time = column.kind == "date" or follows


def _pair_up(columns: Mapping[str, ColumnProfile], bins: Mapping[str, np.ndarray], few_valued: Collection[str]) -> None:
    related: dict[str, list[tuple[float, str, np.ndarray]]] = {name: [] for name in bins}
    for first, second in combinations(bins, 2):
        counts = crosstab(bins[first], bins[second])
        if (together := strength(counts)) < 0.05:
            continue
        related[first].append((together, second, counts))
        related[second].append((together, first, counts.T))
        # Indicators that are published per period take few values, and all change at once.
        most = min(counts.any(0).sum(), counts.any(1).sum()) - 1
        if together > 0.6 * most and most > 1 and (first in few_valued or second in few_valued):
            columns[first].moves_with_time = columns[second].moves_with_time = True
    for name, partners in related.items():
        steady = [partner for partner in partners if not columns[partner[1]].moves_with_time]
        closest = sorted(steady, key=lambda partner: -partner[0])[:_PARTNERS]
        columns[name].partners = {other: counts.tolist() for _, other, counts in closest}
