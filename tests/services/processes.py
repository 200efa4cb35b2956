import contextlib
import shutil
import subprocess
import time

import psutil

SECRET = "s3cret-0f-the-services"


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on the PATH: see docs/development.md"
    return path


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.5)
    return value


class Processes:
    def __init__(self, logs):
        self.logs, self._started = logs, {}

    def start(self, name, command, environment=None):
        with (self.logs / f"{name}.log").open("w") as log:
            options = {"stdout": log, "stderr": log, "stdin": subprocess.DEVNULL, "cwd": self.logs, "env": environment}
            self._started[name] = subprocess.Popen(list(map(str, command)), **options)

    def kill(self, name):
        """With all its descendants, as a lost machine would."""
        parent = self._started.pop(name)
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in [psutil.Process(parent.pid), *psutil.Process(parent.pid).children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        parent.wait()

    def end_all(self):
        for name in reversed(list(self._started)):
            self.kill(name)
