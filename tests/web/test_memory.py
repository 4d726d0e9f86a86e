"""No request, and no crowd of them, takes more of a worker than it may."""

import gzip
import json
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import uvloop

from sidecar.errors import TooLarge
from sidecar.search.resources.memory import Account, Memory
from sidecar.search.wire.messages import Request
from sidecar.web.backend.node import Timeouts
from sidecar.web.backend.upstream import Upstream
from tests.serving import PATIENT, running_sidecar, wait_until
from tests.web.conftest import Rig
from tests.web.wire import MEGABYTE, Exchange, growth_during, open_socket, stand_in

ASKING = b'{"aggs":{"t":{"shoc":{"scope":"top","title":"title","highlight":[]}}}'
TERMS_LAST = b',"aggs":{"t":{"terms":{"field":"_shoc"}}}}'
ZIPPED = {"Content-Encoding": "gzip"}
NO_HITS = b'{"hits":{"hits":[]}}'


@pytest.fixture(scope="module")
def _small():
    flags = ["--max-memory-mb", 24, "--max-body-mb", 2, *PATIENT, "--log-level", "debug"]
    with stand_in() as node, running_sidecar(node.url, *flags) as sidecar:
        yield Rig(node, sidecar)


@pytest.fixture
def small(_small):
    """A sidecar with little memory, in front of a stand-in that finds nothing."""
    _small.node.behave(lambda exchange: exchange.reply(body=NO_HITS))
    return _small


def head(length, target="/a/_search"):
    return b"POST %s HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % (target.encode(), length)


def page_of(megabytes):
    hits = [{"_index": "a", "_id": str(n), "_source": {"text": "x" * MEGABYTE}} for n in range(megabytes)]
    return json.dumps({"hits": {"hits": hits}}).encode()


@pytest.mark.parametrize(
    ("target", "body"),
    [
        ("/a/_search", ASKING + b',"ext":[' + b"{}," * 3_000_000 + b"{}]}"),
        ("/a/_search", ASKING + b',"ext":[' + b"1.5," * 2_000_000 + b"1]}"),
        ("/a/_msearch", b"{}\n" + ASKING + b"}\n" + b"\n" * 9_000_000),
        ("/a/_search_with_clusters", b'{"search_request":[' + b"{}," * 3_000_000 + b"{}]}"),
        ("/_shoc/metasearch", b'{"sources":[' + b"1.5," * 2_000_000 + b"1]}"),
    ],
    ids=["objects", "numbers", "lines", "plugin", "metasearch"],
)
def test_a_small_zipped_body_of_many_values_is_refused_unparsed(rig, target, body):
    def ask():
        answer = rig.call("POST", target, gzip.compress(body, 1), ZIPPED)
        assert (answer.status, "250,000 values" in answer.json()["error"]["reason"]) == (413, True)

    assert growth_during(rig.sidecar, ask) < 40 * MEGABYTE


def test_refused_bodies_are_not_kept(rig):
    bomb = gzip.compress(ASKING + b',"ext":[' + b"{}," * 3_000_000 + b"{}]}", 1)

    def crowd():
        with ThreadPoolExecutor(16) as pool:
            answers = pool.map(lambda _: rig.call("POST", "/a/_search", bomb, ZIPPED), range(16))
            assert {answer.status for answer in answers} == {413}

    assert growth_during(rig.sidecar, crowd) < 80 * MEGABYTE


def test_an_ordinary_search_of_many_values_is_relayed(small):
    body = b'{"query":{"terms":{"shoc":[' + b"1," * 300_000 + b"1]}}}"
    assert small.call("POST", "/a/_search", body).status == 200
    assert [sent for *_, sent in small.node.seen] == [body]


@pytest.mark.parametrize("packing", ["plain", "chunked", "zipped", "zipped and still large"])
def test_the_terms_spelling_past_the_limit_is_refused_and_never_run(small, packing):
    body = b'{"size":1' + b" " * 5 * MEGABYTE + TERMS_LAST
    sent = {
        "plain": (body, None),
        "chunked": ([body[:-12], body[-12:]], None),
        "zipped": (gzip.compress(body), ZIPPED),
        "zipped and still large": (gzip.compress(body, 0), ZIPPED),
    }[packing]
    assert small.call("POST", "/a/_search", *sent).status == 413
    assert not any(b"_shoc" in received for *_, received in small.node.seen)


