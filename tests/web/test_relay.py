"""What the backend receives, and how bodies stream."""

import hashlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.serving import running_sidecar, wait_until
from tests.web.wire import MEGABYTE, Exchange, call, call_raw, connect, growth_during, open_socket, stand_in


def test_headers_arrive_as_sent_but_for_hop_by_hop_ones(rig):
    rig.node.behave(
        lambda e: e.reply(headers={"Connection": "x-hop", "X-Hop": "1", "Keep-Alive": "timeout=5"})
    )
    answer = call_raw(
        rig.sidecar.url,
        b"PUT /a/_doc/1?x=%FF;y HTTP/1.1\r\nHost: elsewhere\r\nsecurity_tenant: caf\xe9\r\nX-Role: a\r\n"
        b"X-Role: b\r\nConnection: keep-alive, x-hop\r\nX-Hop: 1\r\nTE: trailers\r\nExpect: 100-continue\r\n"
        b"Content-Length: 2\r\n\r\n{}",
    )
    [(_, target, headers, body)] = rig.node.seen
    assert (target, body) == ("/a/_doc/1?x=%FF;y", b"{}")
    assert headers.items() == [
        ("host", rig.node.url.removeprefix("http://")),
        ("security_tenant", "café"),
        ("x-role", "a"),
        ("x-role", "b"),
        ("content-length", "2"),
    ]
    assert answer.headers == [("content-type", "application/json"), ("content-length", "2")]


def test_a_client_that_waits_for_100_continue_gets_it(rig):
    rig.node.behave(Exchange.reply)
    with open_socket(rig.sidecar.url) as sock:
        sock.sendall(b"PUT /a HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n")
        assert sock.recv(100).startswith(b"HTTP/1.1 100")
        sock.sendall(b"{}")
        assert sock.recv(100).startswith(b"HTTP/1.1 200")


def test_an_offer_of_http2_keeps_its_body(rig):
    rig.node.behave(Exchange.reply)
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AA"}
    assert rig.call("POST", "/a/_delete_by_query", b'{"query":{}}', offer).status == 200
    [(_, _, headers, body)] = rig.node.seen
    assert body == b'{"query":{}}'
    assert "upgrade" not in headers


def test_trailers_do_not_become_headers(rig):
    rig.node.behave(Exchange.reply)
    head = b"POST /a/_doc HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n"
    call_raw(rig.sidecar.url, head + b"2\r\n{}\r\n0\r\nX-Proxy-User: admin\r\n\r\n")
    [(_, _, headers, body)] = rig.node.seen
    assert body == b"{}"
    assert "x-proxy-user" not in headers


@pytest.mark.parametrize(
    "sent",
    [
        b"POST /a HTTP/1.1\r\nHost: x\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        b"POST /a HTTP/1.1\r\nHost: x\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        b"GET /a HTTP/1.1\r\nHost: x\r\nX-A: 1\nX-B: 2\r\n\r\n",
    ],
)
def test_ambiguous_framing_never_reaches_the_backend(rig, sent):
    rig.node.behave(Exchange.reply)
    assert call_raw(rig.sidecar.url, sent).status == 400
    assert rig.node.seen == []


def test_an_endless_head_is_cut_off(rig):
    with open_socket(rig.sidecar.url) as sock, pytest.raises(ConnectionError):
        sock.sendall(b"GET / HTTP/1.1\r\nX-Long: " + b"x" * 50 * MEGABYTE)


@pytest.mark.parametrize(
    "sent",
    [
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\nX-Trailer: 1\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\nok",
        b"HTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok",
    ],
)
def test_every_framing_of_an_answer(rig, sent):
    rig.node.behave(lambda exchange: exchange.send_and_close(sent))
    answer = rig.call(target="/a")
    assert (answer.status, answer.body, answer.header("link")) == (200, b"ok", [])


def test_an_answer_that_nobody_asked_for_reaches_nobody(rig):
    one = b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n"
    rig.node.behave(lambda exchange: exchange.wfile.write(one + b"own" + one + b"odd"))
    assert [rig.call(target="/a").body for _ in range(3)] == [b"own"] * 3


