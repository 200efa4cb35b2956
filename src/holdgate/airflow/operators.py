"""An operator per step. Each hands on its run's URI and a small summary; everything else is in the run folder."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.sdk import Asset, BaseOperator
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from holdgate.airflow.connections import connection_url
from holdgate.airflow.links import REPORT_TAB, ReportLink, run_url
from holdgate.airflow.notifying import NotApproved, Notifier, targets
from holdgate.config import Config, Job, Loaded, load_config, merge, parse_config
from holdgate.errors import InputError, PromotionRefused, printable

if TYPE_CHECKING:
    from holdgate.data.sources import Setting
    from holdgate.steps.start import Trigger
    from holdgate.store.run import Run


def champion_asset(name: str) -> Asset:
    """The Asset that a promotion updates. Schedule a deployment DAG on it."""
    return Asset(name=f"holdgate_{name}_champion")


class _StepOperator(BaseOperator):
    ui_color = "#d7ebf7"

    def __init__(self, *, notifiers: Sequence[Notifier] = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.notifiers = notifiers

    def execute(self, context: Any) -> dict[str, Any]:
        logging.getLogger("great_expectations").setLevel(logging.WARNING)
        try:
            return self.step(context)
        except (InputError, PromotionRefused) as error:  # a retry would end the same way
            raise AirflowFailException(str(error)) from None

    def step(self, context: Any) -> dict[str, Any]:
        raise NotImplementedError

    def _path(self, path: str | Path) -> str:
        """Relative paths start at the DAG's file."""
        return str(path) if "://" in str(path) else str(Path(self.dag.fileloc).parent / path)

    def _show(self, result: Mapping[str, Any], metrics: bool = True) -> None:
        from holdgate.report.terminal import as_log, result_view

        self.log.info("\n%s", as_log(result_view(result, metrics)))

    def _conclude(self, config: Config, result: dict[str, Any], context: Any) -> dict[str, Any]:
        from holdgate.steps.announce import conclude

        link = f"{run_url(self.dag_id, context['run_id'])}/plugin/{REPORT_TAB}"
        result = conclude(config, result, targets(config.alerts, self.notifiers, context), link)
        return {"delivery_failures": result.get("delivery_failures", [])}

    def _fail_unless_approved(self, result: Mapping[str, Any], summary: dict[str, Any], context: Any) -> dict[str, Any]:
        summary = summary | {
            "verdict": result["verdict"],
            "reason": result["reason"][:2000],
            "report": result["report"],
        }
        if result["verdict"] == "approved":
            return summary
        context["ti"].xcom_push("return_value", summary)
        raise NotApproved(f"{result['verdict']}: {printable(result['reason'])}")


