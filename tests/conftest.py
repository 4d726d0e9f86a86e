import os
import shutil
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from opensearchpy import OpenSearch

from tests.backend import SHORT_LIVED, chosen_backend

# The same examples on every run, and no verdict that depends on how busy the machine is.
settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

# The explorer's files stay together, since a worker that leaves that folder closes its browsers.
LONGEST = ("tests/demo/", "tests/ui/", "tests/search/metasearch/", "tests/web/")


def pytest_configure(config):
    config.addinivalue_line("markers", "end_to_end: talks to a real OpenSearch")
    config.addinivalue_line("markers", "install: downloads the dependencies into a new environment")
    config.addinivalue_line("markers", "browser: drives a browser or Node.js")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Parallel workers, which start after this, share one server."""
    config = session.config
    if config.pluginmanager.hasplugin("dsession") and "not end_to_end" not in config.option.markexpr:
        server = ExitStack()
        config.add_cleanup(server.close)
        os.environ["SHOC_TEST_BACKEND"] = server.enter_context(chosen_backend(java_options=SHORT_LIVED))


def pytest_itemcollected(item):
    if not {"backend_url", "second_backend_url"}.isdisjoint(item.fixturenames):
        item.add_marker("end_to_end")
    if not {"chromium", "firefox", "node"}.isdisjoint(item.fixturenames):
        item.add_marker("browser")


def pytest_collection_modifyitems(items):
    """Long files first, or one worker would begin the last of them as the others end."""

    def rank(item):
        return next((n for n, start in enumerate(LONGEST) if item.nodeid.startswith(start)), len(LONGEST))

    items.sort(key=rank)


@pytest.fixture(scope="session")
def backend_url():
    with chosen_backend(java_options=SHORT_LIVED) as url:
        yield url


@pytest.fixture(scope="session")
def second_backend_url():
    with chosen_backend("SHOC_TEST_SECOND_BACKEND", SHORT_LIVED) as url:
        yield url


@pytest.fixture(scope="session")
def backend(backend_url):
    """A client that goes straight to OpenSearch."""
    with OpenSearch(backend_url, timeout=60) as client:
        yield client


@pytest.fixture(scope="session")
def sidecar_url(backend_url):
    from tests.serving import PATIENT, running_sidecar

    with running_sidecar(backend_url, *PATIENT) as sidecar:
        yield sidecar.url


@pytest.fixture
def index_name(backend):
    """A name that no other test uses. Every index that begins with it is deleted afterwards."""
    name = f"test-{uuid.uuid4().hex[:12]}"
    yield name
    backend.indices.delete(index=f"{name}*")


@pytest.fixture(scope="session")
def node():
    """The path of Node.js, with the packages of tests/package.json installed."""
    path = shutil.which("node")
    if not path or not (Path(__file__).parent / "node_modules").is_dir():
        missing("Install Node.js 20 or later, then run: npm install --prefix tests")
    return path


@pytest.fixture(scope="session")
def chromium():
    """The path of Chromium or Chrome."""
    names = [os.environ.get("SHOC_TEST_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        missing("Install Chromium (apt-get install chromium), or give its path in SHOC_TEST_CHROMIUM")
    return path


def missing(remedy):
    """A laptop may lack a program. CI may not: there, a skipped test would hide a fault."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(remedy)
