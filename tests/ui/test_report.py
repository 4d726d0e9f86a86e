"""The report that `shoc cluster --html` writes: one file, whose rows can be found, told apart and read."""

import json
import random

import pytest
from playwright.sync_api import expect

import sidecar
from sidecar.ui.report import is_report, render_report
from tests.ui.articles import EACH, articles
from tests.ui.test_hostile_text import HOSTILE, INJECTED

FIRST_ID = 2**60  # JavaScript holds only every 256th number here
LONG_TEXT = "How do I centre a <div>?\n\n" + "Nothing helps. " * 60 + "Not even an okapi."


@pytest.fixture(scope="module")
def rows():
    rows = [
        {"title": row["title"], "snippet": [row["body"]], "url": row["url"]}
        for row in [*HOSTILE, *articles()]
    ]
    rows.append({"title": "", "snippet": LONG_TEXT, "date": "2024-02-03", "fields": {"team": "Web Design"}})
    return [row | {"id": FIRST_ID + position} for position, row in enumerate(rows)]


@pytest.fixture(scope="module")
def result(rows):
    """As for a large file, the rows are clustered in another order than they are listed in."""
    result = sidecar.cluster(random.Random(0).sample(rows, len(rows)), query="jaguar", map=True).to_dict()
    for topic in result["clusters"]:
        topic["documents"].sort()
    result["clusters"][0]["label"] = "</script><img src=x onerror=alert(6)>"
    return result


@pytest.fixture
def report(visit, rows, result, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(render_report(rows, result, "</title><b>{script} & co</b>"), "utf-8")
    return visit(path.as_uri())


def test_a_report_is_one_file_that_shows_every_row_as_text(report, rows, result):
    page = report.page
    expect(page).to_have_title("</title><b>{script} & co</b>")
    expect(report.tally).to_have_text(f"{len(rows)} hits")
    assert report.topics() == {topic["label"]: len(topic["documents"]) for topic in result["clusters"]}
    expect(page.locator(".tile", has_text="<img src=x")).to_be_visible()
    expect(page.locator(INJECTED)).to_have_count(0)
    saved = json.loads(report.download("Export JSON"))
    assert [document["id"] for document in saved["documents"]] == [str(row["id"]) for row in rows]
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0


def test_a_dot_leads_to_the_page_with_its_row_and_a_reload_stays_there(report, rows):
    report.press("Map")
    for position in (15, 60, 100):
        report.page.locator(f".dot[data-hit='{position}']").dispatch_event("click")
        expect(report.page.locator(".hit.pointed .where")).to_contain_text(f"id {rows[position]['id']}")
    listed = report.keys()
    report.reload()
    assert report.keys() == listed
    expect(report.page.locator(".map")).to_be_visible()


def test_a_row_is_found_by_any_word_or_its_id_and_read_whole(report, rows):
    report.search("guit* OR sedan NOT luxury")
    assert list(report.topics().values()) == [EACH]
    for query in ("design", str(rows[-1]["id"]), "okapi"):
        report.search(query)
        assert report.keys() == [str(len(rows) - 1)]
    expect(report.hits.locator("mark")).to_have_text("okapi")
    report.hits.locator("h3 button").click()
    expect(report.dialog.locator("dd")).to_have_text("Web Design")
    assert report.dialog.locator(".text").inner_text() == LONG_TEXT
    report.press("Close")
    report.search("zebra")
    expect(report.placard).to_contain_text("Nothing matches “zebra”")


@pytest.mark.one_browser
def test_a_report_of_nothing_opens(visit, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(render_report([], sidecar.cluster([], map=True).to_dict(), "Empty"), "utf-8")
    report = visit(path.as_uri())
    report.press("Map")
    expect(report.tally).to_have_text("0 hits")


def test_html_loses_its_tags_and_keeps_its_paragraphs():
    page = render_report([{"snippet": "<p>One <b>cat</b>.</p><p>Two &amp; more.</p>"}], {"clusters": []}, "")
    assert r'"snippet":"One cat.\n\nTwo & more."' in page


def test_only_a_report_is_taken_for_one(tmp_path):
    path = tmp_path / "page.html"
    path.write_text(render_report([], {"clusters": []}, "Empty"), "utf-8")
    assert is_report(path)
    path.write_text("<!doctype html><h1>Our annual report</h1>")
    assert not is_report(path)
