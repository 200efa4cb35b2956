"""Judge the champion on newly labelled rows, by the rules and against its own figures at promotion."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from holdgate.config import Loaded
from holdgate.data.columns import apply_kinds
from holdgate.data.dataset import role_kinds
from holdgate.data.identity import Hasher
from holdgate.data.sources import Setting, origin, read_table
from holdgate.data.table import about
from holdgate.errors import InputError
from holdgate.metrics.labels import encode
from holdgate.steps.check import metric_suites
from holdgate.steps.evaluate import Assessment
from holdgate.steps.measuring import measure_outputs
from holdgate.steps.past import beside_figures, figures_at_promotion, open_version
from holdgate.steps.seen import seen_by
from holdgate.steps.start import Trigger, freeze
from holdgate.steps.validate import validate
from holdgate.store.registry import Registry
from holdgate.store.run import Run


def monitor(loaded: Loaded, setting: Setting | None = None, trigger: Trigger | None = None) -> dict[str, Any]:
    """Returns the result document. It has no `run` if there was nothing to judge."""
    setting = replace(setting or Setting(), folder=loaded.folder)
    # Comparisons are about a challenger; here the regression guard compares the champion with itself.
    rules = [
        rule.model_copy(update={"max_worse": None, "min_better": None, "against": "champion"})
        for rule in loaded.config.rules
    ]
    waived = [name for name in loaded.config.waive if name != "regression"]
    config = loaded.config.model_copy(update={"rules": [rule for rule in rules if rule.limits], "waive": waived})
    source, label = (config.monitor and config.monitor.data) or config.data, config.data.label
    if not label or not (source.path or source.query):
        raise InputError(f"{loaded.origin}: monitoring needs data.label, and a path or a query.")
    nothing = {"name": config.name, "kind": "monitor", "verdict": "inconclusive", "rows": 0}
    if (champion := Registry().champion(config.name)) is None:
        return nothing | {"reason": "there is no champion yet"}
    model, figures = open_version(champion), figures_at_promotion(champion)

    with about(origin(source, setting)):
        source = source.model_copy(update={"encoding": source.encoding or model.card.encoding})
        table = read_table(source, setting, [label, *config.data.key], may_be_empty=True)
        table = model.as_in_training(table.take(np.flatnonzero(encode(table.series(label)).codes >= 0)))
        if not len(table):
            return nothing | {"reason": "no row has a label yet"}
        typed = apply_kinds(table, model.card.features | role_kinds(table, config))
        seen = seen_by(champion, Hasher(typed, label), config.data.key, list(model.card.features))
        if seen.trained is None and "overlap" not in config.waive:
            raise InputError(
                "the rows that trained the champion cannot be recognised here. Set data.key, or waive overlap."
            )
        new = np.flatnonzero((seen.judged_at < 0) & (True if seen.trained is None else ~seen.trained))
        if not len(new):
            return nothing | {"reason": f"version {champion.version} has already seen every labelled row"}
        outputs = [model.outputs(table.take(new))]
        evaluation = measure_outputs(typed.take(new), config, figures.classes, outputs, model.cutoff, curves=True)

    evaluation = beside_figures(evaluation, figures)
    evaluation.notes += [*typed.notes, f"Rows left out because the champion has seen them: {len(table) - len(new):,}."]
    evaluation.notes.append("Here 'champion' figures are the same model's, at its promotion.")
    run = Run.new(config.name)
    Assessment(evaluation, {"champion": evaluation}).save(run)
    facts = {
        "source": origin(source, setting),
        "rivals": {"champion": asdict(champion)},
        "suites": metric_suites(loaded),
    }
    freeze(run, "monitor", config, trigger or Trigger(), facts)
    return validate(run)
