"""Describe a run's table, and its model's use of it, compactly."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, repeat

import numpy as np

from holdgate.comparison.scoring import Scorer
from holdgate.diagnosis.pricing import Trial
from holdgate.diagnosis.relations import crosstab, retention, strength
from holdgate.diagnosis.rows import Rows, sample_size, spread
from holdgate.diagnosis.values import MOST_BINS, bins_of, class_bins, describe, read_values
from holdgate.splitting.frozen import FrozenRows
from holdgate.store.records.profile import ColumnProfile, Profile

WATCHED = 32  # columns whose reliance and relations are measured, so that the cost stays linear in the columns
_RELIANCE_ROWS = 1_000
_PARTNERS = 3


def build_profile(frozen: FrozenRows, rows: Rows, scorer: Scorer, also_watch: Collection[str] = ()) -> Profile:
    card, time = scorer.model.card, frozen.time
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
    for name, cost in zip(watched, trial.reliance(watched) if len(trial.rows) else repeat(0.0), strict=False):
        columns[name].with_label = with_label[name].tolist()
        columns[name].reliance = round(cost, 4) if cost > 0 else 0.0
    periods = _periods(
        frozen, chosen, sample, classes, [*filter(None, [time]), *(n for n in columns if columns[n].kind == "date")]
    )
    for name, column in columns.items():
        column.moves_with_time = column.kind == "date" or strength(crosstab(bins[name], periods)) > 0.6
        column.steady_with_label = name not in watched or _is_steady(bins[name], classes, periods)
    _pair_up(columns, {name: bins[name] for name in watched}, few_valued, periods)
    return Profile(
        rows=len(rows),
        sampled=len(sample),
        classes=dict(zip(card.outputs, class_rows.tolist(), strict=True)),
        distinct=frozen.distinct,
        exact_spelling=not card.prepared,
        columns=columns,
    )


def _periods(
    frozen: FrozenRows, chosen: np.ndarray, sample: Rows, classes: np.ndarray, dates: Sequence[str]
) -> np.ndarray:
    """A period for each sampled row: by a date if there is one, and else by its place in the source."""
    if dates:
        clock = sample.table.column(dates[0]).to_numpy()
    else:
        clock = chosen if frozen.source_rows is None else frozen.source_rows[chosen]
    periods = np.argsort(np.argsort(clock, kind="stable")) * MOST_BINS // len(chosen)
    # In a table that is sorted by its label, every useful column follows the order.
    return periods if strength(crosstab(periods, classes)) < 0.5 else np.arange(len(chosen)) % MOST_BINS


def _is_steady(first: np.ndarray, second: np.ndarray, periods: np.ndarray) -> bool:
    """Rows of one day share its weather, which makes relations that are gone the next month."""
    early = periods < MOST_BINS // 2
    halves = [crosstab(first[rows], second[rows]) for rows in (early, ~early)]
    return not any(left.share + 2 * left.se < 0.7 for left in (retention(*halves), retention(*halves[::-1])))


def _pair_up(
    columns: Mapping[str, ColumnProfile],
    bins: Mapping[str, np.ndarray],
    few_valued: Collection[str],
    periods: np.ndarray,
) -> None:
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
        for _, other, counts in sorted(partners, key=lambda partner: -partner[0])[: 2 * _PARTNERS]:
            wanted = len(columns[name].partners) < _PARTNERS and not columns[other].moves_with_time
            if wanted and _is_steady(bins[name], bins[other], periods):
                columns[name].partners[other] = counts.tolist()
