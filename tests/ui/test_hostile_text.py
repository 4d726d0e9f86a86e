"""Indexed text stays text: in the page, in a link and in a spreadsheet."""

import csv
import io
import re

import pytest
import urllib3
from playwright.sync_api import expect

from tests.ui.articles import indexed

TITLES = [
    '<img src=x onerror="alert(1)"> jaguar',
    "</script><script>alert(2)</script> jaguar <!-- <script>",
    '"><svg onload=alert(3)> jaguar &lt;b&gt;',
    '=HYPERLINK("http://evil.example","jaguar")',
    "+1+1 jaguar",
    "-1+1 jaguar",
    "@SUM(1) jaguar",
    " \t=1+1 jaguar",
    "jaguar;=1+1",
    'jaguar",=1+1\r\n=2+2',
]
URLS = [
    "javascript:alert(4)",
    " JaVaScript:alert(5)//http://x",
    "data:text/html,x",
    "//evil.example",
    "file:///etc",
]
TAGS = ["<b>bold</b>", "<img>"]
HOSTILE = [
    {"_id": f'="]{n}<', "title": title, "body": f"{title} and more words", "url": URLS[n % len(URLS)]}
    for n, title in enumerate(TITLES)
]
INJECTED = ":is(main, dialog) :is(img, script, svg[onload], iframe, b, a)"


@pytest.fixture(scope="module")
def hostile(backend_url):
    with indexed(backend_url, (each | {"tags": TAGS[n % 2]} for n, each in enumerate(HOSTILE))) as name:
        yield name


def test_markup_is_shown_as_it_is_and_only_http_is_linked(explore, hostile):
    explorer = explore({"index": hostile, "view": "map"})
    page = explorer.page
    assert sorted(page.locator(".hit h3").all_text_contents()) == sorted(title.strip() for title in TITLES)
    assert set(explorer.facet("tags")) == set(TAGS)
    page.locator(".dot").first.dispatch_event("pointerenter")
    expect(page.locator(".map-card")).to_contain_text("jaguar")
    page.locator(".hit h3 button", has_text="<img").click()
    expect(explorer.dialog.locator(".text")).to_contain_text("<img src=x")
    expect(page.locator(INJECTED)).to_have_count(0)


@pytest.mark.one_browser
def test_text_from_the_url_is_text_too(explore):
    for name in ("q", "index", "topic", "filter"):
        page = explore({"link": "none", name: "<img src=x onerror=alert(1)>:zebra"}).page
        expect(page.locator("main")).to_contain_text("<img src=x")
        expect(page.locator(INJECTED)).to_have_count(0)


@pytest.mark.one_browser
@pytest.mark.parametrize("name", ["_template", "..", "x/_doc/1?a=", "x#"])
def test_a_link_cannot_aim_the_search_at_another_api(explore, name):
    explorer = explore({"index": name})
    expect(explorer.page.locator(".failure")).to_be_visible()
    assert all(re.fullmatch(r"/x[^/]+/_(search|field_caps)", path) for path in explorer.api_paths())


@pytest.mark.one_browser
def test_no_exported_cell_is_a_formula(explore, hostile):
    text = explore({"index": hostile}).download("Export CSV").decode("utf-8-sig")
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        assert [cell for row in rows for cell in row if cell.lstrip().startswith(("=", "+", "-", "@"))] == []
    assert all(word in text for word in ("HYPERLINK", "SUM(1)", "2+2"))


def test_the_policy_stops_what_a_slip_would_let_through(explore, site, browser_name):
    policy = urllib3.request("GET", f"{site.url}/_shoc/ui/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    explorer = explore({"q": None})
    refused = pytest.raises(Exception, match=r"TrustedHTML|Sink type mismatch")
    with explorer.page.expect_event("console" if browser_name == "chromium" else "pageerror"), refused:
        explorer.page.evaluate("document.body.innerHTML = '<b>markup</b>'")
    explorer.faults.clear()
