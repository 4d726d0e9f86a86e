"""Meta-search through a real sidecar, over two real servers that each stand behind a recording front."""

import json
import ssl
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from uuid import uuid4

import pytest
import trustme
import urllib3

from tests.metasearch.front import CHALLENGE, FORBIDDEN, basic, running_front
from tests.search.corpus import load
from tests.serving import PATIENT, running_sidecar
from tests.ui.articles import EACH, articles, indexed

ALICE = {"Authorization": basic("alice", "wonder"), "Cookie": "session=alice", "securitytenant": "alice"}
STORED = basic("sidecar", "stored-secret")


def as_news(article):
    """The same page under other field names and another spelling of its address."""
    link = article["url"].replace("https://", "http://WWW.") + "/?utm_source=feed"
    story = {"head": article["title"], "text": article["body"]}
    return {"story": story, "link": link, "wage": "classified"}


MANUALS = [{"title": "How to centre a <div>", "body": "Install the gasket first.", "date": "2026-03-01"}] * 12


@contextmanager
def forum(url):
    """Its text is nested since a rollover, and has other names than that of the manuals."""
    index = f"forum-{uuid4().hex}"
    threads = [{"subject": "Leak", "posts": [{"text": "It still drips."}, {"text": "Try a new gasket."}]}] * 5
    load(url, index, threads, mappings={"properties": {"posts": {"type": "nested"}}})
    load(url, f"{index}-older", threads[:2], mappings={})
    yield f"{index}*"
    urllib3.request("DELETE", f"{url}/{index}*")


@pytest.fixture(scope="module")
def world(backend_url, second_backend_url):
    wiki = [article for article in articles() if article["subject"] in ("cars", "football")]
    news = [as_news(article) for article in articles() if article["subject"] in ("football", "cats")]
    with ExitStack() as stack:
        near, far = (stack.enter_context(running_front(url)) for url in (backend_url, second_backend_url))
        wiki_index = stack.enter_context(indexed(backend_url, wiki))
        short_index = stack.enter_context(indexed(backend_url, wiki, max_result_window=25))
        mixed = (
            f"{stack.enter_context(indexed(backend_url, MANUALS))},{stack.enter_context(forum(backend_url))}"
        )
        cheeses = stack.enter_context(indexed(backend_url, [{"title": "Jaguar Gouda", "taal": "nl"}] * 3))
        on_far = {
            "index": stack.enter_context(indexed(second_backend_url, news)),
            "backend": far.url,
            "title": "story.head",
            "highlight": "story.text",
            "url_field": "link",
            "page_size": 20,
        }
        sources = {
            "wiki": {"index": wiki_index, "page_size": 20},
            "news": on_far | {"username": "sidecar", "password": "stored-secret"},
            "hasty": on_far | {"timeout": 1},
            "dutch": {"index": cheeses, "language_field": "taal"},
            "guarded": on_far | {"api_key": "a2V5", "access_index": f"{wiki_index}*"},
            "short": {"index": short_index, "page_size": 20},
            "short-page": {"index": short_index},
            "gone": {"index": "no-such-index"},
            "discovered": {"index": on_far["index"], "backend": far.url},
            "misspelt": on_far | {"title": "story.haed", "url_field": "lnik"},
            "mixed": {"index": mixed},
        }
        # The second server may have just started.
        sources = {name: {"timeout": 30} | source for name, source in sources.items()}
        flags = ("--sources", json.dumps(sources), "--defaults", '{"exclude_labels": ["*sedan*"]}')
        sidecar = stack.enter_context(running_sidecar(near.url, *flags, "--time-budget", 30))
        yield SimpleNamespace(near=near, far=far, sidecar=sidecar, wiki_index=wiki_index, sources=sources)


@pytest.fixture
def tag():
    """A word in this test's queries. A page that an earlier test abandoned may still be on its way."""
    return uuid4().hex


