"""The OpenSearch that tests and benchmarks talk to."""

import os
from contextlib import contextmanager

from sidecar.demo.opensearch import DEFAULT_VERSION, running_opensearch

VERSION = os.environ.get("SHOC_TEST_VERSION") or DEFAULT_VERSION

# A test's server stops before Java's optimising compiler or its parallel collector has paid off.
# Benchmarks do without these options, which would make a busy server slower than a real one.
SHORT_LIVED = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=160m -XX:-UseG1GC -XX:+UseSerialGC"
    " -XX:-AlwaysPreTouch -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)


@contextmanager
def chosen_backend(variable="SHOC_TEST_BACKEND", java_options=""):
    """The URL in `variable`, or else that of a server which runs for as long as the block."""
    if url := os.environ.get(variable):
        yield url.rstrip("/")
    else:
        with running_opensearch(VERSION, java_options) as server:
            yield server.url