def test_stalled_uploads_neither_fill_the_worker_nor_stop_other_searches(small):
    ordinary = b'{"size":1' + b" " * MEGABYTE + b"}"

    def crowd():
        with ExitStack() as sockets:
            for _ in range(40):
                sock = sockets.enter_context(open_socket(small.sidecar.url))
                sock.sendall(head(2 * MEGABYTE) + b" " * (2 * MEGABYTE - 1))
            assert small.call("POST", "/a/_search", ordinary).status == 200
            assert ordinary in [sent for *_, sent in small.node.seen]
            assert small.call("POST", "/a/_search", ASKING + b"}").header("warning") == []

    assert growth_during(small.sidecar, crowd) < 30 * MEGABYTE
    large = ASKING + b" " * MEGABYTE + b"}"
    wait_until(lambda: small.call("POST", "/a/_search", large).status == 200)  # the memory comes back


@pytest.mark.parametrize(
    "sent",
    [head(100) + b"{", head(100, "/_shoc/cluster"), b"GET /a HTTP/1.1\r\nHost"],
    ids=["search", "own path", "headers"],
)
def test_a_stalled_request_is_given_up(rig, sent):
    with open_socket(rig.sidecar.url) as sock:
        sock.sendall(sent)
        assert sock.makefile("rb").read().startswith(b"HTTP/1.1 408")


def test_a_page_that_fits_gets_topics_and_a_larger_one_streams_through_with_a_warning(small):
    def answer_with(page):
        small.node.behave(lambda exchange: exchange.reply(body=page if exchange.body == b"{}" else NO_HITS))
        return small.call("POST", "/a/_search", ASKING + b"}")

    assert "t" in answer_with(page_of(6)).json()["aggregations"]
    huge = page_of(60)

    def ask():
        answer = answer_with(huge)
        assert (answer.status, answer.body == huge) == (200, True)
        assert "max_memory_mb" in answer.header("warning")[0]

    assert growth_during(small.sidecar, ask) < 30 * MEGABYTE


def test_windows_give_way_to_the_callers_hits(small):
    window = b" " * 10 * MEGABYTE + NO_HITS
    small.node.behave(
        lambda exchange: exchange.reply(body=window if b"_source" in exchange.body else NO_HITS)
    )
    answer = small.call("POST", "/a/_search", ASKING + b"}").json()
    assert "max_memory_mb" in answer["aggregations"]["t"]["meta"]["shoc"]["error"]


def test_further_requests_are_abandoned_when_the_caller_leaves(small):
    abandoned = threading.Event()

    def stall_window(exchange):
        if b"_source" not in exchange.body:
            return exchange.reply(body=NO_HITS)
        Exchange.stall(exchange)
        return abandoned.set()

    small.node.behave(stall_window)
    body = ASKING + b"}"
    with open_socket(small.sidecar.url) as sock:
        sock.sendall(head(len(body)) + body)
        wait_until(lambda: any(b"_source" in sent for *_, sent in small.node.seen))
    assert abandoned.wait(30)


def test_a_crowd_of_large_pages_stays_within_the_bound_and_loses_no_hit(small):
    page = page_of(5)
    small.node.behave(lambda exchange: exchange.reply(body=page if exchange.body == b"{}" else NO_HITS))

    def crowd():
        with ThreadPoolExecutor(16) as pool:
            answers = pool.map(lambda _: small.call("POST", "/a/_search", ASKING + b"}"), range(16))
            assert [len(answer.json()["hits"]["hits"]) for answer in answers] == [5] * 16

    assert growth_during(small.sidecar, crowd) < 50 * MEGABYTE


def test_an_answer_that_was_too_large_leaves_room_for_a_leaner_one():
    async def ask_twice(url):
        upstream = Upstream([url], ssl.create_default_context(), Timeouts(60, 60, None))
        with Account(memory):
            with pytest.raises(TooLarge):
                await upstream.send(Request("GET", "/8", (), b""), 3 * MEGABYTE)
            return await upstream.send(Request("GET", "/2", (), b""), 3 * MEGABYTE)

    memory = Memory(12 * MEGABYTE)
    with stand_in() as node:
        node.behave(
            lambda e: e.reply(body=b" " * int(e.target[1:]) * MEGABYTE, headers={"Connection": "close"})
        )
        assert len(uvloop.run(ask_twice(node.url)).body) == 2 * MEGABYTE
    assert memory.held == 0