class _RunOperator(_StepOperator):
    template_fields: Sequence[str] = ("run",)

    def __init__(self, *, run: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.run = run

    def _open(self) -> "Run":
        from holdgate.store.run import Run

        return Run.at(self.run.get("run") if isinstance(self.run, Mapping) else self.run)


class SplitOperator(_StepOperator):
    """Start a run: read and check the data, split it, and freeze it with the config and the champion.

    :param config: the path of the model's YAML file.
    :param refuse_conf: fail if the DAG run has a conf, which Airflow accepts even when nothing reads it.
    """

    template_fields: Sequence[str] = ("config",)

    def __init__(self, *, config: str | Path, refuse_conf: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.config = config
        self.refuse_conf = refuse_conf

    def step(self, context: Any) -> dict[str, Any]:
        if self.refuse_conf and context["dag_run"].conf:
            raise InputError(f"this DAG takes no conf, and would ignore it. Put the settings in {self.config}.")
        loaded = load_config(self._path(self.config))
        from holdgate.steps.split import split

        run = split(loaded, _setting(context), _trigger(context))
        rows = {side: run.frozen["split"][side] for side in ("train", "holdout")}
        for line in [*run.frozen["notes"], *run.frozen["warnings"]]:
            self.log.info("%s", printable(line))
        self.log.info("%s training rows and %s held out, in %s", *rows.values(), run.uri)
        return {"run": run.uri} | rows


class TrainOperator(_RunOperator):
    """Fit the model on the run's training rows, and save it with skops.

    :param run: the output of an earlier step, or the run's URI.
    """

    def step(self, context: Any) -> dict[str, Any]:
        from holdgate.steps.train import train

        train(run := self._open())
        return {"run": run.uri}


class ScoreOperator(_RunOperator):
    """Score the hold-out with the new model and with the champion.

    :param run: the output of an earlier step, or the run's URI.
    """

    def step(self, context: Any) -> dict[str, Any]:
        from holdgate.steps.score import score

        score(run := self._open())
        return {"run": run.uri}


class ConfusionMatrixOperator(_RunOperator):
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
        rules: Sequence[Mapping[str, Any]] = (),
        spark: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(run=run, **kwargs)
        if (run is None) == (predictions is None and config is None):
            raise ValueError("give either run, or predictions or config.")
        if run is not None and (rules or slices or cutoff is not None or positive is not None):
            raise ValueError("a run is judged by its own config: rules, slices, cutoff and positive belong there.")
        self.predictions = predictions
        self.config = config
        self.spark = spark
        columns = {"score": score, "prediction": prediction, "champion_score": champion_score}
        self._overrides = {
            "data": {"label": label, "positive": positive, "weight": weight},
            "predictions": columns | {"champion_prediction": champion_prediction},
            "cutoff": cutoff,
            "slices": list(slices),
            "rules": list(rules),
        }

    def step(self, context: Any) -> dict[str, Any]:
        from holdgate.steps.evaluate import evaluate

        if self.predictions or self.config:
            run, evaluation = self._evaluate_foreign(context)
        else:
            evaluation = evaluate(run := self._open())
        result = evaluation.to_dict()
        self._show(result)
        summary = {key: result[key] for key in ("rows", "classes", "positive", "confusion_matrix", "metrics")}
        if len(evaluation.classes) > 20:
            del summary["classes"], summary["confusion_matrix"]
        return {"run": run.uri} | summary

    def _evaluate_foreign(self, context: Any) -> tuple["Run", Any]:
        from holdgate.steps.foreign import evaluate_foreign

        source = {"path": self._path(self.predictions), "query": ""} if self.predictions else {}
        overrides = merge(self._overrides, {"data": source, "predictions": {"spark": self.spark}})
        name = self.dag_id.lstrip(".-")[:100]
        job: Job
        if self.config:
            loaded = load_config(self._path(self.config), overrides)
            job, name, folder = loaded.config, loaded.config.name, loaded.folder
        elif overrides["rules"]:
            job, folder = parse_config(Config, merge({"name": name}, overrides), self.task_id), Path()
        else:
            job, folder = parse_config(Job, merge({}, overrides), self.task_id), Path()
        return evaluate_foreign(name, job, _setting(context, folder), _trigger(context))


class ValidateOperator(_RunOperator):
    """Judge the measurements with Great Expectations. Anything but an approval fails the task, with no retry.

    :param run: the output of an earlier step, or the run's URI.
    :param notifiers: Airflow notifiers to alert, besides the config's own targets.
    """

    operator_extra_links = (ReportLink(),)

    def step(self, context: Any) -> dict[str, Any]:
        from holdgate.steps.promote import needs_approval
        from holdgate.steps.validate import validate

        result = validate(run := self._open())
        self._show(result, metrics=False)
        summary: dict[str, Any] = {"run": run.uri}
        if result["kind"] == "training" and result["verdict"] == "approved":
            summary["needs_approval"] = needs_approval(run)
            result["promotion"] = "awaiting approval" if summary["needs_approval"] else None
        return self._fail_unless_approved(result, summary | self._conclude(run.config, result, context), context)


class PromoteOperator(_RunOperator):
    """Make the model the champion, only on a recorded approval of this exact file. Skips if nothing changed.

    :param run: the output of an earlier step, or the run's URI.
    :param name: the model's name. With it, a promotion updates `champion_asset(name)`.
    :param approval: the output of an ApprovalOperator, if the config asks for approval.
    :param notifiers: Airflow notifiers to alert, besides the config's own targets.
    """

    template_fields: Sequence[str] = ("run", "approval")

    def __init__(self, *, name: str | None = None, approval: Any = None, **kwargs: Any) -> None:
        self._asset = champion_asset(name) if name else None
        super().__init__(**kwargs | {"outlets": [*kwargs.get("outlets", []), *filter(None, [self._asset])]})
        self._name = name
        self.approval = approval

    def step(self, context: Any) -> dict[str, Any]:
        from holdgate.steps.promote import promote

        run, answer = self._open(), self.approval or {}
        if self._name not in (None, run.name):
            raise InputError(f"name is {self._name!r}, but the run is of {run.name!r}: the wrong Asset would fire.")
        person = answer["responded_by_user"]["name"] if answer.get("chosen_options") == ["Approve"] else None
        outcome = promote(run, person)
        summary = (
            {"run": run.uri}
            | outcome
            | self._conclude(run.config, run.folder.read_json("result.json") | outcome, context)
        )
        if outcome["promotion"] != "promoted":  # a skip, unlike a success, sends no Asset event
            raise AirflowSkipException(f"the champion stays as it is: this run's model is {outcome['promotion']}.")
        self.log.info("Version %s is the champion of %s.", outcome["version"], run.name)
        if self._asset:
            context["outlet_events"][self._asset].extra = {
                "name": run.name,
                "version": outcome["version"],
                "run": run.id,
            }
        return summary


class MonitorOperator(_StepOperator):
    """Judge the champion on newly labelled rows. Fails on a regression, and skips with too little to judge.

    :param config: the path of the model's YAML file.
    :param notifiers: Airflow notifiers to alert, besides the config's own targets.
    """

    template_fields: Sequence[str] = ("config",)
    operator_extra_links = (ReportLink(),)

    def __init__(self, *, config: str | Path, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.config = config

    def step(self, context: Any) -> dict[str, Any]:
        from holdgate.steps.monitor import monitor

        loaded: Loaded = load_config(self._path(self.config))
        result = monitor(loaded, _setting(context), _trigger(context))
        self._show(result)
        summary = self._conclude(loaded.config, result, context)
        if result["verdict"] == "inconclusive":
            raise AirflowSkipException(printable(result["reason"]))
        return self._fail_unless_approved(result, summary, context)


def _setting(context: Any, folder: Path = Path()) -> "Setting":
    from holdgate.data.sources import Setting

    # Manual and Asset-triggered runs may have no interval and no logical date, but every run has run_after.
    run = context["dag_run"]
    return Setting(folder, run.data_interval_start, run.data_interval_end or run.run_after, connection_url)


def _trigger(context: Any) -> "Trigger":
    from holdgate.steps.start import Trigger

    return Trigger(context["dag_run"].dag_id, context["run_id"])
