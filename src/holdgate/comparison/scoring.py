"""Score with a past model, without the help of columns that the config now ignores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from holdgate.config import Config
from holdgate.tables.table import Table, fold

if TYPE_CHECKING:
    from holdgate.models.model import Model

_SHUFFLES = 5


@dataclass(frozen=True)
class Scorer:
    """A column that it is blind to is averaged out: shuffled among the rows, several times."""

    model: "Model"
    blind_to: Sequence[str] = ()

    @classmethod
    def under(cls, config: Config, model: "Model") -> "Scorer":
        return cls(model, ignored_among(list(model.card.features), config))

    def scores(self, table: Table) -> np.ndarray:
        if not self.blind_to:
            return self.model.scores(table)
        orders = [np.random.default_rng(seed).permutation(len(table)) for seed in range(_SHUFFLES)]
        blinded = [{name: table.column(name).take(order) for name in self.blind_to} for order in orders]
        return np.mean([self.model.scores(table.with_columns(columns)) for columns in blinded], axis=0)

    def outputs(self, table: Table) -> pd.DataFrame:
        outputs = self.model.outputs(table)
        if self.blind_to:
            scores = self.scores(table)
            outputs["prediction"] = np.array(self.model.card.outputs, object)[self.model.card.choose(scores)]
            for name, column in zip(outputs.columns[1:], scores.T, strict=False):
                outputs[name] = column
        return outputs


def ignored_among(features: Sequence[str], config: Config) -> list[str]:
    ignored = set(map(fold, config.data.ignore))
    return [name for name in features if fold(name) in ignored]