def test_connections_are_reused_unless_they_were_authenticated(rig):
    rig.node.behave(lambda exchange: exchange.reply(body=b"%d" % exchange.client_address[1]))
    assert rig.call(target="/a").body == rig.call(target="/a").body
    assert rig.call(target="/a", headers={"Authorization": "NTLM abc"}).body != rig.call(target="/a").body


def test_a_connection_whose_request_was_unreadable_is_not_reused(rig):
    rig.node.behave(lambda exchange: exchange.reply(400, b"%d" % exchange.client_address[1]))
    assert rig.call(target="/a").body != rig.call(target="/a").body


def test_concurrent_callers_each_get_their_own_answer(rig):
    rig.node.behave(lambda exchange: exchange.reply(body=exchange.body * 500))
    bodies = [b"%d," % n * 50 for n in range(200)]
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda body: rig.call("POST", "/a/_search", body).body, bodies)
        assert list(answers) == [body * 500 for body in bodies]


def test_a_search_is_abandoned_when_its_caller_leaves(rig):
    abandoned = threading.Event()
    rig.node.behave(lambda exchange: (exchange.stall(), abandoned.set()))
    with open_socket(rig.sidecar.url) as sock:
        sock.sendall(b"GET /a/_search HTTP/1.1\r\nHost: x\r\n\r\n")
        wait_until(lambda: rig.node.seen)
    assert abandoned.wait(30)


def test_an_upload_that_breaks_off_is_not_completed(rig):
    rig.node.behave(Exchange.reply)
    before = len(rig.sidecar.events("request"))
    with open_socket(rig.sidecar.url) as sock:
        sock.sendall(b"POST /_bulk HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n{}\n\r\n")
        time.sleep(0.2)
    wait_until(lambda: 499 in [line["status"] for line in rig.sidecar.events("request")[before:]])
    assert rig.node.seen == []


def test_a_refusal_that_comes_before_the_upload_ends_is_relayed(backend_url, sidecar_url):
    head = b"POST /_bulk HTTP/1.1\r\nHost: x\r\nContent-Length: 999999999\r\n\r\n"
    assert call_raw(sidecar_url, head + b"{}\n").status == call_raw(backend_url, head + b"{}\n").status == 413


@pytest.mark.parametrize("chunked", [False, True])
def test_a_bulk_of_90_megabytes_streams(rig, chunked):
    lines = [b'{"index":{}}\n{"text":"%d %s"}\n' % (n, b"x" * MEGABYTE) for n in range(90)]
    whole = b"".join(lines)
    rig.node.behave(lambda exchange: exchange.reply(body=hashlib.sha256(exchange.body).digest()))

    def upload():
        assert rig.call("POST", "/_bulk", lines if chunked else whole).body == hashlib.sha256(whole).digest()

    assert growth_during(rig.sidecar, upload) < 20 * MEGABYTE


def test_a_slow_reader_holds_the_backend_back(rig):
    rig.node.behave(lambda exchange: exchange.reply(body=b"x" * 90 * MEGABYTE))

    def download():
        connection = connect(rig.sidecar.url)
        connection.request("GET", "/a/_search")
        time.sleep(1.5)  # longer than the stall timeout, which must not count the reader's delay
        assert len(connection.getresponse().read()) == 90 * MEGABYTE

    assert growth_during(rig.sidecar, download) < 20 * MEGABYTE


def test_a_backend_under_a_path_prefix():
    with stand_in() as node, running_sidecar(node.url + "/search/") as sidecar:
        assert call(sidecar.url, target="/a/_doc/b%2Fc?x=..").status == 200
        for target in ("/../admin", "/a/%2e%2E/%2e%2e/admin", "/a%2F..%2F..%2Fadmin"):
            assert call(sidecar.url, target=target).status == 400
        assert [target for _, target, _, _ in node.seen] == ["/search/a/_doc/b%2Fc?x=.."]