@pytest.fixture
def far_heard(world, tag):
    return lambda: [seen for seen in world.far.seen if tag.encode() in seen.body]


@pytest.fixture
def ask(world, tag):
    for front in world.near, world.far:
        front.rule, front.seen = None, []

    def ask(*sources, headers=ALICE, query=f"jaguar -{tag}", **options):
        body = {"query": query, "sources": sources, **options}
        return urllib3.request("POST", f"{world.sidecar.url}/_shoc/metasearch", json=body, headers=headers)

    return ask


def reports(reply):
    assert reply.status == 200, reply.data
    return {report["name"]: report for report in reply.json()["sources"]}


def only_alice(seen):
    return None if seen.headers.get("authorization") == ALICE["Authorization"] else CHALLENGE


def test_two_servers_are_merged_without_duplicates_and_clustered_as_a_whole(ask):
    reply = ask("wiki", "news", map=True)
    assert [report["hits"] for report in reports(reply).values()] == [2 * EACH, 2 * EACH]
    answer = reply.json()
    documents = answer["documents"]
    assert len(documents) == len(answer["map"]["cells"]) == 3 * EACH
    assert [document["sources"][0] for document in documents[:2]] == ["wiki", "news"]
    assert all((len(document["sources"]) == 2) == ("football" in document["url"]) for document in documents)
    assert all("Jaguar" in document["title"] and "known for" in document["snippet"] for document in documents)
    subjects = [
        {documents[member]["url"].split("/")[3] for member in topic["documents"]}
        for topic in answer["clusters"]
        if not topic.get("other_topics")
    ]
    assert {*map(frozenset, subjects)} == {frozenset([name]) for name in ("cars", "football", "cats")}


def test_server_defaults_hold_until_the_request_replaces_them(ask):
    def labels(**options):
        return " ".join(topic["label"] for topic in ask("wiki", **options).json()["clusters"]).lower()

    assert "sedan" not in labels()
    assert "sedan" in labels(exclude_labels=[])


def test_all_pages_of_all_sources_are_under_way_at_once(ask, world, tag):
    # Fetched one after another, the first page would wait here for ever.
    together = threading.Barrier(6, timeout=20)

    def hold_pages(seen):
        if tag.encode() in seen.body:
            together.wait()

    world.near.rule = world.far.rule = hold_pages
    assert [report["hits"] for report in reports(ask("wiki", "news", window_size=60)).values()] == [48, 48]
    assert not together.broken


def test_a_slow_source_is_reported_while_the_others_answer(ask, world):
    released = threading.Event()
    world.far.rule = lambda seen: released.wait(30) and None
    try:
        reply = ask("hasty", "wiki")
    finally:
        released.set()
    assert "1 s ran out" in reports(reply)["hasty"]["error"]
    assert "Source [hasty]" in reply.headers["Warning"]
    assert len(reply.json()["documents"]) == 2 * EACH
    assert reply.json()["clusters"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ((503, {}, b"{}"), "503"),
        (CHALLENGE, "401"),  # the sidecar's credentials, so the caller is not asked for a password
        ((200, {}, b"<html>Sign in</html>"), "could not be read"),
        ((302, {"Location": "/elsewhere"}, b""), "302"),
    ],
)
def test_a_failed_source_is_reported_while_the_others_answer(ask, world, fault, cause):
    world.far.rule = lambda seen: fault
    found = reports(ask("news", "gone", "wiki"))
    assert cause in found["news"]["error"]
    assert "index_not_found_exception" in found["gone"]["error"]
    assert found["wiki"]["hits"] == 2 * EACH
    assert not any("elsewhere" in seen.path for seen in world.far.seen)


def test_with_no_source_left_the_search_fails(ask):
    reply = ask("gone")
    assert reply.status == 502
    assert "[gone]" in reply.json()["error"]["reason"]


