"""Columns whose values look as usual, but no longer belong to their rows."""

from collections.abc import Collection, Mapping

import numpy as np

from holdgate.diagnosis.pricing import shuffled
from holdgate.diagnosis.relations import Retention, crosstab, retention, strength
from holdgate.diagnosis.signs import Sign
from holdgate.store.records.profile import Profile

_STRONG_WITH_A_COLUMN, _STRONG_WITH_THE_LABEL = 0.1, 0.03


def find_detached(
    profile: Profile, bins: Mapping[str, np.ndarray], classes: np.ndarray | None, broken: Collection[str]
) -> dict[str, Sign]:
    """`bins` are today's, as are `classes` if the rows have labels. `broken` columns are no evidence about others.

    When the world changes, columns keep their relations with each other, and many change theirs with the label.
    """
    steady = {name: column for name, column in profile.columns.items() if name in bins and name not in broken}
    steady = {name: column for name, column in steady.items() if not column.moves_with_time}
    with_label: dict[str, Retention] = {}
    if classes is not None:
        for name, column in steady.items():
            if column.with_label and column.steady_with_label:
                with_label[name] = retention(np.array(column.with_label), crosstab(bins[name], classes))
    lost_label = {name for name, left in with_label.items() if left.gone}
    others = [left for name, left in with_label.items() if name not in lost_label]
    the_rest_hold = sum(left.intact for left in others) >= len(lost_label) and not any(left.altered for left in others)

    signs = {}
    for name, column in steady.items():
        if name in with_label and with_label[name].intact:
            continue
        before = {other: np.array(counts) for other, counts in column.partners.items() if other in steady}
        left = {other: retention(counts, crosstab(bins[name], bins[other])) for other, counts in before.items()}
        lost = [other for other in left if left[other].gone and strength(before[other]) >= _STRONG_WITH_A_COLUMN]
        kept = {other for other in left if left[other].intact}
        if lost and (not kept or name in lost_label):
            words = f"has lost its relation to {lost[0]!r}, as if joined to the wrong rows,"
        elif name in lost_label and kept <= lost_label and the_rest_hold and _is_strong(column.with_label):
            words = "has lost its relation to the label, as if joined to the wrong rows,"
        else:
            continue
        signs[name] = Sign("misjoined", 1.0, words, shuffled)
    # Of two columns that have parted, the one that has also parted from the label is to blame.
    partners = {other for name in signs if name in lost_label for other in steady[name].partners}
    return {name: sign for name, sign in signs.items() if name in lost_label or name not in partners}


def _is_strong(with_label: list[list[int]]) -> bool:
    return strength(np.array(with_label), even_columns=True) >= _STRONG_WITH_THE_LABEL
