"""Play every story on every table, and print the rates in docs/diagnosis.md.

Run: python benchmarks/accidents.py [SEEDS [WORD]], where WORD picks tables or stories by name. It needs the public
tables that docs/development.md lists. Mistakes are printed as they are found.
"""

import json
import os
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from stories import PUBLIC, Story, World, accidents, flights, harmless_changes, synthetic, telco, wine

import holdgate

TABLES = {
    "Synthetic, 6,000 rows": partial(synthetic, 6000),
    "Synthetic, 1,000 rows": partial(synthetic, 1000),
    "Synthetic, 4 classes, 3,000 rows": partial(synthetic, 3000, classes=4),
    "Telco, 3,500 rows": partial(telco, 3500),
    "Telco, 1,000 rows": partial(telco, 1000),
    "Flights, 10,000 rows": partial(flights, 10_000),
    "Wine, 3 classes, 2,400 rows": partial(wine, 2400),
}
MARGIN = 0.05  # the plain policies' threshold is this far below the first model's AUC


class Ending(NamedTuple):
    table: str
    harmless: bool
    promoted: bool
    named: bool | None
    by_threshold: bool  # whether the plain policies would have promoted it
    by_comparison: bool


def retrain(folder: Path, table: pd.DataFrame, data: dict[str, Any], **keys: Any) -> dict[str, Any]:
    """The only rule is a lax one, so the default guards are what is tested."""
    os.environ["HOLDGATE_HOME"] = str(folder / "home")
    table.to_csv(folder / "table.csv", index=False)
    rules = [{"metric": "roc_auc" if data.get("positive") else "roc_auc_macro", "min": 0.5}]
    (folder / "model.yml").write_text(json.dumps({"data": data | {"path": "table.csv"}, "rules": rules} | keys))
    result = holdgate.run(folder / "model.yml").to_dict()
    return result | {"auc": result["metrics"][rules[0]["metric"]]}


def play(name: str, seed: int, word: str) -> list[Ending]:
    world: World = TABLES[name](seed)
    keyed, endings = seed % 2 == 0, []
    data = {"label": world.label} | ({"positive": world.positive} if world.positive else {})
    data |= {"key": "id"} if keyed else {}

    def run(folder: Path, table: pd.DataFrame, story: Story | None = None) -> dict[str, Any]:
        return retrain(folder, table if keyed else table.drop(columns="id"), data | (story.data if story else {}))

    stories = [story for story in [*accidents(world), *harmless_changes(world)] if word in name or word in story.name]
    with tempfile.TemporaryDirectory() as scratch:
        (start := Path(scratch, "start")).mkdir()
        first = run(start, world.old) if stories else {}
        for number, story in enumerate(stories):
            folder = shutil.copytree(start, Path(scratch, str(number)))
            last = [run(folder, table, story) for table in story.tables][-1]
            causes, auc = last["diagnosis"]["causes"], last["auc"]
            named = bool(causes) and causes[0]["column"] in story.columns if story.columns else None
            above = auc["value"] >= first["auc"]["value"] - MARGIN
            no_worse = (auc.get("change", {}).get("value") or 0) >= -0.01
            endings.append(Ending(name, story.harmless, last["version"] is not None, named, above, above and no_worse))
            if endings[-1].promoted != story.harmless or named is False:
                print(f"{name}, seed {seed}, {story.name}: {last['verdict']}, {last['reason'][:230]}", file=sys.stderr)
    return endings


def year_of_flights(split: dict[str, str]) -> int:
    """How many of 12 retrains promote as the table grows from a quarter of the year."""
    table = pd.read_csv(PUBLIC / "nyc_flights.csv")
    with tempfile.TemporaryDirectory() as scratch:
        sizes = np.linspace(len(table) / 4, len(table), 13).astype(int)
        results = [
            retrain(Path(scratch), table[:size], {"label": "late", "positive": "1"}, split=split) for size in sizes
        ]
    for result in results:
        if result["verdict"] != "approved":
            print(f"A year of flights, {split}: {result['reason'][:230]}", file=sys.stderr)
    return sum(result["verdict"] == "approved" for result in results[1:])


def row(title: str, endings: list[Ending]) -> str:
    bad, good = ([each for each in endings if each.harmless == harmless] for harmless in (False, True))
    cells = [[each.named for each in bad if each.named is not None]]
    for policy in ("promoted", "by_threshold", "by_comparison"):
        cells += [[not getattr(each, policy) for each in bad], [getattr(each, policy) for each in good]]
    named, *rates = (f"{np.mean(cell):.1%}" if cell else "" for cell in cells)
    pairs = [" / ".join(rates[at : at + 2]) for at in (0, 2, 4)]
    return f"| {title} | {len(bad)} / {len(good)} | {pairs[0]} | {named} | {pairs[1]} | {pairs[2]} |"


def main(seeds: str = "3", word: str = "") -> None:
    jobs = [(name, seed, word) for seed in range(int(seeds)) for name in TABLES]
    splits = [{}, {"time": "scheduled"}] if word in "year" else []
    with ProcessPoolExecutor() as pool:
        years = pool.map(year_of_flights, splits)
        endings = [ending for each in pool.map(play, *zip(*jobs, strict=True)) for ending in each]
    print(
        "| Table | Accidents / harmless | holdgate: stopped / promoted | Named first | Threshold | And a comparison |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name in TABLES:
        print(row(name, [ending for ending in endings if ending.table == name]))
    print(row("All", endings))
    for split, promoted in zip(splits, years, strict=True):
        print(f"\nA year of flights, split {'by time' if split else 'at random'}: {promoted} of 12 retrains promoted.")


if __name__ == "__main__":
    main(*sys.argv[1:])
