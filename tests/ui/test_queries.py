"""Queries as people type them, against an index that stems and drops stop words."""

import random

import pytest
from playwright.sync_api import expect

from tests.ui.articles import indexed

ENGLISH = {"type": "text", "analyzer": "english"}
PROPERTIES = {
    "title": ENGLISH,
    "body": ENGLISH,
    **{name: {"type": "keyword"} for name in ("tags", "name", "author")},
    "created": {"type": "date"},
    "votes": {"type": "integer"},
    "comments": {"type": "nested", "properties": {"text": {"type": "text"}}},
}
DOCUMENTS = {
    "vista": {
        "body": "The installation of Vista failed.",
        "tags": ["windows"],
        "created": "2023-12-31T23:00:00",
    },
    "xp": {"body": "Installing the driver on XP.", "tags": ["windows"], "created": "2024-03-05", "votes": 12},
    "both": {"body": "Vista or XP: I installed a driver for each.", "tags": ["windows"], "votes": 3},
    "folders": {"body": "List directories. It doesn’t work.", "tags": ["Linux"], "author": "Émile Borel"},
    "kernel": {"body": "A working directory on the runway.", "tags": ["linux-kernel"]},
    "svd": {"body": "Running a decomposition gives error:404.", "name": "numpy.linalg.svd"},
    "thread": {"body": "See below.", "comments": [{"text": "Try rebooting."}, {"text": "A zebra crossed."}]},
}
FOUND = {
    "install*": "vista xp both",
    "installa*": "vista xp both",
    "directory*": "folders kernel",
    "running*": "svd",
    "Deco*": "svd",
    "vista OR xp": "vista xp both",
    "vista | xp": "vista xp both",
    "vista AND xp": "both",
    "vista NOT xp": "vista",
    "vista -xp": "vista",
    "driver vista OR linux": "both",
    "(driver vista) OR rebooting": "both thread",
    "NOT (install* OR directory)": "svd thread",
    "“working directory”": "kernel",
    "„directory working“": "",
    "‘working directory’": "kernel",
    '"working directory': "kernel",
    '"directory working"~2': "kernel folders",
    "drivr~1": "xp both",
    "the installation of vista": "vista both",
    "the": "",
    "doesn't": "folders",
    "linux": "folders kernel",
    "tag:linux": "folders",
    "Tags:lin*": "folders kernel",
    "driver -tag:windows": "",
    'author:"émile borel"': "folders",
    "borel": "folders",
    "numpy.linalg.svd": "svd",
    "svd": "svd",
    "zebra": "thread",
    "below zebra rebooting": "thread",
    "text:zebra": "thread",
    "created:2023": "vista",
    "created:>2023-12": "xp",
    "created:2024-02-31": "",
    "votes:>=4": "xp",
    "votes:many": "",
    "error:404": "svd",
    ") vista ( & OR": "vista both",
    "vista " + " OR ".join(f"word{n}" for n in range(150)) + " OR xp": "both",
    "*": " ".join(DOCUMENTS),
}
# The page's own search, without drawing it.
FIND = """async ([index, queries]) => {
    const modules = ["backend/fields.js", "backend/index-search.js", "backend/api.js", "state.js"];
    const page = Object.assign({}, ...(await Promise.all(modules.map((name) => import(`./${name}`)))));
    const fields = await page.discoverFields(index);
    return Promise.all(queries.map(async (q) => {
        const search = new page.IndexSearch({ ...page.readState(""), index, q }, fields);
        const body = { query: search.query(), ...search.display() };
        const { hits } = await page.ask({ path: search.path, body });
        return hits.hits.map((hit) => hit._id);
    }));
}"""


@pytest.fixture(scope="module")
def posts(backend_url):
    documents = [{"_id": name, "title": "A post", **fields} for name, fields in DOCUMENTS.items()]
    with indexed(backend_url, documents, PROPERTIES) as name:
        yield name


def test_each_query_finds_what_its_writer_meant(explore, posts):
    found = explore({"q": None}).page.evaluate(FIND, [posts, list(FOUND)])
    assert dict(zip(FOUND, map(set, found), strict=True)) == {q: set(ids.split()) for q, ids in FOUND.items()}


@pytest.mark.one_browser
def test_no_jumble_of_syntax_is_refused(explore, posts):
    pieces = [
        *'()|-+*~"“”‘’:\\/[]^.<>= ',
        " ",
        " ",
        "OR",
        "NOT",
        "tag:",
        "created:",
        "votes:",
        "xp",
        "ß",
        "😀",
        "1",
    ]
    chance = random.Random(0)
    queries = ["".join(chance.choices(pieces, k=chance.randint(1, 12))) for _ in range(120)]
    queries += ["(" * 3000 + "xp", "-" * 3000 + "xp", "x" * 3000]
    found = explore({"q": None}).page.evaluate(FIND, [posts, queries])
    assert sorted(found[-3]) == ["both", "xp"]


@pytest.mark.one_browser
def test_a_match_outside_the_main_text_is_shown(explore, posts):
    expect(explore({"index": posts, "q": "zebra"}).page.locator(".snippet mark")).to_have_text("zebra")


@pytest.mark.one_browser
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("direcotry", "directory"),
        ("installaton vsita", "installation vista"),
        ("xp OR rnuway", "xp OR runway"),
    ],
)
def test_a_typo_is_offered_a_whole_word_of_the_index(explore, posts, typed, meant):
    explorer = explore({"index": posts, "q": typed})
    explorer.press(meant)
    expect(explorer.query).to_have_value(meant)
    expect(explorer.hits.first).to_be_visible()
    expect(explorer.page.locator(".suggestion")).to_have_count(0)


def test_an_empty_result_says_what_was_searched(explore, posts):
    explorer = explore({"index": posts, "q": "okapi", "filter": "tags:windows"})
    expect(explorer.placard).to_contain_text("Nothing matches “okapi” with these filters")
    expect(explorer.placard).to_contain_text(f"comments.text, title, author, name and tags of {posts}")
    expect(explorer.page.locator(".suggestion")).to_have_count(0)
    explorer.press("Search without the filters")
    assert "filter" not in explorer.page.url


@pytest.mark.one_browser
def test_indices_with_different_field_names_are_all_searched(explore, backend_url):
    mail = [
        {"subject": f"Printer {n}", "message": "The toner is out.", "sent": "2024-05-01"} for n in range(12)
    ]
    wiki = [
        {"headline": f"Guide {n}", "content": "Changing the toner.", "link": "http://w.example"}
        for n in (1, 2)
    ]
    with indexed(backend_url, mail) as first, indexed(backend_url, wiki) as second:
        explorer = explore({"index": f"{first},{second}", "q": "toner"})
        expect(explorer.tally).to_have_text("14 hits")
        assert explorer.facet("index") == {first: 12, second: 2}
        explorer.tick(second)
        assert explorer.page.locator(".hit a").all_text_contents() == ["Guide 1", "Guide 2"]


@pytest.mark.one_browser
def test_a_meta_search_takes_the_same_syntax(explore):
    explorer = explore({"index": None, "source": "wiki", "q": "“big cat” OR guit* OR sedan NOT luxury"})
    expect(explorer.tally).to_have_text("48 hits")
