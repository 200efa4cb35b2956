"""Things that happen to a table between retrains. Each story is the tables of the runs that follow the first."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

PUBLIC = Path(os.environ.get("HOLDGATE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class World:
    """A table's first rows, the next few, and a later window as large as the first."""

    old: pd.DataFrame
    new: pd.DataFrame
    window: pd.DataFrame
    label: str
    positive: str | None
    number: str  # columns that a model has good use for
    other: str
    category: str | None
    seed: int

    @property
    def grown(self) -> pd.DataFrame:
        return join(self.old, self.new)

    @property
    def classes(self) -> list[str]:
        """Commonest first."""
        return list(self.old[self.label].value_counts().index)

    def chance(self, table: pd.DataFrame, share: float) -> np.ndarray:
        return np.random.default_rng([self.seed, len(table)]).random(len(table)) < share


@dataclass(frozen=True)
class Story:
    name: str
    tables: list[pd.DataFrame]
    harmless: bool = False
    columns: tuple[str, ...] = ()  # naming any of these first is right
    data: dict[str, Any] = field(default_factory=dict)


def join(*tables: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True)


def synthetic(rows: int, seed: int, classes: int = 2) -> World:
    rng = np.random.default_rng([seed, rows, classes])
    size = int(2.3 * rows)
    z = rng.normal(size=(size, 5))
    z[:, 1] = 0.6 * z[:, 0] + 0.8 * z[:, 1]
    tier = np.digitize(z[:, 3] + rng.normal(size=size), [-0.6, 0.9])
    risk = z @ [1.4, 0.3, -1.1, 0.2, 0.4] - 1.3 * tier + rng.logistic(size=size)
    edges = np.quantile(risk, [0.7] if classes == 2 else np.arange(1, classes) / classes)
    table = pd.DataFrame(
        {"visits": 40 + 9 * z[:, 0], "minutes": 300 + 70 * z[:, 1], "balance": np.exp(6 + z[:, 2] / 2)}
    )
    table = table.assign(age=(45 + 11 * z[:, 3]).round(), score=z[:, 4]).round(2)
    table["tier"] = np.array(["basic", "plus", "gold"])[tier]
    table["outcome"] = np.array(["stays", "leaves", "pauses", "moves"])[np.digitize(risk, edges)]
    return _world(table, rows, seed, "outcome", "leaves" if classes == 2 else None, "visits", "balance", "tier")


def telco(rows: int, seed: int) -> World:
    table = pd.read_csv(PUBLIC / "Telco-Customer-Churn.csv", na_values=" ").drop(columns="customerID")
    return _world(
        table.sample(frac=1, random_state=seed), rows, seed, "Churn", "Yes", "tenure", "MonthlyCharges", "Contract"
    )


def flights(rows: int, seed: int) -> World:
    """In the order of time, from another part of the year for each seed."""
    table = pd.read_csv(PUBLIC / "nyc_flights.csv")[7000 * seed % 28_000 :]
    table["late"] = table["late"].map({0: "no", 1: "yes"})
    return _world(table, rows, seed, "late", "yes", "hour", "distance", "carrier")


def wine(rows: int, seed: int) -> World:
    table = pd.read_csv(PUBLIC / "winequality-white.csv", sep=None, engine="python").sample(frac=1, random_state=seed)
    table["quality"] = pd.cut(table["quality"], [0, 5, 6, 10], labels=["poor", "fair", "good"]).astype(str)
    return _world(table, rows, seed, "quality", None, "alcohol", "volatile acidity", None)


def _world(table: pd.DataFrame, rows: int, seed: int, *roles: Any) -> World:
    unused = np.random.default_rng(seed).normal(size=len(table)).round(3)
    table = table.assign(unused=unused, id=[f"r{number}" for number in range(len(table))])
    return World(table[:rows], table[rows : int(1.3 * rows)], table[rows : 2 * rows], *roles, seed)


def _misjoined(column: pd.Series) -> np.ndarray:
    return column.sample(frac=1, random_state=0).to_numpy()


