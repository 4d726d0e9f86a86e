"""Changing the topics, and taking them away: digging, tuning, hiding, copying and exporting."""

import csv
import io
import json
import subprocess

import pytest
import urllib3
from opensearchpy import helpers
from playwright.sync_api import expect

from tests.ui.articles import EACH, articles


@pytest.mark.one_browser
def test_cluster_within_finds_topics_among_one_topics_hits(explore):
    explorer = explore()
    outer = explorer.topics()
    explorer.choose(cats := explorer.label("cat"))
    explorer.press("Cluster within")
    expect(explorer.tally).to_have_text(f"{outer[cats]} hits")
    assert outer != explorer.topics() != {}
    assert explorer.facet("tags")["cats"] == EACH
    # Tuning inside leaves the topic that was dug into as it was.
    explorer.press("Tune")
    explorer.set_option("size", "2")
    inner = explorer.topics()
    explorer.reload()
    expect(explorer.heading).to_have_text(f"Within {cats}")
    assert explorer.topics() == inner
    explorer.press("All results")
    assert explorer.topics() == outer


@pytest.mark.one_browser
def test_the_panel_offers_the_options_and_defaults_that_the_server_publishes(explore, site):
    schemas = urllib3.request("GET", f"{site.url}/_shoc/openapi.json").json()["components"]["schemas"]
    explorer = explore()
    explorer.press("Tune")
    page = explorer.page
    expect(page.locator("#option-title")).to_have_attribute("placeholder", "title")
    expect(page.locator("#option-size")).to_have_attribute("placeholder", "12")
    helps = dict(
        page.locator(".option p").evaluate_all("all => all.map(each => [each.id, each.textContent])")
    )
    for name, schema in schemas["ShocAggregation"]["properties"].items():
        if name not in ("map", "rules", "background_filter", "order"):
            assert helps[f"option-{name}-help"] == schema["description"].replace("`", "")
    page.locator("#option-size").fill("101")
    page.keyboard.press("Enter")
    assert page.locator("#option-size").evaluate("box => box.validity.rangeOverflow")
    assert "options" not in page.url


def copied_body(explorer):
    explorer.button("Copy as curl").click()
    command = explorer.page.get_by_label("The command").input_value()
    explorer.page.keyboard.press("Escape")
    return json.loads(command.partition("--data-binary ")[2][1:-1])


def test_each_kind_of_control_reaches_the_search_even_while_it_is_being_typed(explore):
    explorer = explore()
    page, before = explorer.page, explorer.topics()
    explorer.press("Tune")
    page.locator("#option-semantic").uncheck()
    page.locator("#option-method").select_option("orthogonal")
    page.get_by_role("slider", name="quality").fill("0.6")
    explorer.set_option("stop_words", "sedan\n luxury \n")
    explorer.set_option("highlight", "body, subject")
    explorer.type(page.locator("#option-size"), "2")
    assert copied_body(explorer)["aggs"]["topics"]["shoc"] == {
        "highlight": ["body", "subject"],
        "method": "orthogonal",
        "semantic": False,
        "quality": 0.6,
        "stop_words": ["sedan", "luxury"],
        "size": 2,
        "query_hint": "jaguar",
        "map": True,
    }
    explorer.press("Reset")
    assert explorer.topics() == before
    explorer.type(page.locator("#option-size"), "1")
    saved = json.loads(explorer.download("Export JSON"))
    assert [topic["label"] for topic in saved["clusters"]] == list(explorer.topics()) != list(before)


@pytest.mark.one_browser
def test_a_hidden_label_leaves_a_way_back_and_the_servers_own_stay_hidden(explore):
    explorer = explore()
    explorer.choose(football := explorer.label("football"))
    explorer.press("Hide this label")
    expect(explorer.page.locator(".refinement")).to_have_text([f"Hidden: {football}"])
    explorer.settle()
    assert football not in explorer.topics()
    assert copied_body(explorer)["aggs"]["topics"]["shoc"]["exclude_labels"] == ["Dodos", football]
    explorer.press(f"Undo Hidden: {football}")
    assert football in explorer.topics()
    assert "options" not in explorer.page.url


@pytest.mark.one_browser
def test_the_copied_command_gives_the_same_topics_whatever_the_query(explore, tmp_path):
    explorer = explore(
        {"q": "jaguar -\"'$(touch run)' `touch run` \x1b\x9b\""},
        permissions=["clipboard-read", "clipboard-write"],
    )
    explorer.press("Copy as curl")
    expect(explorer.dialog).to_contain_text("Copied")
    command = explorer.page.evaluate("navigator.clipboard.readText()")
    assert command.replace("\n", "").isprintable()
    buckets = json.loads(subprocess.check_output(["sh", "-c", command], cwd=tmp_path))["aggregations"][
        "topics"
    ]["buckets"]
    assert {bucket["key"]: bucket["doc_count"] for bucket in buckets} == explorer.topics() != {}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.one_browser
def test_an_export_holds_the_topics_on_the_screen_though_the_index_has_changed(explore, backend, index_name):
    helpers.bulk(backend, (a | {"_id": f"{a['_id']} ü/"} for a in articles()), index=index_name, refresh=True)
    explorer = explore({"index": index_name})
    newcomers = ({"title": "Jaguar jaguar console", "body": "A jaguar console by Atari."} for _ in range(30))
    helpers.bulk(backend, newcomers, index=index_name, refresh=True)
    saved = json.loads(explorer.download("Export JSON"))
    assert {topic["label"]: len(topic["documents"]) for topic in saved["clusters"]} == explorer.topics()
    assert {document["id"] for document in saved["documents"]} == {f"{a['_id']} ü/" for a in articles()}
    explorer.choose(football := explorer.label("football"))
    rows = list(csv.DictReader(io.StringIO(explorer.download("Export CSV").decode("utf-8-sig"))))
    assert {(row["index"], row["id"]) for row in rows} == {
        (index_name, f"football-{n} ü/") for n in range(EACH)
    }
    assert all(football in row["topics"] and row["date"].startswith("2024-0") for row in rows)
