"""A backend that refuses, resets, stalls or stops halfway."""

import http.client
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.serving import running_sidecar, wait_until
from tests.web.wire import Exchange, call, metric, refusing_url, stand_in

CLUSTERED = {"aggs": {"topics": {"shoc": {"title": "title"}}}}
SIZED = b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


def assert_envelope(answer, status):
    body = answer.json()
    assert answer.status == body["status"] == status
    assert body["error"]["root_cause"][0]["reason"] == body["error"]["reason"]
    assert "127.0.0.1" not in body["error"]["reason"]


def test_a_refused_connection():
    with refusing_url() as nowhere, running_sidecar(nowhere) as sidecar:
        for body in (None, CLUSTERED):
            answer = call(sidecar.url, "POST", "/a/_search", body)
            assert_envelope(answer, 502)
            assert "refused" in answer.json()["error"]["reason"]
        assert call(sidecar.url, "HEAD", "/a").status == 502
        assert call(sidecar.url, target="/_shoc/health").status == 200
        assert_envelope(call(sidecar.url, target="/_shoc/ready"), 503)
        assert metric(sidecar.url, "shoc_backend_errors_total", kind="connection") >= 3


@pytest.mark.parametrize("body", [{}, CLUSTERED])
@pytest.mark.parametrize("sent", [None, b"", b"HTTP/1.1 200 OK\r\nContent-Le", SIZED, b"no HTTP at all\r\n"])
def test_a_connection_that_ends_before_any_body(rig, sent, body):
    rig.node.behave(Exchange.reset if sent is None else lambda exchange: exchange.send_and_close(sent))
    assert_envelope(rig.call("POST", "/a/_search", body), 502)


@pytest.mark.parametrize(
    ("sent", "ending"),
    [
        (SIZED + b"{}", lambda exchange: exchange.send_and_close(b"")),
        (CHUNKED + b"2\r\n{}\r\n", lambda exchange: exchange.send_and_close(b"")),
        (CHUNKED + b"2\r\n{}\r\n", lambda exchange: exchange.send_and_close(b"no chunk")),
        (CHUNKED + b"2\r\n{}\r\n", Exchange.stall),
        (b"HTTP/1.1 200 OK\r\n\r\n{}", Exchange.reset),
    ],
)
def test_a_cut_body_never_looks_whole(rig, sent, ending):
    rig.node.behave(lambda exchange: (exchange.wfile.write(sent), time.sleep(0.2), ending(exchange)))
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        rig.call(target="/a/_search")


def test_half_a_page_for_a_clustered_search(rig):
    rig.node.behave(lambda exchange: exchange.send_and_close(SIZED + b"{}"))
    assert_envelope(rig.call("POST", "/a/_search", CLUSTERED), 502)


def test_a_stalled_node(rig):
    rig.node.behave(Exchange.stall, answers_probes=False)
    requests = [("GET", "/a/_search"), ("POST", "/a/_search", CLUSTERED), ("POST", "/_reindex", {})]
    with ThreadPoolExecutor() as pool:
        for answer in pool.map(lambda request: rig.call(*request), requests):
            assert_envelope(answer, 504)
    assert metric(rig.sidecar.url, "shoc_backend_errors_total", kind="timeout") >= 3


def test_a_long_call_to_a_live_node_is_not_cut_short(backend_url):
    with running_sidecar(backend_url, "--stall-timeout", 1, "--search-timeout", 1) as sidecar:
        answer = call(sidecar.url, target="/_cluster/health?wait_for_nodes=99&timeout=3s")
    assert (answer.status, answer.json()["timed_out"]) == (408, True)


def test_a_long_call_outlasts_a_node_that_takes_no_new_requests(rig):
    rig.node.behave(lambda e: e.reset() if e.is_probe else (time.sleep(2), e.reply()), answers_probes=False)
    assert rig.call("POST", "/_reindex", {}).status == 200


@pytest.mark.parametrize(
    ("method", "target"),
    [
        ("POST", "/a/_doc"),
        ("PUT", "/a/_doc/1"),
        ("DELETE", "/a/_doc/1"),
        ("POST", "/_bulk"),
        ("POST", "/a/_doc/_search"),
        ("POST", "/_scripts/_search"),
        ("POST", "/a/_update_by_query?x=/_search"),
        ("GET", "/_search/scroll"),
        ("POST", "/a/_search?scroll=1m"),
    ],
)
def test_what_changes_anything_is_never_repeated(rig, method, target):
    rig.node.behave(Exchange.reply)
    rig.call(target="/a")  # leaves a used connection, which is when clients are tempted to retry
    rig.node.behave(Exchange.reset)
    assert_envelope(rig.call(method, target, {}), 502)
    assert len(rig.node.seen) == 1


@pytest.mark.parametrize(
    ("method", "target"), [("GET", "/a/_doc/1"), ("POST", "/a/_search"), ("POST", "/_mget")]
)
def test_a_read_is_tried_twice(rig, method, target):
    rig.node.behave(lambda exchange: exchange.reset() if len(rig.node.seen) == 1 else exchange.reply())
    assert rig.call(method, target, {"size": 1}).status == 200
    assert [body for *_, body in rig.node.seen] == [b'{"size": 1}'] * 2


@pytest.fixture(scope="module")
def three_nodes():
    """Two stand-ins and a node that is down."""
    with stand_in() as first, stand_in() as second, refusing_url() as third:
        flags = ["--backend", f"{first.url},{second.url}", "--stall-timeout", 1, "--search-timeout", 3]
        with running_sidecar(third, *flags) as sidecar:
            yield sidecar, first, second


def test_nodes_share_the_load_and_writes_pass_over_one_that_is_down(three_nodes):
    sidecar, first, second = three_nodes
    first.behave(Exchange.reply), second.behave(Exchange.reply)
    assert {call(sidecar.url, "PUT", f"/a/_doc/{n}", {}).status for n in range(20)} == {200}
    assert len(first.seen) + len(second.seen) == 20
    assert min(len(first.seen), len(second.seen)) >= 9
    assert call(sidecar.url, target="/_shoc/ready").status == 200


def test_a_stalled_node_is_left_out_until_it_recovers(three_nodes):
    sidecar, first, second = three_nodes
    first.behave(Exchange.stall, answers_probes=False), second.behave(Exchange.reply)
    assert {call(sidecar.url, target="/a/_search").status for _ in range(10)} == {200}
    assert [target for _, target, _, _ in first.seen].count("/a/_search") == 1
    first.behave(Exchange.reply)
    wait_until(lambda: call(sidecar.url, target="/a/_search") and first.seen)


def test_searches_on_live_nodes_can_be_given_a_limit(three_nodes):
    sidecar, first, second = three_nodes
    first.behave(Exchange.stall), second.behave(Exchange.stall)
    assert_envelope(call(sidecar.url, target="/a/_search"), 504)
    assert len(first.seen) + len(second.seen) == 1
