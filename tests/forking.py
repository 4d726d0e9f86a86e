"""A `shoc` command in a process of its own, forked from one that has the engine loaded already."""

import multiprocessing
import os
import sys
from multiprocessing.context import ForkServerProcess

from sidecar.cli.main import main


class ForkedCommand(ForkServerProcess):
    """Starts at once, and is then handled like a `subprocess.Popen`."""

    def __init__(self, arguments, environment, log_file):
        super().__init__(target=_run, args=(arguments, environment, log_file))
        multiprocessing.set_forkserver_preload(["tests.warm_engine"])
        self.start()

    def poll(self):
        return self.exitcode

    def wait(self, timeout=None):
        self.join(timeout)
        assert self.exitcode is not None, f"Still running after {timeout} s."
        return self.exitcode


def _run(arguments, environment, log_file):
    with log_file.open("a") as log:
        for stream in sys.stdout, sys.stderr:
            os.dup2(log.fileno(), stream.fileno())
    os.environ.clear()
    os.environ.update(environment)
    main(arguments, prog_name="shoc")
