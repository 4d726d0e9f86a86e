"""Each test runs in Chromium and in Firefox, unless it is marked `one_browser`."""

import json
import os
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import missing
from tests.metasearch.front import running_front
from tests.serving import PATIENT, running_sidecar
from tests.ui.articles import articles, indexed
from tests.ui.browsers import launch_chromium, launch_firefox
from tests.ui.explorer_page import ExplorerPage

DESKTOP = {"width": 1400, "height": 900}
SAVED_SET = {
    "format": 1,
    "fields": ["title", "body"],
    "topics": [{"label": "Things", "words": ["sedan", "guitar"]}, {"label": "Animals", "words": ["cat"]}],
}

expect.set_options(timeout=30_000)  # only a failure waits this long


def pytest_configure(config):
    config.addinivalue_line("markers", "one_browser: nothing in it depends on the browser")


def pytest_generate_tests(metafunc):
    if "browser_name" in metafunc.fixturenames:
        is_once = metafunc.definition.get_closest_marker("one_browser")
        metafunc.parametrize("browser_name", ["chromium"] if is_once else ["chromium", "firefox"])


@pytest.fixture(scope="session")
def firefox():
    names = [os.environ.get("SHOC_TEST_FIREFOX", "firefox-esr"), "firefox"]
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        missing("Install Firefox (apt-get install firefox-esr), or give its path in SHOC_TEST_FIREFOX")
    return path


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="package")
def tabs(request, chromium, downloads):
    """One tab in each browser, opened when first wanted. A new tab takes longer than most tests."""
    opened = {}
    # Not for the whole session: Playwright keeps an event loop running, which would upset other tests.
    with sync_playwright() as playwright, ExitStack() as stack:

        def tab(name):
            if name not in opened:
                launch = {"chromium": launch_chromium, "firefox": launch_firefox}[name]
                browser = stack.enter_context(
                    launch(playwright, request.getfixturevalue(name), downloads_path=downloads)
                )
                opened[name] = browser.new_context(viewport=DESKTOP).new_page()
            return opened[name]

        yield tab


@pytest.fixture
def visit(tabs, browser_name, downloads):
    """Opens a page. A script error, a breach of the policy or a request to another site fails the test.

    Options for a browser context, such as credentials, get the page a context of its own.
    """
    tab, faults = tabs(browser_name), []
    with ExitStack() as stack:

        def visit(url, *, viewport=DESKTOP, **context):
            stack.close()
            page = tab
            if context:
                page = stack.enter_context(tab.context.browser.new_context(**context)).new_page()
            if page.viewport_size != viewport:
                page.set_viewport_size(viewport)
            return stack.enter_context(ExplorerPage.opened(page, url, faults, downloads))

        yield visit
    assert faults == []


@pytest.fixture(scope="package")
def index(backend_url):
    with indexed(backend_url, articles()) as name:
        yield name


@pytest.fixture(scope="package")
def servers(backend_url, index, tmp_path_factory):
    """A sidecar with sources, defaults and a saved set. Its `guard` stands for the backend's security."""
    mirrored = [*articles(), *articles("https://blog.example")]
    posts = [
        post | {"link": post.pop("url"), "title": f"{post['title']} in a <div>"}
        for post in mirrored
        if post.pop("_id").startswith("foot")
    ]
    sets = tmp_path_factory.mktemp("sets")
    (sets / "kinds.json").write_text(json.dumps(SAVED_SET | {"indices": [index]}))
    with indexed(backend_url, ({k: v for k, v in p.items() if k != "url"} for p in posts)) as blog:
        sources = {"wiki": {"index": index}, "blog": {"index": blog}, "archive": {"index": "no-such-index"}}
        flags = ["--sources", json.dumps({name: each | {"timeout": 60} for name, each in sources.items()})]
        flags += ["--defaults", '{"size": 12, "exclude_labels": ["Dodos"]}', "--topic-sets", sets]
        with (
            running_front(backend_url) as guard,
            running_sidecar(guard.url, *flags, *PATIENT) as sidecar,
        ):
            yield SimpleNamespace(url=sidecar.url, guard=guard, blog=blog)


@pytest.fixture
def site(servers):
    servers.guard.rule, servers.guard.seen = None, []
    return servers


@pytest.fixture
def explore(visit, site, index):
    def explore(parameters=None, **how):
        state = {"index": index, "q": "jaguar"} | (parameters or {})
        return visit(ExplorerPage.address(site.url, state), **how)

    return explore
