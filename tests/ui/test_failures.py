"""When something is slow, down or forbidden, the page says what to do, and recovers."""

import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.metasearch.front import FORBIDDEN
from tests.ui.articles import EACH

pytestmark = pytest.mark.one_browser

DOWN = (502, {}, b"<h1>Bad gateway</h1>")


def refusal(status, kind, reason):
    return status, {}, json.dumps({"error": {"root_cause": [{"type": kind, "reason": reason}]}}).encode()


@pytest.mark.parametrize(
    ("state", "answer", "said"),
    [
        ({"index": "no-such-index"}, None, "Check the name of the index"),
        ({"index": None, "source": "nowhere"}, None, "There is no source"),
        ({}, refusal(400, "index_closed_exception", "closed"), "ask your administrator to open this one"),
        ({}, (401, {}, b""), "enter your user name and password"),
        ({}, (200, {}, b"<form>Sign in</form>"), "Sign in to search"),
        ({}, FORBIDDEN, "ask your administrator for access"),
        ({}, (429, {}, b""), "Wait a moment"),
    ],
)
def test_a_failure_says_what_the_reader_can_do(explore, site, state, answer, said):
    site.guard.rule = lambda seen: answer
    expect(explore(state).page.locator(".failure")).to_contain_text(said)


def test_a_refused_option_can_be_left_out(explore):
    explorer = explore({"options": '{"size": 0}'})
    expect(explorer.placard).to_contain_text("Option [size]")
    explorer.press("Search without filters and tuning")
    expect(explorer.hits).to_have_count(10)


@pytest.mark.parametrize("state", [{}, {"index": None}, {"index": None, "source": "wiki"}])
def test_a_page_that_was_loaded_while_the_backend_was_down_searches_once_it_is_back(
    explore, site, index, state
):
    site.guard.rule = lambda seen: DOWN
    explorer = explore(state)
    expect(explorer.placard).to_contain_text("The search server is not answering")
    listing = json.dumps({"aliases": [], "indices": [{"name": index, "attributes": []}]}).encode()
    site.guard.rule = lambda seen: (200, {}, listing) if "_resolve" in seen.path else None
    explorer.press("Search")
    expect(explorer.hits).to_have_count(10)


def test_a_cluster_without_indices_says_so(explore, site):
    site.guard.rule = lambda seen: (
        (200, {}, b'{"aliases":[],"indices":[]}') if "_resolve" in seen.path else FORBIDDEN
    )
    expect(explore({"index": None, "q": None}).placard).to_contain_text("There are no indices yet")


def test_a_teams_link_asks_for_nothing_that_the_read_role_is_denied(explore, index):
    explorer = explore()
    explorer.choose(explorer.label("football"))
    explorer.press("Tune")
    assert set(explorer.api_paths()) <= {f"/{index}/_search", f"/{index}/_field_caps", "/_shoc/openapi.json"}


