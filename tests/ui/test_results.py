"""The list of hits: paging, filters, sorting, reading a document, and links that lead back to it all."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.ui.articles import EACH, indexed


def test_choose_an_index_and_search(explore, index):
    explorer = explore({"index": None, "q": None})
    page = explorer.page
    expect(explorer.placard).to_contain_text("Search, and see the topics")
    page.locator(".picker summary").click()
    explorer.press(index)
    page.keyboard.type("jaguar\n")
    expect(explorer.tally).to_have_text(f"{4 * EACH} hits")
    assert explorer.topics()[explorer.label("football")] == EACH
    first = explorer.hits.first
    expect(first.locator("h3 mark")).to_have_text("Jaguar")
    expect(first.locator(".snippet mark")).to_have_text("jaguar")
    expect(first.locator("time")).to_have_text(re.compile(r"^\d+ \w+ 2024$"))
    expect(first.get_by_role("link")).to_have_attribute("href", re.compile(r"^https://wiki.example/\w+/\d+$"))


def test_a_topic_shows_all_its_hits_page_by_page_and_each_hit_its_topics(explore):
    explorer = explore()
    explorer.choose(football := explorer.label("football"))
    assert all(football in chips for chips in explorer.page.locator(".chips").all_text_contents())
    expected = [f"https://wiki.example/football/{n}" for n in range(EACH)]
    assert sorted(explorer.on_all_pages(explorer.links)) == sorted(expected)
    explorer.press("All results")
    chip = explorer.page.locator(".chip").first
    label = chip.text_content()
    chip.click()
    expect(explorer.heading).to_have_text(label)


@pytest.mark.one_browser
def test_hits_past_the_window_have_topics_too(explore):
    explorer = explore({"options": '{"window_size": 80}', "page": 9})
    expect(explorer.page.locator(".facts")).to_contain_text("in the best 80 of 96 hits")
    expect(explorer.page.locator(".hit:has(.chip)").first).to_be_visible()


def test_values_of_one_facet_add_up_and_facets_narrow_each_other(explore):
    explorer = explore()
    assert explorer.facet("author") == {"Ada Lovelace": 2 * EACH, "Émile Borel": 2 * EACH}
    explorer.tick("cars")
    explorer.tick("cats")
    explorer.page.locator(".tag", has_text="Émile Borel").first.click()
    explorer.settle()
    expect(explorer.tally).to_have_text(f"{EACH} hits")
    assert explorer.facet("author") == {"Ada Lovelace": EACH, "Émile Borel": EACH}
    assert explorer.facet("tags")["guitars"] == EACH // 2
    explorer.press("Undo tags: cars")
    assert {link.split("/")[3] for link in explorer.links()} == {"cats"}


def test_a_date_range_includes_both_its_days_and_sorting_leaves_the_topics(explore):
    explorer = explore()
    topics = explorer.topics()
    explorer.page.get_by_label("Sort").select_option("newest")
    explorer.settle()
    assert explorer.links()[:2] == [f"https://wiki.example/guitars/{n}" for n in (23, 22)]
    assert explorer.topics() == topics
    explorer.page.get_by_label("From", exact=True).fill("2024-01-03")
    explorer.page.get_by_label("To", exact=True).fill("2024-01-07")
    explorer.settle()
    assert explorer.links() == [f"https://wiki.example/cars/{n}" for n in (3, 2, 1)]
    explorer.press("Undo 3 Jan 2024 to 7 Jan 2024")
    expect(explorer.tally).to_have_text(f"{4 * EACH} hits")


@pytest.mark.one_browser
def test_the_date_is_a_field_that_the_documents_have(explore, backend_url):
    dates = {name: {"type": "date"} for name in ("date", "created", "modified")}
    notes = [{"title": "Jaguar", "modified": "2024-05-06"} for _ in range(4)]
    with indexed(backend_url, [*notes, notes[0] | {"created": "2020-01-01"}], dates) as name:
        expect(explore({"index": name}).hits.locator("time")).to_have_text(["6 May 2024"] * 5)
    with indexed(backend_url, [{"title": "Jaguar"}], dates) as name:
        expect(explore({"index": name}).page.locator("#sort")).to_have_count(0)


def test_a_hit_without_a_title_or_address_opens_as_a_document(explore, backend_url):
    text = (
        'An untitled note on a jaguar.\n\nIt has "two" paragraphs, and '
        + "many more words " * 30
        + "on jaguar cubs."
    )
    note = {"_id": "a/b c", "_routing": "r", "text": text, "ticket": 2**63 - 1, "vector": [0.5] * 64}
    with indexed(backend_url, [note]) as name:
        explorer = explore({"index": name})
        expect(explorer.page.locator(".hit h3")).to_contain_text("An untitled note on a jaguar.")
        explorer.page.locator(".hit h3 button").click()
        explorer.reload()
        assert explorer.dialog.locator(".text").inner_text() == text
        expect(explorer.dialog.locator("mark")).to_have_text(["jaguar", "jaguar"])
        expect(explorer.dialog.locator("dd")).to_have_text([str(2**63 - 1), "64 numbers", "a/b c"])
        explorer.page.keyboard.press("Escape")
        expect(explorer.page).not_to_have_url(re.compile("doc="))


@pytest.mark.one_browser
def test_a_very_long_document_is_listed_and_read_whole(explore, backend_url):
    long = {
        "page": {"title": "Long jaguar", "link": "http://x.example/"},
        "text": "jaguar " + "word " * 220_000 + "end",
    }
    with indexed(backend_url, [long]) as name:
        explorer = explore({"index": name, "view": "map"})
        expect(explorer.page.locator(".hit h3")).to_have_text("Long jaguar")
        assert explorer.links() == ["http://x.example/"]
        explorer.press("Read here")
        assert explorer.dialog.locator(".text").text_content() == long["text"]
        expect(explorer.dialog.locator(".text mark")).to_have_text("jaguar")


def test_the_url_holds_the_state_and_back_undoes_a_step_and_unsent_text(explore):
    explorer = explore({"options": '{"depth": 1}'})
    explorer.choose(football := explorer.label("football"))
    first_page = explorer.links()
    explorer.press("Map")
    explorer.press("Page 2")
    second_page = explorer.links()
    explorer.reload()
    expect(explorer.page.locator(".map-label[aria-pressed=true]")).to_have_text(football)
    assert explorer.links() == second_page != first_page
    explorer.query.fill("never sent")
    explorer.page.evaluate("history.back()")
    expect(explorer.page.locator(".hit a").first).to_have_attribute("href", first_page[0])
    expect(explorer.query).to_have_value("jaguar")


@pytest.mark.one_browser
def test_the_title_leads_to_the_teams_own_empty_page(explore, index):
    explorer = explore({"fields": "title", "link": "url", "options": '{"size":3}', "filter": "tags:cars"})
    explorer.page.get_by_role("link", name="Topic explorer").click()
    expect(explorer.placard).to_contain_text("Search, and see the topics")
    assert explorer.page.url.endswith(f"?index={index}&fields=title&link=url&options=%7B%22size%22%3A3%7D")


# As each version wrote them, with the labels that it gave these articles.
RELEASED_LINKS = {
    # 0.1.0
    "index=INDEX&q=jaguar&topic=Jaguar+Football+Team&page=3&view=treemap": (EACH, "football"),
    "index=INDEX&q=sedan+%7C+guit*+-luxury&fields=title%5E3%2Cbody&link=url&view=map": (EACH, "guitars"),
    "index=INDEX&q=jaguar&topic=Jaguar+Big+Cat&topic=City+Zoo%2C+Newborn+Cubs+Nursing": (None, "cats"),
    "index=INDEX&q=jaguar&within=%7B%22topic%22%3A%5B%22Jaguar+Big+Cat%22%5D%2C%22options%22%3A%7B%7D%7D"
    "&options=%7B%22size%22%3A2%2C%22method%22%3A%22orthogonal%22%2C%22quality%22%3A0.6%7D": (EACH, "cats"),
    "source=wiki&q=&topic=Jaguar+Luxury+Sedan": (EACH, "cars"),
    # 0.2.0
    "index=INDEX&q=jaguar&filter=tags%3Along-read&filter=author%3A%C3%89mile+Borel"
    "&topic=Jaguar+Football+Team": (4, "football"),
    "index=INDEX&q=author%3A%22Ada+Lovelace%22+jaguar+NOT+sedan&date=modified&facets=subject%2Ctags"
    "&from=2024-05-01&to=2024-06-28&sort=oldest&view=trends": (11, "cats"),
    "index=INDEX&q=jaguar&doc=INDEX%2Fcats-1&within=%7B%22topic%22%3A%5B%22Jaguar+Big+Cat%22%5D%2C"
    "%22options%22%3A%7B%22scope%22%3A%22all%22%7D%7D&options=%7B%22scope%22%3A%22all%22%7D": (EACH, "cats"),
    "index=INDEX&q=&filter=kinds%3AAnimals&page=2": (EACH, "cats"),
    "index=INDEX&q=jaguar&filter=tags%3Aguitars&options=%7B%22exclude_labels%22%3A"
    "%5B%22Dodos%22%2C%22Jaguar+Electric+Guitar%22%5D%7D": (EACH, "guitars"),
}


@pytest.mark.one_browser
@pytest.mark.parametrize("link", RELEASED_LINKS, ids=range(len(RELEASED_LINKS)))
def test_links_of_earlier_releases_open(visit, site, index, link):
    explorer = visit(f"{site.url}/_shoc/ui/?{link.replace('INDEX', index)}")
    count, subject = RELEASED_LINKS[link]
    assert {address.split("/")[3] for address in explorer.links()} == {subject}
    if count:
        expect(explorer.tally).to_have_text(f"{count} hits")
    if "&doc=" in link:
        expect(explorer.dialog).to_contain_text("cats-1")


@pytest.mark.one_browser
@pytest.mark.parametrize("place", [{}, {"index": None, "source": "wiki"}])
def test_a_link_to_a_lost_topic_opens_the_nearest_or_what_is_around_it(explore, place):
    def within(label):
        return place | {"within": json.dumps({"topic": [label], "options": {}})}

    for state in (
        place | {"topic": "Stadium, Quarterback Touchdown"},
        within("Stadium, Quarterback Touchdown"),
    ):
        explorer = explore(state)
        expect(explorer.notices.first).to_contain_text("The nearest is")
        assert {address.split("/")[3] for address in explorer.links()} == {"football"}
    explorer = explore(within("Extinct Birds"))
    expect(explorer.notices).to_contain_text("“Extinct Birds” is no longer a topic")
    expect(explorer.tally).to_have_text(f"{4 * EACH} hits")


@pytest.mark.one_browser
def test_a_damaged_link_still_searches(explore):
    damaged = {"options": '{"size":', "within": "[1", "view": "constructor", "sort": "constructor"}
    explorer = explore(
        damaged | {"page": 999, "topic": "Dodos", "from": "2024-1", "filter": "tags", "doc": "x%"}
    )
    expect(explorer.hits).to_have_count(4 * EACH % 10)
    expect(explorer.dialog).to_contain_text("This document is gone")


def test_the_keyboard_alone_is_enough(explore):
    explorer = explore()
    page, keys = explorer.page, explorer.page.keyboard
    cats = explorer.label("cat")
    keys.press("/")
    expect(explorer.query).to_be_focused()
    explorer.button("Export CSV").press("Tab")
    expect(page.get_by_role("treeitem", name="All results")).to_be_focused()
    for key in ["ArrowDown"] * (list(explorer.topics()).index(cats) + 1) + [
        "ArrowRight",
        "ArrowRight",
        "Enter",
    ]:
        keys.press(key)
    expect(page.locator(".breadcrumb li")).to_have_text(["All results", cats, re.compile(".")])
    # With the chosen subtopic closed away, its parent is the tree's stop.
    for key in ("ArrowLeft", "ArrowLeft", "Shift+Tab", "Tab", "Space"):
        keys.press(key)
    expect(explorer.heading).to_have_text(cats)
    explorer.button("Next").press("Enter")
    expect(page.locator(".results-heading")).to_be_focused()
    explorer.button("Tune").press("Enter")
    keys.press("Escape")
    expect(explorer.button("Tune")).to_be_focused()
