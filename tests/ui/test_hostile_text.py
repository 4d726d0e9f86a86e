"""Indexed text stays text: in the page, in a link, in a spreadsheet and in a saved report."""

import csv
import io
import re

import pytest
import urllib3
from playwright.sync_api import expect

import sidecar
from sidecar.ui.report import render_report
from tests.ui.articles import articles, indexed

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
HOSTILE = [
    {"_id": f'="]{n}<', "title": title, "body": f"{title} and more words", "url": URLS[n % len(URLS)]}
    for n, title in enumerate(TITLES)
]
INJECTED = "main :is(img, script, svg[onload], iframe, b, a)"


@pytest.fixture(scope="module")
def index(backend_url):
    with indexed(backend_url, HOSTILE) as name:
        yield name


def test_markup_is_shown_as_it_is_and_only_http_is_linked(explore):
    explorer = explore({"view": "map"})
    page = explorer.page
    assert sorted(page.locator(".hit h3").all_text_contents()) == sorted(title.strip() for title in TITLES)
    for hit in explorer.hits.all():
        hit.get_by_role("button", name="Document").click()
        expect(hit.locator("pre")).to_contain_text("more words")
    page.locator(".dot").first.dispatch_event("pointerenter")
    expect(page.locator(".map-card")).to_contain_text("jaguar")
    expect(page.locator(INJECTED)).to_have_count(0)


def test_text_from_the_url_is_text_too(explore):
    for name in ("q", "index", "topic"):
        page = explore({name: "<img src=x onerror=alert(1)>zebra"}).page
        expect(page.locator("main")).to_contain_text("<img src=x")
        expect(page.locator(INJECTED)).to_have_count(0)


@pytest.mark.parametrize("name", ["_template", "..", "x/_doc/1?a=", "x#"])
def test_a_link_cannot_aim_the_search_at_another_api(explore, sidecar_url, name):
    explorer = explore({"index": name, "q": None})
    posted = []
    explorer.page.on("request", lambda sent: sent.method == "POST" and posted.append(sent.url))
    explorer.press("Search")
    expect(explorer.page.locator(".failure")).to_be_visible()
    assert all(re.fullmatch(rf"{sidecar_url}/x[^/?#]+/_search", url) for url in posted)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_exported_cell_is_a_formula(explore, separator):
    text = explore().export("CSV").decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))] == []
    assert all(word in text for word in ("HYPERLINK", "SUM(1)", "2+2"))


def test_the_policy_stops_what_a_slip_would_let_through(explore, sidecar_url):
    policy = urllib3.request("GET", f"{sidecar_url}/_shoc/ui/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    explorer = explore()
    with pytest.raises(Exception, match="TrustedHTML"):
        explorer.page.evaluate("document.body.innerHTML = '<b>markup</b>'")
    explorer.faults.clear()


def test_a_report_is_one_file_with_the_three_views(visit, tmp_path):
    rows = [*HOSTILE, *articles()]
    documents = [{"title": row["title"], "snippet": [row["body"]], "url": row["url"]} for row in rows]
    result = sidecar.cluster(documents, query="jaguar", map=True).to_dict()
    result["clusters"][0]["label"] = label = "</script><img src=x onerror=alert(6)>"
    title = "</title><b>{script} & co</b>"
    path = tmp_path / "report.html"
    path.write_text(render_report(documents, result, title), "utf-8")

    report = visit(path.as_uri())
    page = report.page
    expect(page).to_have_title(title)
    assert report.topics() == {topic["label"]: len(topic["documents"]) for topic in result["clusters"]}
    expect(page.locator(".tile", has_text=label)).to_be_visible()
    expect(report.hits).to_have_count(len(HOSTILE))
    expect(page.locator(INJECTED)).to_have_count(0)
    report.press("Map")
    expect(page.locator(".dot")).to_have_count(len(documents))
    report.choose(label)
    members = result["clusters"][0]["documents"]
    assert report.links_on_all_pages() == [rows[n]["url"] for n in members if n >= len(HOSTILE)]
    assert report.export("CSV").count(label.encode()) >= len(members)
    assert page.evaluate("performance.getEntriesByType('resource')") == []


def test_a_report_of_nothing_opens(visit, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(render_report([], sidecar.cluster([], map=True).to_dict(), "Empty"), "utf-8")
    report = visit(path.as_uri())
    report.press("Map")
    expect(report.tally).to_have_text("0 hits")
