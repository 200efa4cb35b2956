"""Step 2: make the model, and seal it."""

from contextlib import suppress

from holdgate.diagnosis.leaks import strongest_columns
from holdgate.errors import HoldgateError
from holdgate.models.loading import load_model
from holdgate.models.origins import origin_of
from holdgate.models.own_code import OwnCode
from holdgate.models.trial import require_servable
from holdgate.splitting.frozen import read_side
from holdgate.store.records.assessment import FitRecord
from holdgate.store.records.card import Card
from holdgate.store.run import Run, Side
from holdgate.store.seal import CODE, SealedModel
from holdgate.tables.table import Table, release_memory


def train(run: Run) -> None:
    """A run's model is made once: the card is written last, and a second call that finds it does nothing."""
    if run.folder.has(Card.file):
        return
    origin = origin_of(run.config.model)
    fit, sample = _screen_columns(run, origin.ROWS)
    release_memory()
    if not (sealed := _unchanged_champion(run, sample)):
        code = run.folder.read(CODE) if run.folder.has(CODE) else b""
        made = origin.make(run, OwnCode(code))
        fit.warning, fit.learning_curve = made.warning, made.learning_curve
        sealed = made.sealed(run, code)
        require_servable(sealed, sample)
    run.folder.save(fit)
    sealed.write(run.folder)


def _screen_columns(run: Run, side: Side) -> tuple[FitRecord, Table]:
    """How well each column predicts the label alone; and a few rows to try a model on."""
    release_memory()
    rows = read_side(run, side)
    strongest = strongest_columns(rows.table, run.training.features, rows.target, rows.units)
    sample = Table(rows.table.arrow[:20]).take(range(min(len(rows.table), 20)))  # a copy, so that the rest is freed
    return FitRecord(strongest_columns=strongest), sample


def _unchanged_champion(run: Run, sample: Table) -> SealedModel | None:
    """The champion, if it came from the same data, config and libraries, and still works."""
    champion = run.training.champion
    if champion and champion.fingerprint == run.training.fingerprint:
        with suppress(HoldgateError):
            sealed = SealedModel.read(champion.folder, champion.seal)
            load_model(sealed).scores(sample)
            return sealed
    return None
