"""A fault that may pass is worth a retry; bad input is not."""

import gzip
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

from tests.helpers import free_port

FRAME = pd.DataFrame({"y": np.arange(400_000) % 2, "s": np.random.default_rng(0).random(400_000)})
COLUMNS = ["--label=y", "--score=s", "--json"]


@pytest.fixture
def web():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start, end = 0, len(server.content) - 1
            if ranged := server.ranges and self.headers["Range"]:
                start, end = map(int, ranged.removeprefix("bytes=").split("-"))
            part = server.content[start : end + 1]
            self.send_response(206 if ranged else server.status)
            self.send_header("Content-Length", len(part))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(part)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.content, server.ranges = 200, b"", False
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize(
    ("status", "code", "words"), [(503, 4, "503"), (429, 4, "429"), (403, 2, "403"), (404, 2, "no such file")]
)
def test_a_servers_status_decides_whether_to_retry(web, cli, name, status, code, words):
    web.status = status
    ran = cli("evaluate", f"{web.url}/{name}?sig=s3cret", *COLUMNS)
    assert ran.code == code and words in ran.err and "s3cret" not in ran.err + ran.out


def test_a_refused_connection_is_worth_a_retry(cli):
    assert cli("evaluate", f"http://127.0.0.1:{free_port()}/t.csv", *COLUMNS).code == 4


@pytest.mark.parametrize("ranges", [False, True])
def test_a_server_is_read_whether_or_not_it_sends_parts(web, cli, ranges):
    text, web.ranges = FRAME.to_csv(index=False).encode() if not ranges else FRAME[:9].to_csv().encode(), ranges
    for name, content, more, rows in [
        ("t.csv", text, [], 9 if ranges else len(FRAME)),
        ("t.csv.gz", gzip.compress(text, 0), [], 9 if ranges else len(FRAME)),
        ("t.parquet", FRAME.to_parquet(), [], len(FRAME)),
        ("t.parquet", FRAME.to_parquet(), ["--stream"], len(FRAME)),
    ]:
        web.content = content
        assert cli("evaluate", f"{web.url}/{name}", *COLUMNS, *more).json["rows"] == rows


def test_a_locked_database_is_worth_a_retry_and_a_wrong_query_is_not(project, cli, monkeypatch):
    monkeypatch.setenv("DB", f"sqlite:///{project.folder}/t.db?timeout=0.01")
    config = project.write(data={"path": None, "query": "select * from t", "url_env": "DB"})
    with closing(sqlite3.connect(project.folder / "t.db")) as other:
        assert cli("run", config).code == 2
        other.executescript("create table t (x); begin exclusive")
        ran = cli("run", config)
    assert ran.code == 4 and "locked" in ran.err
