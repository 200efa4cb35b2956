"""Adds the Models page and the report tab to Airflow."""

from airflow.plugins_manager import AirflowPlugin

from holdgate.airflow import pages


class HoldgatePlugin(AirflowPlugin):
    name = "holdgate"
    fastapi_apps = pages.APPS
    external_views = pages.VIEWS
