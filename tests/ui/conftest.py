from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.ui.articles import articles, indexed
from tests.ui.explorer_page import ExplorerPage

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=20_000)  # only a failure waits this long


@pytest.fixture(scope="module")
def browser(chromium):
    # Not for the whole session: Playwright keeps an event loop running, which would upset other tests.
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=OFFLINE) as browser,
    ):
        yield browser


@pytest.fixture(scope="module")
def index(backend_url):
    with indexed(backend_url, articles()) as name:
        yield name


@pytest.fixture
def visit(browser):
    """Opens a page. A script error, a breach of the policy or a request to another site fails the test."""
    opened = []
    with ExitStack() as stack:

        def visit(url, **context):
            context = stack.enter_context(
                browser.new_context(**{"viewport": {"width": 1400, "height": 900}} | context)
            )
            opened.append(ExplorerPage(context.new_page(), url))
            return opened[-1]

        yield visit
    assert [fault for page in opened for fault in page.faults] == []


@pytest.fixture
def explore(visit, sidecar_url, index):
    def explore(parameters=None, **context):
        state = {"index": index, "q": "jaguar"} | (parameters or {})
        return visit(ExplorerPage.address(sidecar_url, state), **context)

    return explore
