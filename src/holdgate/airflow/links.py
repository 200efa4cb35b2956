"""Where holdgate's pages are, inside Airflow."""

from typing import Any
from urllib.parse import quote, urlsplit

from airflow.sdk import BaseOperatorLink, conf

PREFIX = "/holdgate"
REPORT_TAB = "holdgate-report"


def base_url() -> str:
    return (conf.get("api", "base_url", fallback="") or f"http://localhost:{conf.get('api', 'port')}").rstrip("/")


def base_path() -> str:
    """Links within a page use this, so they hold under any host name."""
    return urlsplit(base_url()).path


def report_path(dag_id: str, run_id: str) -> str:
    return f"{PREFIX}/dags/{quote(dag_id)}/report?run_id={quote(run_id, safe='')}"


def run_url(dag_id: str, run_id: str) -> str:
    """A page of Airflow's own, which asks whoever is logged out to log in."""
    return f"{base_url()}/dags/{quote(dag_id)}/runs/{quote(run_id, safe='')}"


class ReportLink(BaseOperatorLink):
    name = "Report"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return base_path() + report_path(ti_key.dag_id, ti_key.run_id)
