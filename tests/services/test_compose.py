"""What Docker Compose itself makes of the file that `holdgate init` writes."""

import pytest

from tests.services.deployment import compose_config

OWN = {"AWS_ACCESS_KEY_ID": "mine", "WAREHOUSE_URL": "sqlite:///warehouse.db"}


@pytest.fixture(params=["", "cluster"])
def profile(request):
    return request.param


@pytest.fixture
def services(cli, tmp_path, profile):
    cli("init", tmp_path)
    with (tmp_path / ".env").open("a") as file:
        file.writelines(f"{name}={value}\n" for name, value in OWN.items())
    return compose_config(tmp_path, profile)["services"]


def running(services, command):
    return [service for service in services.values() if command in " ".join(service.get("command") or [])]


def test_one_port_is_open_and_only_on_loopback(services):
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", [])] == ["127.0.0.1"]


def test_the_profile_alone_chooses_the_executor_and_the_store(services, profile):
    assert bool(running(services, "celery worker")) == bool(profile)
    for command in ("airflow scheduler", "airflow api-server", "airflow dag-processor"):
        [service] = running(services, command)
        settings = service["environment"]["AIRFLOW__CORE__EXECUTOR"], service["environment"].get("HOLDGATE_STORE_URL")
        assert settings == (("CeleryExecutor", "s3://holdgate") if profile else ("LocalExecutor", None))
        assert {"dags", "plugins", "include"} <= {volume["target"].split("/")[-1] for volume in service["volumes"]}
    assert "api-server" in services or services["cluster-api-server"]["networks"]["default"]["aliases"] == [
        "api-server"
    ]


def test_tasks_get_the_users_own_variables_and_their_own_s3(services, profile):
    [service] = running(services, "celery worker" if profile else "airflow scheduler")
    environment = service["environment"]
    assert OWN.items() <= environment.items() and not environment["AIRFLOW_ADMIN_PASSWORD"]
    assert [name for name in environment if name.startswith("AWS_")] == ["AWS_ACCESS_KEY_ID"]