def accidents(w: World) -> Iterator[Story]:
    def altered(name: str, column: str, change: Callable[[pd.Series], Any], where: str) -> Story:
        rows = {"all rows": w.grown, "new rows": w.new, "a new window": w.window}[where]
        table = rows.assign(**{column: change(rows[column])})
        return Story(f"{name} in {where}", [join(w.old, table) if where == "new rows" else table], columns=(column,))

    rotated = dict(zip(w.classes, np.roll(w.classes, 1), strict=True))
    for where in ("all rows", "new rows", "a new window"):
        yield altered("column misjoined", w.number, _misjoined, where)
        yield altered("column in another unit", w.number, lambda column: column * 60, where)
        yield altered("labels inverted", w.label, lambda labels: labels.map(rotated), where)
    yield altered("column zeroed", w.number, lambda column: 0, "new rows")
    yield altered("column mostly gaps", w.number, lambda column: column.mask(w.chance(column, 0.7)), "a new window")
    yield altered("labels misjoined", w.label, _misjoined, "new rows")
    yield altered("labels not in yet", w.label, lambda labels: w.classes[0], "new rows")
    grown, rare = w.grown, w.grown[w.label] == w.classes[-1]
    swapped = grown.assign(**{w.number: grown[w.other], w.other: grown[w.number]})
    yield Story("columns swapped", [swapped], columns=(w.number, w.other))
    if w.category:
        yield altered("category respelt", w.category, lambda column: "x-" + column, "new rows")
        commonest = grown[w.category] == w.old[w.category].mode()[0]
        yield Story("segment missing", [grown[~commonest]], columns=(w.category,))
    yield Story("most of a class lost", [grown[(grown[w.label] != w.classes[0]) | w.chance(grown, 0.2)]])
    yield Story("export cut short", [grown[: len(w.old) // 3]])
    yield Story("stale export", [w.window, w.old])
    yield Story("join fans out", [join(grown, grown.assign(id=grown.id + "b"))])
    leak = np.where(rare & w.chance(grown, 0.7), "closed", None)
    yield Story("leak in part of a class", [grown.assign(status=leak)], columns=("status",))
    decaying, steps = w.old.copy(), []
    for rows in np.array_split(np.random.default_rng(w.seed).permutation(len(w.old)), 16)[:6]:
        decaying.iloc[rows, decaying.columns.get_loc(w.number)] = _misjoined(w.old[w.number])[rows]
        steps.append(decaying.copy())
    yield Story("slow decay", steps, columns=(w.number,))
    if w.positive:
        yield Story("positive label changed", [grown], data={"positive": w.classes[0]})


def harmless_changes(w: World) -> Iterator[Story]:
    old, new, grown = w.old, w.new, w.grown
    tables = {
        "growth": grown,
        "new window": w.window,
        "sliding window": grown[len(new) :],
        "other customers come": join(old, new[(new[w.number] > new[w.number].median()) | w.chance(new, 0.4)]),
        "a class grows": join(old, new[(new[w.label] == w.classes[-1]) | w.chance(new, 0.7)]),
        "a number rises by a tenth": join(old, new.assign(**{w.other: new[w.other] * 1.1})),
        "unused column breaks": join(old, new.assign(unused=0)),
        "a few labels corrected": grown.assign(**{w.label: grown[w.label].mask(w.chance(grown, 0.005), w.classes[0])}),
        "a counter ticks in all rows": grown.assign(**{w.other: grown[w.other] + old[w.other].std() / 25}),
        "column added": grown.assign(extra=np.random.default_rng(w.seed + 9).normal(size=len(grown))),
        "unused column dropped": grown.drop(columns="unused"),
        "key renumbered": grown.assign(id=_misjoined(grown.id)),
    }
    if w.category:
        tables["small new category"] = join(
            old, new.assign(**{w.category: new[w.category].mask(w.chance(new, 0.03), "x")})
        )
    yield from (Story(name, [table], harmless=True) for name, table in tables.items())
    yield Story("accident is mended", [grown.assign(**{w.number: 0}), grown], harmless=True)