@pytest.mark.parametrize(("source", "hits"), [("short", 20), ("short-page", 25)])
def test_a_source_that_stops_early_keeps_its_first_hits_and_says_so(ask, source, hits):
    report = reports(ask(source, window_size=100))[source]
    assert report["hits"] == hits
    assert report["warnings"]


def test_a_large_window_takes_larger_pages_rather_than_more(ask, far_heard):
    assert reports(ask("news", window_size=10_000))["news"]["hits"] == 2 * EACH
    assert 0 < len(far_heard()) <= 10


def test_a_source_tells_its_hits_language_from_its_own_field(ask):
    assert ask("dutch").json()["language"] == "nl"


def test_no_hits_are_a_valid_answer(ask):
    answer = ask("wiki", "news", query="zebra").json()
    assert (answer["documents"], answer["clusters"]) == ([], [])


def test_credentials_go_only_where_they_belong(ask, world, far_heard):
    reply = ask("wiki", "news")
    assert reports(reply)["news"]["hits"]
    assert {(seen.headers["authorization"], seen.headers["securitytenant"]) for seen in world.near.seen} == {
        (ALICE["Authorization"], "alice")
    }
    assert {seen.headers["authorization"] for seen in far_heard()} == {STORED}
    assert "alice" not in str([seen.headers for seen in world.far.seen])
    assert "stored-secret" not in reply.data.decode() + world.sidecar.log


@pytest.mark.parametrize("source", ["news", "hasty"])
def test_another_cluster_hears_nothing_of_a_caller_whom_the_main_backend_refuses(
    ask, world, far_heard, source
):
    world.near.rule = only_alice
    assert reports(ask("news", query="jaguar"))["news"]["hits"]
    reply = ask(source, headers={"Authorization": basic("alice", "guess")})
    assert (reply.status, {"WWW-Authenticate": reply.headers["WWW-Authenticate"]}, reply.data) == CHALLENGE
    assert far_heard() == []


@pytest.mark.parametrize(
    ("verdict", "status"),
    [
        (FORBIDDEN, 403),
        ((500, {}, b"{}"), 502),
        ((200, {}, b"{}"), 502),
        ((302, {"Location": "/login"}, b""), 502),
    ],
)
def test_only_a_search_result_counts_as_acceptance(ask, world, far_heard, verdict, status):
    world.near.rule = lambda seen: verdict
    assert ask("news").status == status
    assert far_heard() == []


@pytest.mark.parametrize("verdict", [FORBIDDEN, (200, {}, b'{"_shards":{"total":0}}')])
def test_a_guarded_source_is_for_readers_of_its_access_index(ask, world, far_heard, verdict):
    assert reports(ask("guarded"))["guarded"]["hits"]
    assert {seen.headers["authorization"] for seen in far_heard()} == {"ApiKey a2V5"}
    world.near.rule = lambda seen: verdict if world.wiki_index in seen.path else None
    found = reports(reply := ask("guarded", "news"))
    assert (found["guarded"]["hits"], found["guarded"]["forbidden"]) == (0, True)
    assert "Warning" not in reply.headers
    assert found["news"]["hits"]


@pytest.mark.parametrize("query", ["classified", "wage:classified"])
def test_a_query_cannot_reach_fields_that_the_settings_do_not_name(ask, query):
    assert reports(ask("news", query=query))["news"]["hits"] == 0


def test_a_request_names_sources_and_never_addresses_or_fields(ask, world, far_heard):
    refusals = {
        "no source": ask(world.far.url),
        "[sources]": ask({"backend": world.far.url, "index": "*"}),
        "[backend]": ask("news", backend=world.far.url),
        "[query]": ask("news", query={"match_all": {}}),
        "[title]": ask("news", title="wage"),
        "[vector_field]": ask("news", vector_field="wage"),
    }
    for cause, reply in refusals.items():
        assert reply.status == 400
        assert cause in reply.json()["error"]["reason"]
    assert far_heard() == []


