"""Searching, digging and tuning in Chromium, against a real sidecar and a real OpenSearch."""

import csv
import io
import json
import re
import subprocess

import pytest
import urllib3
from playwright.sync_api import expect

from tests.ui.articles import EACH, indexed


def test_choose_an_index_and_search(explore, index):
    explorer = explore({"index": None, "q": None})
    page = explorer.page
    expect(page.get_by_role("heading", name="Search, and see the topics")).to_be_visible()
    page.get_by_label("Index", exact=True).select_option(index)
    page.get_by_label("Query").fill("jaguar")
    page.keyboard.press("Enter")
    expect(explorer.tally).to_have_text(f"{4 * EACH} hits")
    expect(explorer.hits).to_have_count(10)
    assert explorer.topics()[explorer.label("football")] == EACH
    first = explorer.hits.first
    expect(first.locator("h3 mark")).to_have_text("Jaguar")
    expect(first.locator(".snippet mark")).to_have_text("jaguar")
    expect(first.get_by_role("link")).to_have_attribute("href", re.compile(r"^https://wiki.example/\w+/\d+$"))
    first.get_by_role("button", name="Document").click()
    expect(first.locator("pre")).to_contain_text('"modified": "2024-')


def test_a_topic_shows_all_its_hits_page_by_page_and_each_hit_its_topics(explore):
    explorer = explore()
    football = explorer.label("football")
    explorer.choose(football)
    assert all(football in chips for chips in explorer.page.locator(".chips").all_text_contents())
    assert sorted(explorer.links_on_all_pages()) == sorted(
        f"https://wiki.example/football/{n}" for n in range(EACH)
    )
    explorer.press("All results")
    expect(explorer.tally).to_have_text(f"{4 * EACH} hits")
    chip = explorer.page.locator(".chip").first
    label = chip.text_content()
    chip.click()
    expect(explorer.heading).to_have_text(label)


def test_the_syntax_that_the_welcome_page_offers_works(explore):
    explorer = explore({"q": None})
    subjects_found = {"sedan | guitar": 2, "jaguar -sedan": 3, "footb*": 1, '"big cat"': 1, "": 4}
    for query, subjects in subjects_found.items():
        explorer.page.get_by_label("Query").fill(query)
        explorer.press("Search")
        expect(explorer.tally).to_have_text(f"{subjects * EACH} hits")


def test_hits_past_the_window_have_topics_too(explore):
    explorer = explore({"options": '{"window_size": 80}', "page": 9})
    expect(explorer.page.locator(".facts")).to_contain_text("in the top 80 hits")
    expect(explorer.page.locator(".hit:has(.chip)").first).to_be_visible()


def test_the_url_holds_the_state_and_back_undoes_a_step(explore, visit):
    explorer = explore({"options": '{"depth": 1}'})
    explorer.choose(football := explorer.label("football"))
    first_page = explorer.links()
    explorer.press("Map")
    explorer.press("Page 2")
    copy = visit(explorer.page.url)
    expect(copy.page.locator(".map-label[aria-pressed=true]")).to_have_text(football)
    assert copy.links() == explorer.links() != first_page
    explorer.page.go_back()
    expect(explorer.page.locator(".hit a").first).to_have_attribute("href", first_page[0])


def test_cluster_within_finds_topics_among_one_topics_hits(explore, visit):
    explorer = explore()
    outer = explorer.topics()
    explorer.choose(cats := explorer.label("cat"))
    explorer.press("Cluster within")
    expect(explorer.tally).to_have_text(f"{outer[cats]} hits")
    assert outer != explorer.topics() != {}
    assert all("/cats/" in link for link in explorer.links_on_all_pages())
    # Tuning inside leaves the topic that was dug into as it was.
    explorer.press("Tune")
    explorer.set_option("size", "2")
    copy = visit(explorer.page.url)
    expect(copy.heading).to_have_text(f"Within {cats}")
    assert copy.topics() == explorer.topics()
    copy.press("All results")
    assert copy.topics() == outer


def test_the_panel_offers_every_option_that_the_server_publishes(explore, sidecar_url):
    schemas = urllib3.request("GET", f"{sidecar_url}/_shoc/openapi.json").json()["components"]["schemas"]
    explorer = explore()
    explorer.press("Tune")
    page = explorer.page
    expect(page.locator("#option-title")).to_have_attribute("placeholder", "title")
    for name, schema in schemas["ShocAggregation"]["properties"].items():
        if name != "map":
            expect(page.get_by_label(name, exact=True).first).to_be_attached()
            expect(page.locator(f"#option-{name}-help")).to_have_text(schema["description"].replace("`", ""))
    page.locator("#option-size").fill("101")
    page.keyboard.press("Enter")
    assert page.locator("#option-size").evaluate("box => box.validity.rangeOverflow")
    assert "options" not in page.url


def test_each_kind_of_control_reaches_the_search(explore):
    explorer = explore()
    page, before = explorer.page, explorer.topics()
    explorer.press("Tune")
    page.locator("#option-method").select_option("orthogonal")
    page.locator("#option-semantic").uncheck()
    page.get_by_role("slider", name="quality").fill("0.6")
    explorer.set_option("stop_words", "sedan\n luxury \n")
    explorer.set_option("highlight", "body, subject")
    with page.expect_request("**/_search") as sent:
        explorer.set_option("size", "2")
    assert sent.value.post_data_json["aggs"]["topics"]["shoc"] == {
        "highlight": ["body", "subject"],
        "method": "orthogonal",
        "semantic": False,
        "quality": 0.6,
        "stop_words": ["sedan", "luxury"],
        "size": 2,
        "map": True,
    }
    assert explorer.topics() != before
    explorer.press("Reset")
    assert explorer.topics() == before
    expect(page.locator("#option-size")).to_have_value("")


