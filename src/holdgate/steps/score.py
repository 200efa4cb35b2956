"""Step 3: score the hold-out with the challenger, and with the past champions it is compared with."""

from typing import Any

import pyarrow as pa

from holdgate.data.table import Table
from holdgate.errors import HoldgateError
from holdgate.steps.damage import find_damage
from holdgate.steps.past import open_model, open_version
from holdgate.store.folder import sha256
from holdgate.store.run import Run
from holdgate.store.version import CARD, Version


def score(run: Run) -> None:
    """The challenger is loaded from its file, so what is judged is exactly what would be served."""
    table, seal = Table(run.folder.read_table("holdout.parquet")), sha256(run.folder.read(CARD))
    model = open_model(run.folder, seal)
    run.folder.write_table("predictions.parquet", pa.Table.from_pandas(model.outputs(table)))

    rivals = {Version(**stored) for stored in run.frozen["rivals"].values()}
    unchanged = run.frozen["rivals"].get("champion", {}).get("seal") == seal
    scoring: dict[str, Any] = {
        "seal": seal,
        "cutoff": model.cutoff,
        "unchanged": unchanged,
        "failures": {},
        "damage": None,
    }
    for rival in () if unchanged else rivals:
        try:
            outputs = (own := open_version(rival)).outputs(table)
            if rival.version == run.frozen["rivals"]["champion"]["version"]:
                scoring["damage"] = find_damage(run, table, rival, own, outputs)
        except HoldgateError as error:
            scoring["failures"][str(rival.version)] = str(error)
        else:
            run.folder.write_table(f"predictions_{rival.version}.parquet", pa.Table.from_pandas(outputs))
    run.folder.write_json("score.json", scoring)
