"""What all of holdgate's DAGs and operators share."""

import logging
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.sdk import DAG, BaseOperator
from airflow.sdk.exceptions import AirflowFailException

from holdgate.airflow.connections import connection_engine
from holdgate.airflow.links import REPORT_TAB, run_url
from holdgate.airflow.notifying import NotApproved, Notifier, targets
from holdgate.config import Config
from holdgate.errors import InputError, PromotionRefused, printable

if TYPE_CHECKING:
    from holdgate.store.records.result import Result
    from holdgate.store.run import Run
    from holdgate.tables.sources import ReadContext

XCom = dict[str, object]


def new_dag(dag_id: str, description: str, default_args: Mapping[str, object], **options: Any) -> DAG:
    options.setdefault("max_active_runs", 1)
    return DAG(
        dag_id,
        description=description[:2000],
        start_date=datetime(2025, 1, 1, tzinfo=UTC),
        catchup=False,
        default_args=dict(default_args),
        tags=["holdgate"],
        auto_register=False,
        **options,
    )


def open_run(output: Any) -> "Run":
    from holdgate.store.run import Run

    return Run.at(output.get("run") if isinstance(output, Mapping) else output)


def read_context(context: Any, folder: Path = Path()) -> "ReadContext":
    from holdgate.tables.sources import ReadContext

    # Manual and Asset-triggered runs may have no interval and no logical date, but every run has run_after.
    run = context["dag_run"]
    return ReadContext(folder, run.data_interval_start, run.data_interval_end or run.run_after, connection_engine)


class StepOperator(BaseOperator):
    ui_color = "#d7ebf7"
    starts: str | None = None  # the kind of run that this task begins, if it does

    def __init__(self, *, notifiers: Sequence[Notifier] = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.notifiers = notifiers

    def execute(self, context: Any) -> XCom:
        logging.getLogger("great_expectations").setLevel(logging.WARNING)
        try:
            return self.step(context)
        except Exception as error:
            context["exception"] = error  # for callbacks, to which dag.test() on Airflow 3.2 does not pass it
            if isinstance(error, InputError | PromotionRefused):  # a retry would end the same way
                raise AirflowFailException(str(error)) from None
            raise

    def step(self, context: Any) -> XCom:
        raise NotImplementedError

    def _path(self, path: str | Path) -> str:
        """Relative paths start at the DAG's file."""
        return str(path) if "://" in str(path) else str(Path(self.dag.fileloc).parent / path)

    def _show(self, result: "Result", metrics: bool = True) -> None:
        from holdgate.report.terminal import as_log, result_view

        self.log.info("\n%s", as_log(result_view(result, metrics)))

    def _conclude(self, config: Config, result: "Result", context: Any) -> XCom:
        from holdgate.notify.announce import conclude

        link = f"{run_url(self.dag_id, context['run_id'])}/plugin/{REPORT_TAB}"
        result = conclude(config, result, targets(config.alerts, self.notifiers, context), link)
        return {"delivery_failures": result.delivery_failures}

    def _fail_unless_approved(self, result: "Result", summary: XCom, context: Any) -> XCom:
        summary = summary | {"verdict": str(result.verdict), "reason": result.reason[:2000], "report": result.report}
        if result.approved:
            return summary
        context["ti"].xcom_push("return_value", summary)
        raise NotApproved(f"{result.verdict}: {printable(result.reason)}")


class RunOperator(StepOperator):
    template_fields: Sequence[str] = ("run",)

    def __init__(self, *, run: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.run = run
