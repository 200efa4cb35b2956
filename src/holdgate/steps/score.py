"""Step 3: score the hold-out with the challenger, and with the past champions it is compared with."""

import pyarrow as pa

from holdgate.diagnosis.damage import find_damage
from holdgate.errors import HoldgateError
from holdgate.models.loading import load_model, open_version
from holdgate.store.records.assessment import ScoringRecord
from holdgate.store.run import Run
from holdgate.store.seal import SealedModel
from holdgate.tables.table import Table


def score(run: Run) -> None:
    """The challenger is loaded from its files, so what is judged is exactly what would be served."""
    table, sealed = Table(run.folder.read_table("holdout.parquet")), SealedModel.read(run.folder)
    model, champion = load_model(sealed), run.training.champion
    run.folder.write_table("predictions.parquet", pa.Table.from_pandas(model.outputs(table)))

    unchanged = champion is not None and champion.seal == sealed.seal
    scoring = ScoringRecord(seal=sealed.seal, cutoff=model.cutoff, unchanged=unchanged)
    for rival in () if unchanged else set(run.training.rivals.values()):
        try:
            past_model = open_version(rival)
            outputs = past_model.outputs(table)
            if rival == champion:
                scoring.damage = find_damage(run, table, rival, past_model, outputs)
        except HoldgateError as error:
            scoring.failures[rival.version] = str(error)
        else:
            run.folder.write_table(f"predictions_{rival.version}.parquet", pa.Table.from_pandas(outputs))
    run.folder.save(scoring)
