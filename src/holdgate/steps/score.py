"""Step 3: score the hold-out with the challenger and with past champions, and try the data out on them."""

import pyarrow as pa

from holdgate.comparison.attempts import failed_before
from holdgate.comparison.scoring import Scorer
from holdgate.diagnosis.causes import diagnose
from holdgate.errors import HoldgateError
from holdgate.models.loading import load_model, open_version
from holdgate.store.records.assessment import ScoringRecord
from holdgate.store.run import Run
from holdgate.store.seal import SealedModel
from holdgate.store.version import Version
from holdgate.tables.table import Table


def score(run: Run) -> None:
    """The challenger is loaded from its files, so what is judged is exactly what would be served."""
    table, sealed = Table(run.folder.read_table("holdout.parquet")), SealedModel.read(run.folder)
    model, champion = load_model(sealed), run.training.champion
    run.folder.write_table("predictions.parquet", pa.Table.from_pandas(model.outputs(table)))

    unchanged = champion is not None and champion.seal == sealed.seal
    scoring = ScoringRecord(seal=sealed.seal, cutoff=model.cutoff, unchanged=unchanged)
    if not unchanged:
        past = _score_rivals(run, table, scoring)
        profile, scoring.causes = diagnose(run, Scorer(model), past)
        scoring.failed_before = failed_before(run)
        run.folder.save(profile)
    run.folder.save(scoring)


def _score_rivals(run: Run, table: Table, scoring: ScoringRecord) -> dict[Version, Scorer]:
    """Returns those that load, and notes why any could not be scored."""
    past = {}
    for rival in set(run.training.rivals.values()):
        try:
            past[rival] = Scorer.under(run.config, open_version(rival))
            outputs = past[rival].outputs(table)
        except HoldgateError as error:
            scoring.failures[rival.version] = str(error)
        else:
            run.folder.write_table(f"predictions_{rival.version}.parquet", pa.Table.from_pandas(outputs))
    return past