def test_naming_no_source_asks_all_and_accepted_callers_may_list_them(ask, world):
    world.near.rule = only_alice
    assert list(reports(ask())) == list(world.sources)
    url = f"{world.sidecar.url}/_shoc/metasearch"
    assert urllib3.request("GET", url, headers=ALICE).json() == {"sources": list(world.sources)}
    assert urllib3.request("GET", url).status == 401


def test_behind_a_front_that_allows_only_named_indices_the_permitted_sources_are_listed(ask, world):
    world.near.rule = lambda seen: None if seen.path.startswith(f"/{world.wiki_index}") else FORBIDDEN
    listed = urllib3.request("GET", f"{world.sidecar.url}/_shoc/metasearch", headers=ALICE)
    assert listed.json() == {"sources": ["wiki", "guarded"]}
    assert [name for name, report in reports(ask()).items() if "forbidden" not in report] == [
        "wiki",
        "guarded",
    ]


def test_a_wrong_password_is_tried_once(ask, world):
    world.near.rule, guess = only_alice, {"Authorization": basic("alice", uuid4().hex)}
    assert ask(headers=guess).status == 401
    assert urllib3.request("GET", f"{world.sidecar.url}/_shoc/metasearch", headers=guess).status == 401
    assert sum(seen.headers["authorization"] in guess.values() for seen in world.near.seen) == 2


def test_totals_count_every_match_and_duplicates_once(ask):
    cut = ask("wiki", window_size=10)
    assert (reports(cut)["wiki"]["hits"], reports(cut)["wiki"]["total"]) == (10, 2 * EACH)
    assert cut.json()["total"] == 2 * EACH
    assert ask("wiki", "news").json()["total"] == 3 * EACH


def test_a_link_field_is_discovered(ask):
    assert all(
        document["url"].startswith("http://WWW.") for document in ask("discovered").json()["documents"]
    )
    assert len(ask("wiki", "discovered").json()["documents"]) == 3 * EACH


def test_misspelt_fields_of_a_source_are_named(ask):
    title, link = reports(ask("misspelt"))["misspelt"]["warnings"]
    assert "[story.haed]" in title
    assert link.endswith("Did you mean [link]?")


def test_every_index_of_a_source_is_searched_and_titles_stay_as_written(ask):
    documents = ask("mixed", query="gasket").json()["documents"]
    assert len(documents) == 19
    assert {(one["title"], one["snippet"], one.get("date")) for one in documents} == {
        ("How to centre a <div>", "Install the gasket first.", "2026-03-01"),
        ("Leak", "It still drips. … Try a new gasket.", None),
    }


def test_hits_outlive_their_clustering(backend_url, world):
    flags = ("--sources", json.dumps({"wiki": world.sources["wiki"]}), "--time-budget", 0.000001)
    with running_sidecar(backend_url, *flags) as sidecar:
        reply = urllib3.request("POST", f"{sidecar.url}/_shoc/metasearch", json={"query": "jaguar"})
    answer = reply.json()
    assert (len(answer["documents"]), answer["clusters"]) == (2 * EACH, [])
    assert answer["error"] in reply.headers["Warning"]


def test_stored_credentials_go_only_to_a_cluster_whose_certificate_is_trusted(
    backend_url, second_backend_url, world, tmp_path
):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(bundle := str(tmp_path / "ca.pem"))
    with running_front(second_backend_url, tls=tls) as far:
        news = world.sources["news"] | {"backend": far.url}
        sources = {"trusted": news | {"ca_bundle": bundle}, "unknown": news | {"password": "other"}}
        with running_sidecar(backend_url, "--sources", json.dumps(sources), *PATIENT) as sidecar:
            found = reports(urllib3.request("POST", f"{sidecar.url}/_shoc/metasearch", json={}))
    assert found["trusted"]["hits"] == 2 * EACH
    assert "certificate" in found["unknown"]["error"]
    assert {seen.headers["authorization"] for seen in far.seen} == {STORED}
