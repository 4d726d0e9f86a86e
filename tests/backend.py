"""The OpenSearch that tests and benchmarks talk to."""

import os
from contextlib import contextmanager

from sidecar.demo.opensearch import DEFAULT_VERSION, running_opensearch

VERSION = os.environ.get("SHOC_TEST_VERSION") or DEFAULT_VERSION


@contextmanager
def chosen_backend(variable="SHOC_TEST_BACKEND"):
    """The URL in `variable`, or else that of a server which runs for as long as the block."""
    if url := os.environ.get(variable):
        yield url.rstrip("/")
    else:
        with running_opensearch(VERSION) as server:
            yield server.url
