import json
import logging.handlers
import os
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from tests.helpers import Project, strict_json

settings.register_profile("seeded", derandomize=True, max_examples=120, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("HOLDGATE_", "MLFLOW_", "AIRFLOW")) and not name.startswith("HOLDGATE_TEST"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOLDGATE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def rendering_faults():
    """Reports fall back on plain text, which would hide a broken template from the tests."""
    faults = logging.handlers.BufferingHandler(100)
    logging.getLogger("holdgate.report").addHandler(faults)
    yield faults.buffer
    logging.getLogger("holdgate.report").removeHandler(faults)
    assert not [faults.format(record) for record in faults.buffer]


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return strict_json(self.out)


@pytest.fixture
def cli():
    from holdgate.cli import app

    def run(*arguments):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        return Ran(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@contextmanager
def collecting_webhook():
    """A local web server that collects Apprise's JSON messages, after refusing the next `refusals` of them."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            refused, server.refusals = server.refusals > 0, max(server.refusals - 1, 0)
            if not refused:
                server.messages.append(message)
            self.send_response(503 if refused else 200)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.refusals = [], 0
        server.url = f"json://bot:s3cret-word@127.0.0.1:{server.server_port}/s3cret-path"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def webhook():
    with collecting_webhook() as server:
        yield server


@pytest.fixture(scope="module")
def chat():
    """A webhook for the length of a module."""
    with collecting_webhook() as server:
        yield server
