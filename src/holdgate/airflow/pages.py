"""What the plugin registers."""

from typing import Any

from holdgate.airflow.links import PREFIX, REPORT_TAB, base_path


async def _app(scope: Any, receive: Any, send: Any) -> None:
    # Workers load plugins too, and should not pay for importing the API server.
    from holdgate.airflow.views import app

    await app(scope, receive, send)


APPS = [{"name": "holdgate", "app": _app, "url_prefix": PREFIX}]
VIEWS = [
    {"name": "Models", "href": f"{base_path()}{PREFIX}/models", "destination": "nav", "url_route": "holdgate-models"},
    {
        "name": "holdgate report",
        "href": f"{base_path()}{PREFIX}/dags/{{DAG_ID}}/report?run_id={{RUN_ID}}",
        "destination": "dag_run",
        "url_route": REPORT_TAB,
    },
]
