"""A real `shoc serve` process, for tests and benchmarks."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.forking import ForkedCommand

# For a test that expects topics, however busy the machine is.
PATIENT = ("--time-budget", 60)


@dataclass
class Sidecar:
    process: subprocess.Popen | ForkedCommand
    log_file: Path
    url: str = ""

    @property
    def log(self):
        return self.log_file.read_text()

    def events(self, name):
        lines = [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["event"] == name]

    def workers(self):
        return psutil.Process(self.process.pid).children()


def serve_command(*flags):
    return [sys.executable, "-m", "sidecar", "serve", *map(str, flags)]


def clean_environment(env=None):
    """This process's variables without its own SHOC_* settings, plus `env`."""
    return {name: value for name, value in os.environ.items() if not name.startswith("SHOC_")} | (env or {})


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s."
        time.sleep(0.01)
    return outcome


@contextmanager
def running_sidecar(backend_url, *flags, env=None):
    """Serves on a free port, with one worker unless `flags` say otherwise."""
    flags = ("--backend", backend_url, "--port", 0, "--workers", 1, *flags)
    with tempfile.NamedTemporaryFile(prefix="shoc-log-") as log:
        process = _start(flags, env, log)
        sidecar = Sidecar(process, Path(log.name))

        def started():
            assert process.poll() is None, f"shoc serve ended:\n{sidecar.log}"
            listening = sidecar.events("listening")
            return listening and len(sidecar.events("worker_ready")) >= listening[0]["workers"]

        try:
            wait_until(started)
            sidecar.url = sidecar.events("listening")[0]["url"]
            yield sidecar
        finally:
            if process.poll() is None:  # SIGINT waits for no request, but is heeded only once it serves
                os.kill(process.pid, signal.SIGINT if sidecar.url else signal.SIGKILL)
            process.wait()


def _start(flags, env, log):
    """A fork saves a second. Benchmarks need a new interpreter, as do variables that Python reads itself."""
    if env is None and "PYTEST_CURRENT_TEST" in os.environ:
        return ForkedCommand(["serve", *map(str, flags)], clean_environment(), Path(log.name))
    return subprocess.Popen(serve_command(*flags), stdout=log, stderr=log, env=clean_environment(env))
