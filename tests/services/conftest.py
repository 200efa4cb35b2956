"""Real servers, on loopback, for the length of the test run. A missing program is a failure, not a skip."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest
import s3fs
from playwright.sync_api import sync_playwright

from tests.helpers import free_port
from tests.services.processes import SECRET, Processes, program, wait_for


class Postgres:
    def __init__(self):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp())
        self._bin = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None) or Path(program("initdb")).parent
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        (self.folder / "password").write_text(SECRET)
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-U", "airflow", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--no-sync")

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c max_connections=200"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def new_database(self):
        name, server = f"test_{uuid.uuid4().hex}", f"postgresql://airflow:{SECRET}@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"create database {name}")
        return f"{server}/{name}".replace("postgresql", "postgresql+psycopg")

    def _run(self, name, *arguments):
        command = [self._bin / name, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    server.start()
    yield server
    server.stop()
    shutil.rmtree(server.folder)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    started = Processes(tmp_path_factory.mktemp("logs"))
    yield started
    started.end_all()


@pytest.fixture(scope="module")
def redis(processes):
    port = free_port()
    processes.start(
        "redis", [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--requirepass", SECRET, "--save", ""]
    )
    wait_for(lambda: listening(port))
    return f"redis://:{SECRET}@127.0.0.1:{port}/0"


@pytest.fixture(scope="module")
def mariadb(processes, tmp_path_factory):
    """The URL of an empty database."""
    port, folder = free_port(), tmp_path_factory.mktemp("mariadb")
    options = ["--no-defaults", f"--datadir={folder / 'data'}", f"--user={getpass.getuser()}"]
    subprocess.run([program("mariadb-install-db"), *options, "--skip-test-db"], check=True, capture_output=True)
    (folder / "init.sql").write_text(
        f"create database shop;\ngrant all on shop.* to reader@'127.0.0.1' identified by '{SECRET}';\n"
    )
    options += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/s", f"--init-file={folder}/init.sql"]
    processes.start("mariadb", [shutil.which("mariadbd") or program("/usr/sbin/mariadbd"), *options])
    wait_for(lambda: listening(port))
    return f"mysql://reader:{SECRET}@127.0.0.1:{port}/shop"


@pytest.fixture(scope="module")
def s3(processes, tmp_path_factory):
    """The environment that reaches a SeaweedFS with a bucket named lake."""
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    keys = {"AWS_ACCESS_KEY_ID": "holdgate", "AWS_SECRET_ACCESS_KEY": SECRET}
    options = ["-s3", "-s3.port.iceberg=0", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    options += ["-master.volumeSizeLimitMB=1024", "-volume.max=0", f"-dir={tmp_path_factory.mktemp('s3')}"]
    command = [program("weed"), "server", *options, *(f"-{name}={port}" for name, port in ports.items())]
    processes.start("s3", command, os.environ | keys)
    wait_for(lambda: listening(ports["s3.port"]))
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    s3fs.S3FileSystem(key="holdgate", secret=SECRET, endpoint_url=endpoint).makedirs("lake", exist_ok=True)
    return keys | {"AWS_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_DISABLED": "true"}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A page that notes console errors, and notes and blocks every request that would leave this machine."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, locale="en-US")
    page = context.new_page()
    page.errors, page.outside = [], []
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("dialog", lambda dialog: page.errors.append(dialog.message) or dialog.dismiss())
    local = ("http://127.0.0.1", "file:", "data:")
    context.route(
        lambda url: not url.startswith(local), lambda route: page.outside.append(route.request.url) or route.abort()
    )
    yield page
    context.close()