def test_a_caller_who_may_only_search_types_the_name_and_is_refused_each_thing_once(explore, site, index):
    site.guard.rule = lambda seen: None if seen.path.startswith(f"/{index}/_search") else FORBIDDEN
    explorer = explore({"index": None, "q": None})
    expect(explorer.placard).to_contain_text(re.compile("Search, and see|Choose where to search"))
    explorer.page.locator(".picker summary").click()
    explorer.page.get_by_label("Index name").fill(index)
    explorer.page.keyboard.press("Enter")
    for query, count in (("jaguar", 4 * EACH), ("lovelace OR guitar", 2 * EACH + EACH // 2)):
        explorer.search(query)
        expect(explorer.tally).to_have_text(f"{count} hits")
    refused = [path for path in explorer.api_paths() if not path.endswith("/_search")]
    assert refused == ["/_resolve/index/*", "/_shoc/metasearch", f"/{index}/_field_caps"]


def test_hits_are_shown_when_their_clustering_and_their_filters_fail(explore, site):
    site.guard.rule = lambda seen: DOWN if b'"size":300' in seen.body or b"facet0" in seen.body else None
    explorer = explore({"view": "treemap"})
    expect(explorer.notices).to_contain_text("There are no topics this time")
    expect(explorer.page.locator(".filters")).to_contain_text("There are no filters this time")
    explorer.press("Map")
    explorer.press("Next")
    expect(explorer.hits).to_have_count(10)


@pytest.mark.parametrize(
    "refused",
    [
        {b"max_analyzer_offset": "unknown field [max_analyzer_offset]"},
        {
            b"max_analyzer_offset": "unknown field [max_analyzer_offset]",
            b"max_analyzed_offset": "unknown field [max_analyzed_offset]",
            b"regexp": "[regexp] queries are refused: 'search.allow_expensive_queries' is false.",
        },
    ],
)
def test_what_a_cluster_refuses_is_done_without(explore, site, refused):
    def rule(seen):
        for sign, reason in refused.items():
            if sign in seen.body:
                return refusal(400, "illegal_argument_exception", reason)
        seen.body = seen.body.replace(b"max_analyzed_offset", b"max_analyzer_offset")
        return None

    site.guard.rule = rule
    expect(explore().hits).to_have_count(10)


@pytest.fixture
def hanging(site):
    """Searches for "okapi" get no answer."""
    released = threading.Event()
    site.guard.rule = lambda seen: released.wait(60) and DOWN if b"okapi" in seen.body else None
    yield
    released.set()


@pytest.mark.usefixtures("hanging")
def test_superseded_searches_are_cancelled_and_leave_the_connections_free(explore):
    explorer = explore()
    for number in range(8):
        with explorer.page.expect_request("**/_search*"):
            explorer.query.fill(f"okapi {number}")
            explorer.query.press("Enter")
    explorer.search("guitar")
    expect(explorer.tally).to_have_text(f"{EACH} hits")


@pytest.mark.usefixtures("hanging")
def test_a_search_that_hangs_says_so_can_be_stopped_and_ends_by_itself(explore):
    explorer = explore(locale="en")  # a context of its own, for the clock
    page = explorer.page
    page.clock.install()
    explorer.query.fill("okapi")
    explorer.query.press("Enter")
    page.clock.fast_forward(5_000)
    explorer.button("Stop searching").click()
    explorer.button("Search again").click()
    page.clock.fast_forward(60_000)
    expect(explorer.placard).to_contain_text("The search took too long")


def test_meta_search_reports_each_source_and_digs_deeper(explore):
    explorer = explore({"q": None})
    page = explorer.page
    explorer.query.fill("jaguar")
    page.locator(".picker summary").click()
    explorer.press("All sources")
    expect(explorer.tally).to_have_text(f"{5 * EACH} hits")  # by their `url` and `link`, some are duplicates
    expect(explorer.notices).to_contain_text("“archive” is left out")
    expect(page.locator(".source-status", has_text="blog")).to_contain_text(f"{2 * EACH} hits")
    page.get_by_role("checkbox", name="archive").uncheck()
    explorer.reload()
    expect(page.get_by_role("checkbox", name="archive")).not_to_be_checked()
    expect(explorer.notices).to_have_count(0)
    explorer.choose(explorer.label("football"))
    expect(page.locator(".hit h3 a", has_text="in a <div>").first.locator("mark")).to_have_text("Jaguar")
    explorer.press("Cluster within")
    expect(explorer.heading).to_contain_text("Within")
    expect(explorer.tally).to_have_text(f"{2 * EACH} hits")
    explorer.press("Tune")
    expect(page.locator("#option-window_size")).to_be_visible()
    expect(page.locator("#option-title")).to_have_count(0)


def test_meta_search_gives_the_true_total_and_takes_a_forbidden_source_for_no_outage(explore, site):
    site.guard.rule = lambda seen: FORBIDDEN if site.blog in seen.path else None
    explorer = explore({"index": None, "source": ["wiki", "blog"], "options": '{"window_size": 50}'})
    expect(explorer.tally).to_have_text(f"the best 50 of {4 * EACH} hits")
    expect(explorer.page.locator(".source-status small")).to_have_text([f"{4 * EACH} hits", "no access"])
    expect(explorer.notices).to_have_count(0)