def test_a_hidden_label_goes_and_can_be_brought_back(explore):
    explorer = explore()
    explorer.choose(football := explorer.label("football"))
    explorer.press("Hide this label")
    expect(explorer.heading).to_have_text("All results")
    assert football not in explorer.topics()
    explorer.press("Tune")
    expect(explorer.page.locator("#option-exclude_labels")).to_have_value(football)
    explorer.press("Reset")
    assert football in explorer.topics()


def test_the_copied_command_gives_the_same_topics_whatever_the_query(explore, tmp_path):
    explorer = explore(
        {"q": "jaguar -\"'$(touch run)' `touch run` \x1b\x9b\""},
        permissions=["clipboard-read", "clipboard-write"],
    )
    explorer.press("Copy as curl")
    expect(explorer.page.get_by_role("dialog")).to_contain_text("Copied")
    command = explorer.page.evaluate("navigator.clipboard.readText()")
    assert command.replace("\n", "").isprintable()
    answer = json.loads(subprocess.check_output(["sh", "-c", command], cwd=tmp_path))
    assert (
        {b["key"]: b["doc_count"] for b in answer["aggregations"]["topics"]["buckets"]}
        == explorer.topics()
        != {}
    )
    assert list(tmp_path.iterdir()) == []


def test_exports_hold_every_clustered_hit_or_the_chosen_topic(explore):
    explorer = explore()
    saved = json.loads(explorer.export("JSON"))
    assert {topic["label"]: len(topic["documents"]) for topic in saved["clusters"]} == explorer.topics()
    assert len({document["url"] for document in saved["documents"]}) == 4 * EACH
    explorer.choose(football := explorer.label("football"))
    rows = list(csv.DictReader(io.StringIO(explorer.export("CSV").decode("utf-8-sig"))))
    assert len(rows) == EACH
    assert all(football in row["topics"] and row["title"].startswith("Jaguar football") for row in rows)


def test_the_keyboard_alone_is_enough(explore):
    explorer = explore()
    page, keys = explorer.page, explorer.page.keyboard
    cats = explorer.label("cat")
    keys.press("/")
    expect(page.get_by_label("Query")).to_be_focused()
    for _ in range(9):
        keys.press("Tab")
    expect(page.get_by_role("treeitem", name="All results")).to_be_focused()
    for _ in range(list(explorer.topics()).index(cats) + 1):
        keys.press("ArrowDown")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        keys.press(key)
    expect(page.locator(".breadcrumb li")).to_have_text(["All results", cats, re.compile(".")])
    for key in ("ArrowLeft", "ArrowLeft", "Space"):
        keys.press(key)
    expect(explorer.heading).to_have_text(cats)
    page.get_by_role("button", name="Next").press("Enter")
    expect(page.locator(".results-heading")).to_be_focused()
    page.get_by_role("button", name="Tune").press("Enter")
    keys.press("Escape")
    expect(page.get_by_role("button", name="Tune")).to_be_focused()


@pytest.mark.parametrize(
    ("state", "heading", "cause"),
    [
        ({"q": "zebra"}, "Nothing matches “zebra”", "fewer words"),
        ({"index": "no-such-index"}, "Nothing by that name", "no such index"),
        ({"options": '{"size": 0}'}, "This search was refused", "Option [size]"),
        ({"within": '{"topic": ["Dodos"], "options": {}}'}, "That topic is gone", "Dodos"),
        ({"index": None, "source": "wiki"}, "This search was refused", "no sources"),
    ],
)
def test_what_cannot_be_shown_is_explained(explore, state, heading, cause):
    explorer = explore(state)
    expect(explorer.page.locator(".placard h2")).to_have_text(heading)
    expect(explorer.page.locator(".placard")).to_contain_text(cause)
    if state.keys() & {"options", "within"}:
        explorer.press("Search without the tuning")
        expect(explorer.hits).to_have_count(10)


def test_a_damaged_link_still_searches(explore):
    explorer = explore(
        {"options": '{"size":', "within": "[1", "page": 999, "view": "constructor", "topic": "Dodos"}
    )
    expect(explorer.hits).to_have_count(4 * EACH % 10)
    expect(explorer.page.locator(".notice")).to_contain_text("“Dodos” is not a topic")


def test_odd_indices_are_shown_as_well_as_they_can_be(explore, backend_url):
    long = {"_id": "a/b", "_routing": "r", "page": {"title": "Long jaguar", "link": "http://x.example/"}}
    documents = [long | {"text": "jaguar word " * 100_000}, {"_id": "bare", "text": "An untitled jaguar."}]
    with indexed(backend_url, documents) as name:
        explorer = explore({"index": name, "view": "map"})
        assert sorted(explorer.page.locator(".hit h3").all_text_contents()) == ["Long jaguar", "bare"]
        assert explorer.links() == ["http://x.example/"]
        explorer.choose("Other topics")
        expect(explorer.hits).to_have_count(2)
