"""A real, throwaway OpenSearch on loopback, for the demo, the tests and the benchmarks."""

import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Protocol

import urllib3

from sidecar.errors import BackendError, BackendTimeout, SidecarError

DEFAULT_VERSION = "3.5.0"
START_SECONDS = 300

SETTINGS = {
    "discovery.type": "single-node",
    # Otherwise a disk that is 90% full, however large, blocks new indices.
    "cluster.routing.allocation.disk.threshold_enabled": "false",
    # Otherwise garbage that the small heap has not yet collected counts as used, and requests get a 429.
    "indices.breaker.total.use_real_memory": "false",
}


class Node(Protocol):
    """One way to run the server. Its data and port outlive `stop`."""

    def start(self) -> None: ...
    def stop(self) -> None: ...
    def is_running(self) -> bool: ...
    def log(self) -> str: ...


@dataclass(frozen=True)
class LocalOpenSearch:
    url: str
    node: Node

    def start(self) -> None:
        """Return once every index can be searched."""
        self.node.start()
        if not wait_for(
            f"{self.url}/_cluster/health?wait_for_status=yellow&timeout=1s", self.node.is_running
        ):
            raise BackendError(f"OpenSearch stopped as it started. Its log ends: {self.node.log()[-1500:]}")

    def stop(self) -> None:
        self.node.stop()


@contextmanager
def running_opensearch(version: str = DEFAULT_VERSION, java_options: str = "") -> Iterator[LocalOpenSearch]:
    """In a container where a Docker engine answers, otherwise as a process. Nothing outlives the block."""
    if not (find_spec("rattler") and find_spec("testcontainers")):
        raise SidecarError('A local OpenSearch needs the demo extra. In the checkout: pip install ".[demo]"')
    from sidecar.demo.container import container_node, docker_answers
    from sidecar.demo.process import process_node

    port = free_port()
    make_node = container_node if docker_answers() else process_node
    with _unwinding_on_signals(), make_node(version, port, SETTINGS, java_options) as node:
        server = LocalOpenSearch(f"http://127.0.0.1:{port}", node)
        server.start()
        yield server


def free_port(wanted: int = 0) -> int:
    """Any free port, or `wanted`; OSError if that one is taken."""
    with socket.create_server(("127.0.0.1", wanted)) as listener:
        return int(listener.getsockname()[1])


def wait_for(url: str, is_running: Callable[[], bool]) -> bool:
    """True once `url` answers 200; false if its server stops first."""
    deadline = time.monotonic() + START_SECONDS
    while is_running():
        try:
            if urllib3.request("GET", url, retries=False, timeout=5).status == 200:
                return True
        except urllib3.exceptions.HTTPError:
            pass  # not listening yet
        if time.monotonic() > deadline:
            raise BackendTimeout(f"{url} did not answer within {START_SECONDS} s.")
        time.sleep(0.1)
    return False


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Make SIGTERM and a closed terminal act like Ctrl-C, so that `with` blocks clean up."""
    with ExitStack() as restore:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                restore.callback(signal.signal, number, signal.SIG_DFL)
        yield
