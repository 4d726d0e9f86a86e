"""The explorer as deployed: under a path prefix, behind a password, with few rights, and with faults."""

import json
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.metasearch.front import CHALLENGE, FORBIDDEN, basic, running_front
from tests.serving import running_sidecar
from tests.ui.articles import EACH, articles, indexed
from tests.ui.explorer_page import ExplorerPage

PREFIX = "/team/search"


@pytest.fixture(scope="module")
def servers(backend_url, index):
    mirrored = [*articles(), *articles("https://blog.example")]
    with ExitStack() as stack:
        guard = stack.enter_context(running_front(backend_url))
        blog = stack.enter_context(
            indexed(backend_url, [a for a in mirrored if a.pop("_id").startswith("foot")])
        )
        sources = {"wiki": {"index": index}, "blog": {"index": blog}, "archive": {"index": "no-such-index"}}
        flags = ("--sources", json.dumps(sources), "--defaults", '{"size": 7, "exclude_labels": ["Dodos"]}')
        sidecar = stack.enter_context(running_sidecar(guard.url, *flags))
        yield SimpleNamespace(guard=guard, portal=stack.enter_context(running_front(sidecar.url, PREFIX)))


@pytest.fixture
def site(servers):
    """The browser talks to the `portal`; the `guard` stands for the backend's security."""
    for front in servers.guard, servers.portal:
        front.rule, front.seen = None, []
    return servers


@pytest.fixture
def enter(site, visit, index):
    def enter(state=None, **context):
        given = {"index": index, "q": "jaguar"} | (state or {})
        return visit(ExplorerPage.address(site.portal.url + PREFIX, given), **context)

    return enter


def search_only(index):
    def rule(seen):
        if seen.headers.get("authorization") != basic("alice", "wonder"):
            return CHALLENGE
        return None if seen.path.startswith(f"/{index}/_search") else FORBIDDEN

    return rule


def test_a_caller_who_may_only_search_works_under_a_prefix(site, visit, index):
    site.guard.rule = search_only(index)
    alice = {"username": "alice", "password": "wonder"}
    explorer = visit(f"{site.portal.url}{PREFIX}/_shoc/ui", http_credentials=alice)
    page = explorer.page
    expect(page.get_by_label("Query")).to_be_focused()
    expect(page.get_by_label("Index", exact=True)).to_be_hidden()
    page.get_by_label("Index name").fill(index)
    page.get_by_label("Query").fill("jaguar")
    explorer.press("Search")
    explorer.choose(explorer.label("football"))
    assert len(explorer.links()) == 10
    explorer.press("Copy as curl")
    command = page.get_by_label("The command").input_value()
    assert f"{site.portal.url}{PREFIX}/{index}/_search" in command
    assert "wonder" not in command
    assert all(seen.path.startswith(PREFIX) for seen in site.portal.seen)


def test_a_password_in_the_address_works_too(site, visit, index):
    site.guard.rule = site.portal.rule = lambda seen: None if "authorization" in seen.headers else CHALLENGE
    base = site.portal.url.replace("//", "//alice:wonder@") + PREFIX
    explorer = visit(ExplorerPage.address(base, {"index": index, "q": "jaguar"}))
    explorer.choose(explorer.label("football"))


def test_refusals_are_told_apart(site, enter, index):
    site.guard.rule = search_only(index)
    page = enter(http_credentials={"username": "alice", "password": "guess"}).page
    expect(page.locator(".failure h2")).to_have_text("Sign in to search")
    page = enter({"index": "payroll"}, http_credentials={"username": "alice", "password": "wonder"}).page
    expect(page.locator(".failure")).to_contain_text("You may not search here")


def test_a_failed_search_can_be_tried_again(site, enter):
    site.portal.rule = lambda seen: (502, {}, b"<h1>Bad gateway</h1>") if "_search" in seen.path else None
    explorer = enter()
    expect(explorer.page.get_by_role("alert")).to_contain_text("502")
    site.portal.rule = None
    explorer.press("Try again")
    expect(explorer.hits).to_have_count(10)


def test_hits_are_shown_when_their_clustering_fails(site, enter):
    site.guard.rule = lambda seen: (500, {}, b"{}") if b'"size":300' in seen.body else None
    explorer = enter({"view": "treemap"})
    expect(explorer.page.locator(".notice")).to_contain_text("There are no topics this time")
    explorer.press("Map")
    explorer.press("Next")
    expect(explorer.hits).to_have_count(10)


@pytest.mark.parametrize("unknown", [b"max_analyzer_offset", b"max_analyze"])
def test_servers_without_opensearchs_highlight_limit_are_searched_too(site, enter, unknown):
    def rule(seen):
        if unknown in seen.body:
            return (
                400,
                {},
                b'{"error":{"root_cause":[{"reason":"[highlight] unknown field [%s]"}]}}' % unknown,
            )
        seen.body = seen.body.replace(b"max_analyzed_offset", b"max_analyzer_offset")
        return None

    site.guard.rule = rule
    expect(enter().hits).to_have_count(10)


def test_a_slow_search_shows_progress_and_cannot_replace_a_later_one(site, enter):
    released = threading.Event()
    site.portal.rule = lambda seen: released.wait(30) and None if b"sedan" in seen.body else None
    explorer = enter({"q": None})
    page, query = explorer.page, explorer.page.get_by_label("Query")
    query.fill("sedan")
    query.press("Enter")
    expect(page.get_by_role("status", name="Searching")).to_be_visible()
    query.fill("jaguar")
    explorer.press("Search")
    with page.expect_event("requestfinished"):
        released.set()
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))")
    expect(explorer.tally).to_have_text(f"{4 * EACH} hits")


def test_the_servers_defaults_are_shown_and_kept(enter):
    explorer = enter()
    explorer.choose(football := explorer.label("football"))
    explorer.press("Hide this label")
    explorer.press("Tune")
    expect(explorer.page.locator("#option-size")).to_have_attribute("placeholder", "7")
    expect(explorer.page.locator("#option-exclude_labels")).to_have_value(f"Dodos\n{football}")


def test_meta_search_reports_each_source_and_digs_deeper(enter):
    explorer = enter({"q": None})
    page = explorer.page
    page.get_by_label("Query").fill("jaguar")
    page.get_by_label("Index", exact=True).select_option(label="All sources")
    expect(explorer.tally).to_have_text(f"{5 * EACH} hits")
    expect(page.locator(".notice")).to_contain_text("archive: The backend answered")
    expect(page.locator(".source-status", has_text="blog")).to_contain_text(f"{2 * EACH} hits")
    page.get_by_role("checkbox", name="archive").uncheck()
    expect(page.locator(".notice")).to_have_count(0)
    explorer.choose(explorer.label("football"))
    expect(explorer.hits.first.locator("h3 mark")).to_have_text("Jaguar")
    expect(page.locator(".where", has_text="blog, wiki").first).to_be_visible()
    explorer.press("Cluster within")
    expect(explorer.heading).to_contain_text("Within")
    expect(explorer.tally).to_have_text(f"{2 * EACH} hits")
    explorer.press("Tune")
    explorer.set_option("window_size", "50")
    expect(page.locator("#option-title")).to_have_count(0)
    expect(explorer.hits).to_have_count(10)
