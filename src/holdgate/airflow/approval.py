"""Ask a person, for as long as the run is waiting for one."""

import os
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.sdk import exceptions

from holdgate.airflow.base import open_run
from holdgate.airflow.notifying import NotApproved


def approver(answer: Any, run_id: str) -> str | None:
    """An answer outlives a cleared split, and says nothing of the run that follows."""
    approved = answer and answer.get("chosen_options") == [ApprovalOperator.APPROVE]
    return answer["responded_by_user"]["name"] if approved and answer.get("run", run_id) == run_id else None


class ApproveOperator(ApprovalOperator):
    """No task can end another, so this one wakes now and then to see whether its question still stands."""

    template_fields: Sequence[str] = ("subject", "body", "run")

    def __init__(self, *, run: Any, **kwargs: Any) -> None:
        wake = timedelta(seconds=float(os.environ.get("HOLDGATE_APPROVAL_CHECK_SECONDS") or 300))
        # An execution_timeout from default_args would become the time allowed for an answer.
        kwargs |= {"execution_timeout": None, "response_timeout": wake}
        super().__init__(**kwargs)
        self.run = run

    def execute(self, context: Any) -> Any:
        self._skip_unless_asked()
        return super().execute(context)

    def execute_complete(self, context: Any, event: Any) -> Any:
        from holdgate.store.records.result import RunState
        from holdgate.store.registry import Registry

        if event.get("error_type") == "timeout":
            if not hasattr(exceptions, "TaskAwaitingInput"):  # before Airflow 3.3
                return self.execute(context)
            self._skip_unless_asked()
            # Asking afresh would void the form that someone has open.
            raise exceptions.TaskAwaitingInput(method_name="execute_complete", timeout=self.response_timeout)
        if event.get("chosen_options") == [self.REJECT]:
            person = event["responded_by_user"]["name"]
            Registry().change_state(open_run(self.run).id, RunState.REFUSED, person)
            raise NotApproved(f"refused by {person}.")
        return {**super().execute_complete(context, event), "run": open_run(self.run).id}

    def _skip_unless_asked(self) -> None:
        from holdgate.store.records.result import RunState
        from holdgate.store.registry import Registry

        [entry] = Registry().runs(run=open_run(self.run).id)
        if entry.state not in (RunState.AWAITING_APPROVAL, RunState.REFUSED):  # clearing a refusal asks again
            raise exceptions.AirflowSkipException(f"there is nothing to approve: this run is {entry.state}.")
