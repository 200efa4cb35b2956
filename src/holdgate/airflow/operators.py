"""An operator per step. Each hands on its run's URI and a small summary; everything else is in the run folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.sdk.exceptions import AirflowSkipException

from holdgate.airflow.assets import champion_asset, emit_changes
from holdgate.airflow.base import RunOperator, StepOperator, XCom, open_run, read_context
from holdgate.airflow.links import ReportLink
from holdgate.airflow.notifying import trigger_of
from holdgate.config import Config, Job, Overrides, load_config, parse_config
from holdgate.errors import InputError, printable

if TYPE_CHECKING:
    from holdgate.metrics.evaluation import Evaluation
    from holdgate.store.run import Run


class SplitOperator(StepOperator):
    """Start a run: read and check the data, split it, and freeze it with the config and the champion.

    :param config: the path of the model's YAML file.
    :param refuse_conf: fail if the DAG run has a conf, which Airflow accepts even when nothing reads it.
    """

    template_fields: Sequence[str] = ("config",)
    starts = "training"

    def __init__(self, *, config: str | Path, refuse_conf: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.config = config
        self.refuse_conf = refuse_conf

    def step(self, context: Any) -> XCom:
        if self.refuse_conf and context["dag_run"].conf:
            raise InputError(f"this DAG takes no conf, and would ignore it. Put the settings in {self.config}.")
        file = load_config(self._path(self.config))
        from holdgate.steps.split import split

        run = split(file, read_context(context), trigger_of(context))
        rows = {"train": run.training.split.train, "holdout": run.training.split.holdout}
        for line in [*run.training.notes, *run.training.warnings]:
            self.log.info("%s", printable(line))
        self.log.info("%s training rows and %s held out, in %s", *rows.values(), run.uri)
        return {"run": run.uri, **rows}


class TrainOperator(RunOperator):
    """Fit the model on the run's training rows, and save it with skops.

    :param run: the output of an earlier step, or the run's URI.
    """

    def step(self, context: Any) -> XCom:
        from holdgate.steps.train import train

        train(run := open_run(self.run))
        return {"run": run.uri}


class ScoreOperator(RunOperator):
    """Score the hold-out with the new model and with the champion.

    :param run: the output of an earlier step, or the run's URI.
    """

    def step(self, context: Any) -> XCom:
        from holdgate.steps.score import score

        score(run := open_run(self.run))
        return {"run": run.uri}


class ConfusionMatrixOperator(RunOperator):
    """Compute the confusion matrix, the metrics and the curves, of a run or of predictions made elsewhere.

    :param run: the output of an earlier step, or the run's URI. Leave out for predictions made elsewhere.
    :param predictions: the path or URI of a table of predictions.
    :param config: a YAML file with the table's source, columns and rules. The arguments below override it.
    :param label: the column of true labels.
    :param score: the column of the positive class's scores, or a dict from class to column.
    :param prediction: the column of predicted labels.
    :param positive: the positive class.
    :param cutoff: positive means score >= cutoff; 0.5 by default.
    :param weight: the column of sample weights.
    :param champion_score: as score, for the champion.
    :param champion_prediction: as prediction, for the champion.
    :param slices: columns to report slices of.
    :param rules: rules as in a config, for a ValidateOperator that follows.
    :param spark: a Spark master URL, to tally Parquet on its executors.
    """

    template_fields: Sequence[str] = ("run", "predictions", "config", "spark")
    operator_extra_links = (ReportLink(),)

    def __init__(
        self,
        *,
        run: Any = None,
        predictions: str | Path | None = None,
        config: str | Path | None = None,
        label: str | None = None,
        score: str | Mapping[str, str] | None = None,
        prediction: str | None = None,
        positive: Any = None,
        cutoff: float | None = None,
        weight: str | None = None,
        champion_score: str | Mapping[str, str] | None = None,
        champion_prediction: str | None = None,
        slices: Sequence[str] = (),
        rules: Sequence[Mapping[str, object]] = (),
        spark: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(run=run, **kwargs)
        if (run is None) == (predictions is None and config is None):
            raise ValueError("give either run, or predictions or config.")
        if run is not None and (rules or slices or cutoff is not None or positive is not None):
            raise ValueError("a run is judged by its own config: rules, slices, cutoff and positive belong there.")
        self.starts = "predictions" if run is None else None
        self.predictions = predictions
        self.config = config
        self.spark = spark
        self._overrides = Overrides(
            label=label,
            positive=positive,
            weight=weight,
            score=score,
            prediction=prediction,
            champion_score=champion_score,
            champion_prediction=champion_prediction,
            cutoff=cutoff,
            slices=slices,
            rules=rules,
        )

    def step(self, context: Any) -> XCom:
        from holdgate.steps.evaluate import evaluate
        from holdgate.store.records.result import Result

        if self.predictions or self.config:
            run, evaluation = self._begin_with_predictions(context)
        else:
            evaluation = evaluate(run := open_run(self.run))
        self._show(result := Result(**evaluation.summary().fields()))
        keys = {"rows", "positive", "metrics", *(("classes", "confusion_matrix") if len(result.classes) <= 20 else ())}
        return {"run": run.uri} | result.model_dump(mode="json", include=keys, exclude_unset=True)

    def _begin_with_predictions(self, context: Any) -> tuple["Run", "Evaluation"]:
        from holdgate.workflows.predictions import begin_with_predictions

        path = self._path(self.predictions) if self.predictions else None
        overrides = replace(self._overrides, path=path, spark=self.spark)
        name, folder = self.dag_id.lstrip(".-")[:100], Path()
        job: Job
        if self.config:
            file = load_config(self._path(self.config), overrides)
            job, name, folder = file.config, file.config.name, file.folder
        elif overrides.rules:
            job = parse_config(Config, {"name": name}, self.task_id, overrides)
        else:
            job = parse_config(Job, {}, self.task_id, overrides)
        return begin_with_predictions(name, job, read_context(context, folder), trigger_of(context))


class ValidateOperator(RunOperator):
    """Judge the measurements with Great Expectations. Anything but an approval fails the task, with no retry.

    :param run: the output of an earlier step, or the run's URI.
    :param notifiers: Airflow notifiers to alert, besides the config's own targets.
    """

    operator_extra_links = (ReportLink(),)

    def step(self, context: Any) -> XCom:
        from holdgate.steps.validate import validate
        from holdgate.store.records.result import RunState

        result = validate(run := open_run(self.run))
        self._show(result, metrics=False)
        summary: XCom = {"run": run.uri}
        if result.split and result.approved:
            summary["needs_approval"] = result.promotion == RunState.AWAITING_APPROVAL
        return self._fail_unless_approved(result, summary | self._conclude(run.config, result, context), context)


class PromoteOperator(RunOperator):
    """Make the model the champion, only on a recorded approval of this exact file. Skips if nothing changed.

    :param run: the output of an earlier step, or the run's URI.
    :param name: the model's name. With it, Airflow shows this task as the source of `champion_asset(name)`.
    :param approval: the output of an ApprovalOperator, if the config asks for approval.
    :param notifiers: Airflow notifiers to alert, besides the config's own targets.
    """

    template_fields: Sequence[str] = ("run", "approval")

    def __init__(self, *, name: str | None = None, approval: Any = None, **kwargs: Any) -> None:
        super().__init__(
            **kwargs | {"outlets": [*kwargs.get("outlets", []), *([champion_asset(name)] if name else [])]}
        )
        self._name = name
        self.approval = approval

    def step(self, context: Any) -> XCom:
        from holdgate.airflow.approval import approver
        from holdgate.steps.promote import promote
        from holdgate.store.records.result import Result, RunState

        run = open_run(self.run)
        if self._name not in (None, run.name):
            raise InputError(f"name is {self._name!r}, but the run is of {run.name!r}: the wrong Asset would fire.")
        outcome = promote(run, approver(self.approval, run.id))
        result = run.folder.load(Result).model_copy(update=outcome.fields())
        summary = {"run": run.uri} | outcome.to_dict() | self._conclude(run.config, result, context)
        if outcome.promotion != RunState.PROMOTED:
            raise AirflowSkipException(f"the champion stays as it is: this run's model is {outcome.promotion}.")
        self.log.info("Version %s is the champion of %s.", outcome.version, run.name)
        emit_changes([run.name], context)
        return summary


class MonitorOperator(StepOperator):
    """Judge the champion on newly labelled rows. Fails on a regression, and skips with too little to judge.

    :param config: the path of the model's YAML file.
    :param notifiers: Airflow notifiers to alert, besides the config's own targets.
    """

    template_fields: Sequence[str] = ("config",)
    starts = "monitor"
    operator_extra_links = (ReportLink(),)

    def __init__(self, *, config: str | Path, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.config = config

    def step(self, context: Any) -> XCom:
        from holdgate.workflows.monitor import monitor

        file = load_config(self._path(self.config))
        result = monitor(file, read_context(context), trigger_of(context))
        self._show(result)
        summary = self._conclude(file.config, result, context)
        if result.verdict == "inconclusive":
            raise AirflowSkipException(printable(result.reason))
        return self._fail_unless_approved(result, summary, context)
