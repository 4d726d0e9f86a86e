"""Child processes that cannot outlive this one."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

_STOP_SECONDS = 30

# Our end of the child's standard input closes however we die, even by SIGKILL. Then its group is killed.
_WATCHED = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@" </dev/null 3<&-'


@contextmanager
def tethered(command: Sequence[str], **popen: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Run `command` for as long as the block. Then it is asked to stop, and what is left of it is killed."""
    watched = ["sh", "-c", _WATCHED, "sh", *command]
    with subprocess.Popen(watched, stdin=subprocess.PIPE, start_new_session=True, **popen) as process:
        try:
            yield process
        finally:
            try:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_STOP_SECONDS)
            finally:  # also on a second Ctrl-C
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
