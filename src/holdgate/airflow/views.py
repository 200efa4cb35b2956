"""The pages inside Airflow. Every route needs a login and the right to read the DAG concerned."""

import re
from functools import cache
from typing import Any

from airflow.api_fastapi.core_api.security import GetUserDep, requires_access_dag
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import HTMLResponse

from holdgate.airflow.links import base_path, report_path
from holdgate.errors import HoldgateError
from holdgate.report.html import ModelOverview, content_security_policy, render_models, render_notice
from holdgate.store.records.history import RunEntry
from holdgate.store.records.run import RunKind
from holdgate.store.registry import Registry
from holdgate.store.run import REPORT, Run

app = FastAPI(openapi_url=None, dependencies=[Depends(requires_access_dag("GET"))])


@app.exception_handler(HoldgateError)
def _store_failed(request: Request, error: HoldgateError) -> HTMLResponse:
    return _page(render_notice(str(error)), status=503)


@app.get("/dags/{dag_id}/report")
def report(dag_id: str, run_id: str) -> HTMLResponse:
    """The file is found through the registry, so nothing in the request is ever part of a path."""
    for entry in reversed(Registry().runs(dag_id=dag_id, dag_run_id=run_id.replace("\0", ""))):
        if (folder := Run(entry.name, entry.run).folder).has(REPORT):
            html = folder.read(REPORT).decode()
            # The report names its own script, so reports from other releases keep their slider.
            script = re.search(r"script-src '(sha256-[\w+/=]+)'", html[:500])
            return _page(html, script[1] if script else None, sandbox=True)
    return _page(
        render_notice("This run has no holdgate report. One is written when a gate reaches its verdict."), status=404
    )


@app.get("/models")
def models(request: Request, user: GetUserDep) -> HTMLResponse:
    registry, shown = Registry(), []
    may_read = cache(lambda dag_id: _may_read(dag_id, request, user))

    def visible(name: str, kind: RunKind) -> list[RunEntry]:
        entries = registry.runs(30, judged=True, name=name, kind=kind)
        return [entry for entry in entries if entry.dag_id and may_read(entry.dag_id)]

    for name, champion in registry.models().items():
        if runs := visible(name, RunKind.TRAINING) or visible(name, RunKind.PREDICTIONS):
            monitored = visible(name, RunKind.MONITOR)
            shown.append(ModelOverview(name, champion, runs, monitored[-1] if monitored else None))
    return _page(render_models(shown, _report_link))


def _report_link(entry: RunEntry) -> str:
    return base_path() + report_path(str(entry.dag_id), str(entry.dag_run_id))


def _may_read(dag_id: str, request: Request, user: Any) -> bool:
    try:
        requires_access_dag("GET", param_dag_id=dag_id)(request, user)
    except HTTPException:
        return False
    return True


def _page(html: str, script_hash: str | None = None, status: int = 200, sandbox: bool = False) -> HTMLResponse:
    # The sandbox gives a report an origin of its own, away from the login cookie.
    policy = (
        content_security_policy(script_hash)
        + "; frame-ancestors 'self'"
        + ("; sandbox allow-scripts" if sandbox else "")
    )
    headers = {
        "Content-Security-Policy": policy,
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-store",
    }
    return HTMLResponse(html, status, headers)
