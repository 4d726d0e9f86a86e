"""Topics over every match: true counts, trends, and topic sets made and used."""

import csv
import io
import json
import re

import pytest
from playwright.sync_api import expect

from sidecar.sets.files import read_set
from sidecar.sets.format import by_label
from tests.ui.articles import EACH, articles, indexed

SMALL_WINDOW = {"window_size": 60, "sample_size": 60}
RISING = """async (cases) => {
    const { growthOf } = await import("./findings/trends.js");
    return cases.map(([counts, totals]) => String(growthOf(counts, totals.map((total) => ({ total })))));
}"""


@pytest.fixture(scope="module")
def year(backend_url):
    """Guitars come up in December, the other subjects all year round, and one article in 1970."""

    def dated(article, number):
        month = 12 if article["subject"] == "guitars" else number // 4 % 12 + 1
        return article | {"_id": number, "modified": f"2024-{month:02}-15"}

    documents = [dated(article, number) for number, article in enumerate([*articles(), *articles()])]
    with indexed(
        backend_url, [*documents, documents[0] | {"_id": "stray", "modified": "1970-01-01"}]
    ) as name:
        yield name


@pytest.mark.one_browser
def test_counting_all_covers_every_match_in_the_tree_the_list_and_the_export(explore):
    explorer = explore({"options": json.dumps(SMALL_WINDOW)})
    assert explorer.topics()[explorer.label("football")] <= EACH
    explorer.press(f"Count all {4 * EACH} hits")
    expect(explorer.page.locator(".facts")).to_contain_text(f"topics in {4 * EACH} hits")
    counts = explorer.topics()
    explorer.choose(football := explorer.label("football"))
    chips = explorer.on_all_pages(explorer.page.locator(".chips").all_text_contents)
    assert sum(football in each for each in chips) == len(chips) == counts[football] == EACH
    explorer.press("All results")
    rows = list(csv.DictReader(io.StringIO(explorer.download("Export CSV").decode("utf-8-sig"))))
    assert {label: sum(label in row["topics"].split(" | ") for row in rows) for label in counts} == counts
    explorer.press("Only the best hits")
    expect(explorer.page.locator(".facts")).to_contain_text("the best 60 of")


def test_trends_put_the_rising_topic_first_and_lead_to_a_period(explore):
    explorer = explore({"view": "trends"})
    page, rows = explorer.page, explorer.page.locator(".trend.coloured")
    expect(page.locator(".trends header p")).to_contain_text("1 topic is rising")
    expect(rows.first).to_contain_text(re.compile("guitar.*new", re.IGNORECASE))
    bars = rows.first.locator("i").evaluate_all("bars => bars.map(bar => bar.title)")
    assert sum(int(title.split()[-2]) for title in bars) == EACH
    rows.first.locator("i").nth(-2).click()
    explorer.settle()
    expect(explorer.tally).to_have_text(bars[-2].partition(": ")[2])


@pytest.mark.one_browser
def test_what_is_new_is_set_against_all_times(explore, year):
    explorer = explore({"index": year, "view": "trends"})
    explorer.press("What is new since then?")
    first = explorer.page.locator(".tree .coloured").first
    assert float(first.locator(".badge").text_content().rstrip("×")) > 2
    first.click()
    explorer.settle()
    assert {address.split("/")[3] for address in explorer.links()} == {"guitars"}
    explorer.page.locator(".refinement").click()
    expect(explorer.tally).to_have_text(f"{8 * EACH + 1} hits")


@pytest.mark.one_browser
def test_only_a_growing_share_that_is_no_accident_counts_as_rising(explore):
    cases = {
        "3": ([10, 10, 10, 30], [100] * 4),
        "Infinity": ([0, 0, 0, 9], [100] * 4),
        "0, in a busy period": ([10, 10, 10, 50], [100, 100, 100, 500]),
        "0, by chance": ([1, 2, 1, 3], [100] * 4),
        "0, with nothing before": ([0, 0, 0, 9], [0, 0, 0, 100]),
    }
    found = explore({"q": None}).page.evaluate(RISING, list(cases.values()))
    assert [float(each) for each in found] == pytest.approx([float(name.split(",")[0]) for name in cases])


@pytest.mark.one_browser
def test_a_stray_date_does_not_squeeze_the_trends(explore, year):
    page = explore({"index": year, "view": "trends"}).page
    expect(page.locator(".axis")).to_contain_text("1 Jan 2024")
    expect(page.locator(".trends .hint")).to_contain_text("1 hit has no date in this span")


def test_topics_are_renamed_merged_dropped_and_downloaded_as_a_set(explore, backend, index, tmp_path):
    explorer = explore()
    explorer.press("Save topics")

    def control(verb, word):
        return explorer.dialog.get_by_label(re.compile(f"^{verb} [^›]*{word}[^›]*$", re.IGNORECASE))

    explorer.type(control("Rename", "sedan"), "Things")
    control("Keep", "football").click()
    control("Merge", "guitar").select_option(label="Into Things")
    explorer.press("Close")
    explorer.press("Save topics")
    merged = explorer.dialog.locator("li", has=explorer.page.get_by_label(re.compile("^Rename.*sedan", re.I)))
    expect(merged.locator(".count")).to_have_text(str(2 * EACH))
    (path := tmp_path / "mine.json").write_bytes(explorer.download("Download"))
    explorer.press("Undo all edits")
    expect(control("Keep", "football")).to_be_checked()
    saved = json.loads(path.read_text())
    assert len(saved["found"]) == len(saved["topics"]) + 1
    queries = by_label(read_set(path).tree())
    counts = {
        label: backend.count(index=index, body={"query": query})["count"] for label, query in queries.items()
    }
    assert counts["Things"] == 2 * EACH
    assert not any("football" in label.lower() for label in counts)


@pytest.mark.one_browser
def test_a_served_set_is_a_filter_and_a_field(explore):
    explorer = explore()
    assert explorer.facet("Saved topics: kinds") == {"Things": 2 * EACH, "Animals": EACH}
    explorer.tick("Animals")
    assert {address.split("/")[3] for address in explorer.links()} == {"cats"}
    expect(explore({"q": "kinds:Things"}).tally).to_have_text(f"{2 * EACH} hits")
