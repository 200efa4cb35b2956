"""Commands that get a newcomer started."""

import json
import secrets
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import holdgate
from holdgate.cli.predictions import Positive, Sheet
from holdgate.cli.shell import Json, Reply
from holdgate.errors import InputError

_PACKAGE = Path(holdgate.__file__).parent
_PARTS = ("dags", "plugins", "include", "docker-compose.yml", "Dockerfile", ".dockerignore", "requirements/image.txt")
_SECRETS = (
    "POSTGRES_PASSWORD",
    "REDIS_PASSWORD",
    "S3_SECRET_KEY",
    "AIRFLOW_ADMIN_PASSWORD",
    "AIRFLOW_JWT_SECRET",
    "AIRFLOW_API_SECRET",
)
# With AIRFLOW_HOME here, Airflow writes its passwords, keys, database and logs beside the DAGs.
_IGNORED = (
    ".env",
    "__pycache__/",
    ".holdgate/",
    "/airflow.cfg",
    "/airflow.db*",
    "/airflow-*.err",
    "/airflow-*.log",
    "/airflow-*.out",
    "/airflow-*.pid",
    "/logs/",
    "/simple_auth_manager_passwords.json*",
    "/webserver_config.py",
)


def init(
    directory: Annotated[Path, Argument(help="Where to write the project. No existing file is changed.")],
    data: Annotated[
        str | None, Option(help="Your table, to write a starter config for in place of the examples.")
    ] = None,
    label: Annotated[str | None, Option(help="Its column of labels.")] = None,
    positive: Positive = None,
    sheet: Sheet = None,
    secrets_only: Annotated[bool, Option("--secrets-only", help="Write only .env, for docker compose.")] = False,
    as_json: Json = False,
) -> Reply:
    """Write a working Airflow project: dags/, plugins/, include/ and a compose file."""
    if bool(data) != bool(label):
        raise InputError("--data and --label go together.")
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file. Name a folder.")
    files = {} if secrets_only else project_files(examples=not data) | _vendored()
    config = "include/models/breast_cancer.yml"
    if data and label:
        from holdgate.cli.starter import starter_files

        starter = starter_files(data, label, positive, sheet, directory)
        files, config = files | starter, next(iter(starter))
    fernet = secrets.token_urlsafe(32) + "="
    files[".env"] = "".join(
        [*(f"{name}={secrets.token_hex(32)}\n" for name in _SECRETS), f"AIRFLOW_FERNET_KEY={fernet}\n"]
    ).encode()
    files[".gitignore"] = "".join(f"{pattern}\n" for pattern in _IGNORED).encode()

    kept = write_project(directory, files)
    shown = [f"Left as it was: {name}" for name in kept if not name.startswith("vendor/")] + [
        f"Wrote the project in {directory}."
    ]
    if data and (copy := f"include/data/{Path(data).name}") in files:
        shown.append(f"Runs read a copy of the table, {directory / copy}. Put new rows there, or change data.path.")
    if not secrets_only:
        shown += [
            f"  Try the gate:   holdgate run {directory / config}",
            f"  Start Airflow:  docker compose up, in {directory}",
        ]
    shown.append("Airflow will be at http://127.0.0.1:8080. Log in as admin, with the password in .env.")
    return Reply({"directory": str(directory), "config": str(directory / config), "kept": kept}, list(shown))


def project_files(examples: bool = True) -> dict[str, bytes]:
    # A wheel carries the project inside the package; a checkout has it at its root.
    root = _PACKAGE / "project" if (_PACKAGE / "project").is_dir() else _PACKAGE.parents[1]
    files = {
        name: content for part in _PARTS if examples or part != "include" for name, content in _read(root, part).items()
    }
    return files | {"Dockerfile": files["Dockerfile"].replace(b"src/holdgate", b"vendor/holdgate")}


def write_project(directory: Path, files: dict[str, bytes]) -> list[str]:
    """Returns the files that were already there."""
    kept = [name for name in files if (directory / name).exists()]
    for name in files.keys() - kept:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch(0o600 if name == ".env" else 0o666)
        (directory / name).write_bytes(files[name])
    return kept


def _vendored() -> dict[str, bytes]:
    """The image is built from this very copy of holdgate, not from whatever an index has under its name."""
    files = _read(_PACKAGE.parent, _PACKAGE.name)
    return {f"vendor/{name}": content for name, content in files.items() if not name.startswith("holdgate/project/")}


def _read(root: Path, part: str) -> dict[str, bytes]:
    paths = [
        path
        for path in [root / part, *(root / part).rglob("*")]
        if path.is_file() and "__pycache__" not in path.parts[-2:]
    ]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def schema() -> Reply:
    """Print the JSON Schema of a config, for editors."""
    from holdgate.config import Config

    return Reply({}, raw=json.dumps(Config.model_json_schema(), indent=1) + "\n")
