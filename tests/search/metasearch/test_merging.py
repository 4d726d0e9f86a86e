import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.search.fetch.hits import Identity
from sidecar.search.metasearch.merging import Found, merge, normalised


def ranking(source, *urls):
    return [Found(source, None, Identity(source, str(n), None), url, {}) for n, url in enumerate(urls)]


def merged(*rankings):
    return [(entry.best.url, entry.sources) for entry in merge(rankings)]


@pytest.mark.parametrize(
    "spelling",
    [
        "http://example.org/a/caf%C3%A9?x=1&y=2",
        " HTTPS://WWW.Example.ORG.:443/a/café/?y=2&x=1 ",
        "https://example.org:443//a/./b/../caf%c3%a9/index.html?x=1&y=2",
        "https://user@example.org/%61/café?utm_source=mail&x=1&y=2&gclid=7#",
    ],
)
def test_spellings_of_one_address_meet(spelling):
    assert normalised(spelling) == normalised("https://example.org/a/café?x=1&y=2")


def test_different_addresses_stay_apart():
    paths = ["", "a", "A", "a/b", "a%2Fb", "a?id=1", "a?id=2", "a?id", "%FF", "%FE", "#/inbox", "#/sent"]
    urls = [f"https://example.org/{path}" for path in paths]
    urls += ["https://example.org:8443/", "https://docs.example.org/", "ftp://example.org/"]
    assert len(set(map(normalised, urls))) == len(urls)


@given(st.text() | st.text("/:[]@?#%.ah1").map("http://{}".format))
def test_any_text_is_an_address_or_none(text):
    address = normalised(text)
    assert address is None or address == normalised(f" {text} ")


def test_ranks_interleave_and_the_best_ranked_copy_is_kept():
    one = ranking("one", "http://x/a", "http://x/b", "http://x/c/")
    two = ranking("two", "https://x/c", "https://x/d")
    assert merged(one, two) == [
        ("http://x/a", ["one"]),
        ("https://x/c", ["two", "one"]),
        ("http://x/b", ["one"]),
        ("https://x/d", ["two"]),
    ]


@pytest.mark.parametrize("url", [None, "", "n/a", "/about", "http://[broken"])
def test_hits_without_a_whole_address_are_not_duplicates(url):
    assert len(merge([ranking("one", url, url), ranking("two", url)])) == 3


def test_a_document_without_an_address_is_one_hit_only_on_one_cluster():
    identity = Identity("wiki", "1", None)
    clusters = {"alias": None, "index": None, "far": "http://far"}
    rankings = [[Found(name, cluster, identity, None, {})] for name, cluster in clusters.items()]
    assert [entry.sources for entry in merge(rankings)] == [["alias", "index"], ["far"]]


def test_a_fragment_makes_no_new_page_but_sections_indexed_apart_all_stay():
    assert len(merge([ranking("one", "http://x/a"), ranking("two", "http://x/a#top")])) == 1
    assert len(merge([ranking("one", "http://x/a#top"), ranking("two", "http://x/a")])) == 1
    sections = ["http://x/os", "http://x/os#open", "http://x/os#close"]
    assert merged(ranking("one", *sections), ranking("two", *sections)) == [
        (url, ["one", "two"]) for url in sections
    ]


@given(st.lists(st.lists(st.integers(0, 12), max_size=10), max_size=4))
def test_each_page_stands_once_at_its_best_rank(lists):
    places = sorted(
        (rank, source, page) for source, pages in enumerate(lists) for rank, page in enumerate(pages)
    )
    expected = [f"http://x/{page}" for page in dict.fromkeys(page for _, _, page in places)]
    rankings = [ranking(str(n), *(f"http://x/{page}" for page in pages)) for n, pages in enumerate(lists)]
    assert [url for url, _ in merged(*rankings)] == expected
