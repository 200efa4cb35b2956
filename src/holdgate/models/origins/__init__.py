"""Where a run's model comes from: it is fitted here, or imported from a file."""

from typing import Protocol

from holdgate.config.schema import ModelSpec
from holdgate.models.origins.made import Made
from holdgate.models.own_code import OwnCode
from holdgate.store.run import Run, Side
from holdgate.tables.sources import ReadContext


class Origin(Protocol):
    ROWS: Side  # the rows that stand for what the model learnt from

    def freeze(self, run: Run, spec: ModelSpec, context: ReadContext) -> bytes:
        """Copy into the run whatever, besides its rows and its code, the model is made from; and return that."""

    def make(self, run: Run, code: OwnCode) -> Made: ...


def origin_of(spec: ModelSpec) -> Origin:
    from holdgate.models.origins import fitted, imported

    return fitted if spec.trained_here else imported
