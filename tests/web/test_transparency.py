"""The same requests, sent directly and through the sidecar, get the same answers."""

import gzip
import re
import uuid
from urllib.parse import quote, urlsplit

import pytest
from opensearchpy import OpenSearch

from tests.serving import running_sidecar
from tests.web.wire import call, call_raw, open_socket

INDEX = f"transparency-{uuid.uuid4().hex[:8]}"
ODD_IDS = [
    "a%2Fb",
    "..",
    ".",
    "%2E%2E%2E",
    "%25",
    "%C3%A9%E6%9D%B1",
    "%FF",
    "a+b",
    "a%20b",
    "a;b",
    "_search",
    "a%3Fb",
]
NUMBERS = b'{"title":"otter","n":[1.10,1e999,18446744073709551615123,0.1234567890123456789012,-0.0]}'
COMMENTED = b'{"title":"otter" /* a comment */}'
MATCH = b'{"query":{"match":{"title":"otter"}}}'
CBOR_SIZE_1 = b"\xa1\x64size\x01"
NDJSON = {"Content-Type": "application/x-ndjson"}


@pytest.fixture(scope="module", autouse=True)
def documents(backend_url):
    mappings = {"dynamic": False, "properties": {"title": {"type": "text"}, "rank": {"type": "long"}}}
    call(backend_url, "PUT", f"/{INDEX}", {"settings": {"number_of_replicas": 0}, "mappings": mappings})
    for rank, name in enumerate(ODD_IDS):
        call(backend_url, "PUT", f"/{INDEX}/_doc/{name}", {"title": f"otter shoc {name}", "rank": rank})
    call(backend_url, "PUT", f"/{INDEX}/_doc/numbers", NUMBERS)
    call(backend_url, "PUT", f"/{INDEX}/_doc/commented?refresh", COMMENTED)
    assert call(backend_url, target=f"/{INDEX}/_count").json()["count"] == len(ODD_IDS) + 2
    yield
    call(backend_url, "DELETE", f"/{INDEX}")


def comparable(answer, index=INDEX):
    """All of an answer but timings and server-made ids, which differ between two direct calls too."""
    body = answer.body
    if body and answer.header("content-encoding") == ["gzip"]:
        body = gzip.decompress(body)
    steady = re.sub(
        rb'(took"? ?: ?)\d+|(dtook)(?:\x18.|.)|(\x83took)(?:\x24.?[\x80-\xbf]|.)', rb"\1\2\3", body
    )
    steady = re.sub(rb'("(?:_scroll_id|pit_id|creation_time|index_uuid)":)("[^"]*"|\d+)', rb"\1", steady)
    headers = [
        (name, value.replace(index, "INDEX") if name != "content-length" or steady == body else "")
        for name, value in answer.headers
        if name not in ("x-opaque-id", "task_resource_usage")
    ]
    return answer.status, headers, steady.replace(index.encode(), b"INDEX")


def with_fresh_id(headers):
    # The backend sends each deprecation warning once per X-Opaque-Id.
    return (headers or {}) | {"X-Opaque-Id": uuid.uuid4().hex}


READS = [
    (200, "GET", "/", None, None),
    (200, "HEAD", "/", None, None),
    (200, "HEAD", "/@", None, None),
    (200, "HEAD", "/@/_doc/numbers", None, None),
    (404, "HEAD", "/@/_doc/missing", None, None),
    (200, "OPTIONS", "/@", None, None),
    *[(200, "GET", f"/@/_doc/{name}", None, None) for name in ODD_IDS],
    (200, "GET", "/@/_source/numbers", None, None),
    (200, "GET", "/@/_source/commented", None, None),
    (404, "GET", "/" + quote(f"<{INDEX}-{{now/d}}>", safe="") + "/_search", None, None),
    (200, "GET", "/" + quote(f"<{INDEX}>", safe="") + "/_search", None, None),
    (200, "GET", "/@/_search", MATCH, None),
    (200, "POST", "/@/_search", MATCH, None),
    (200, "POST", "/@/_search", None, None),
    (200, "POST", "/@/_search/", MATCH, None),
    (200, "POST", "/@/_search?pretty", MATCH, None),
    (200, "GET", "/@/_search?pretty=&size=1&size=2;from=1", None, None),
    (200, "GET", "/@/_search?q=title:shoc&filter_path=hits.hits._id", None, None),
    (200, "GET", "/@/_search?source_content_type=application/json&source=" + quote(MATCH), None, None),
    (
        200,
        "POST",
        "/@/_search",
        b'{"query":{"match":{"title":"shoc"}},"aggs":{"shoc":{"max":{"field":"rank"}}}}',
        None,
    ),
    (200, "POST", "/@/_search", b'{/* shoc */"size":1}', None),
    (200, "POST", "/@/_search", gzip.compress(MATCH), {"Content-Encoding": "gzip"}),
    (200, "POST", "/@/_search", MATCH, {"Accept-Encoding": "gzip"}),
    (200, "POST", "/@/_search", [MATCH[:9], MATCH[9:]], None),
    (200, "GET", "/@/_search", [MATCH], None),
    (200, "POST", "/@/_search", MATCH, {"Expect": "100-continue"}),
    (
        200,
        "POST",
        "/@/_search",
        MATCH,
        {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "other", "HTTP2-Settings": "AA"},
    ),
    (200, "POST", "/@/_search", b"size: 1\n", {"Content-Type": "application/yaml"}),
    (200, "POST", "/@/_search", CBOR_SIZE_1, {"Content-Type": "application/cbor"}),
    (200, "GET", "/@/_doc/a%2Fb?format=yaml", None, None),
    (200, "GET", "/@/_doc/a%2Fb", None, {"Accept": "application/cbor"}),
    (200, "GET", "/@/_doc/a%2Fb?format=smile", None, None),
    (200, "POST", "/@/_msearch", b"{}\n" + MATCH + b"\n\n{}\n", NDJSON),
    (200, "POST", "/@/_search/template", b'{"source":{"size":"{{n}}"},"params":{"n":1}}', None),
    (200, "POST", "/@/_mget", b'{"ids":["a/b","..","nothing"]}', None),
    (200, "GET", "/_cat/indices/@?v&h=index,docs.count", None, None),
    (200, "GET", "/_cat/indices/@?format=json&h=index", None, None),
    (200, "GET", "/@/_search?q=" + "x" * 4000, None, None),
    (400, "GET", "/@//_search", None, None),
    (400, "GET", "//@/_count", None, None),
    (400, "GET", "/@/%5Fsearch", None, None),
    (400, "GET", "/@/_search?no_such_parameter", None, None),
    (400, "POST", "/@/_search", b'{"query":', None),
    (400, "POST", "/@/_search", b'{"size":1,"size":2}', None),
    (400, "POST", "/@/_search", b'{"aggs":{"a":{"shocking":{}}}}', None),
    (400, "POST", "/@/_msearch", b"{}\n{}", NDJSON),
    (406, "POST", "/@/_search", MATCH, {"Content-Type": "text/plain"}),
    (404, "GET", "/@-missing/_search", None, None),
    (405, "DELETE", "/_search", None, None),
    (400, "GET", "/_shocking", None, None),
]


@pytest.mark.parametrize(("status", "method", "target", "body", "headers"), READS, ids=range(len(READS)))
def test_reads_and_errors(backend_url, sidecar_url, status, method, target, body, headers):
    direct, relayed = (
        call(url, method, target.replace("@", INDEX), body, with_fresh_id(headers))
        for url in (backend_url, sidecar_url)
    )
    assert direct.status == status
    assert comparable(relayed) == comparable(direct)


def test_writes(backend_url, sidecar_url, index_name):
    bulk = b'{"index":{"_id":"b/1"}}\n{"title":"x"}\n{"create":{"_id":"b/1"}}\n{"title":"y"}\n'
    steps = [
        ("PUT", "/@", {"settings": {"number_of_replicas": 0}}, None),
        *[("PUT", f"/@/_doc/{name}", {"title": "otter"}, None) for name in ODD_IDS],
        ("POST", "/@/_doc/_search", {"aggs": {"topics": {"shoc": {"size": 1}}}}, None),
        ("POST", "/@/_update/a%2Fb", {"doc": {"title": "new"}}, None),
        ("PUT", "/@/_create/a%2Fb", {}, None),
        ("DELETE", "/@/_doc/..", None, None),
        ("HEAD", "/@/_doc/.", None, None),  # the index is still there
        ("POST", "/@/_bulk", bulk, NDJSON),
        ("POST", "/@/_bulk", gzip.compress(bulk), {"Content-Encoding": "gzip"}),
        (
            "POST",
            "/@/_bulk?refresh",
            [gzip.compress(bulk)[:20], gzip.compress(bulk)[20:]],
            {"Content-Encoding": "gzip"},
        ),
        ("GET", "/@/_search?size=50&sort=_doc", None, None),
        ("DELETE", "/@", None, None),
    ]

    def transcript(url, index):
        return [
            comparable(call(url, method, target.replace("@", index), body, headers), index)
            for method, target, body, headers in steps
        ]

    direct = transcript(backend_url, index_name + "a")
    assert [status for status, _, _ in direct if status >= 300] == [409]
    assert transcript(sidecar_url, index_name + "b") == direct


def test_scroll_and_point_in_time(backend_url, sidecar_url):
    def transcript(url):
        first = call(
            url, "POST", f"/{INDEX}/_search?scroll=1m&size=2&sort=rank&filter_path=_scroll_id,hits.hits._id"
        )
        scroll = {"scroll_id": first.json()["_scroll_id"]}
        opened = call(url, "POST", f"/{INDEX}/_search/point_in_time?keep_alive=1m")
        pit = opened.json()["pit_id"]
        return [
            first,
            call(url, "GET", "/_search/scroll?scroll=1m", scroll),
            call(url, "DELETE", "/_search/scroll", scroll),
            opened,
            call(url, "POST", "/_search", {"pit": {"id": pit}, "sort": ["rank"], "search_after": [3]}),
            call(url, "DELETE", "/_search/point_in_time", {"pit_id": [pit]}),
        ]

    direct = transcript(backend_url)
    assert {answer.status for answer in direct} == {200}
    assert list(map(comparable, transcript(sidecar_url))) == list(map(comparable, direct))


def test_repeated_warnings_stay_apart(backend_url, sidecar_url):
    deprecated = {"query": {"match": {"title": {"query": "otter", "cutoff_frequency": 0.1}}}}
    deprecated["aggs"] = {"a": {"terms": {"field": "rank", "order": {"_term": "asc"}}}}
    direct, relayed = (
        call(url, "POST", f"/{INDEX}/_search", deprecated, with_fresh_id(None)).header("warning")
        for url in (backend_url, sidecar_url)
    )
    assert len(direct) > 1
    assert relayed == direct


@pytest.mark.parametrize(
    "target", ["/@/_doc/é東", "/@/_search?q=é&filter_path=hits", '/@/_doc/{"|"}', "/@/_doc/a#b"]
)
def test_characters_that_should_have_been_escaped(backend_url, sidecar_url, target):
    request = f"GET {target.replace('@', INDEX)} HTTP/1.1\r\nHost: x\r\n\r\n".encode()
    assert comparable(call_raw(sidecar_url, request)) == comparable(call_raw(backend_url, request))


def test_a_request_line_past_the_backends_limit_gets_the_backends_answer(backend_url, sidecar_url):
    direct, relayed = (call(url, target="/_search?q=" + "x" * 5000) for url in (backend_url, sidecar_url))
    assert direct.status >= 400
    assert (relayed.status, relayed.body) == (direct.status, direct.body)


def test_pipelined_requests_are_answered_in_order(sidecar_url):
    lines = [f"GET /{INDEX}/_source/{name} HTTP/1.1\r\nHost: x\r\n" for name in ("numbers", "commented")]
    with open_socket(sidecar_url) as sock:
        sock.sendall(f"{lines[0]}\r\n{lines[1]}Connection: close\r\n\r\n".encode())
        answers = sock.makefile("rb").read()
    assert 0 < answers.index(NUMBERS) < answers.index(COMMENTED)


@pytest.mark.parametrize("compressed", [False, True])
def test_an_ordinary_search_past_the_limits_of_clustering_is_relayed(backend_url, sidecar_url, compressed):
    body = b'{"query":{"match":{"title":"shoc"}}' + b" " * 12_000_000 + b"}"
    body, headers = (gzip.compress(body), {"Content-Encoding": "gzip"}) if compressed else (body, None)
    direct, relayed = (
        call(url, "POST", f"/{INDEX}/_search", body, headers) for url in (backend_url, sidecar_url)
    )
    assert direct.status == 200
    assert comparable(relayed) == comparable(direct)


def test_a_sniffing_client_stays_on_the_sidecar(sidecar_url):
    client = OpenSearch(sidecar_url, sniff_on_start=True, http_compress=True)
    assert [connection.host for connection in client.transport.connection_pool.connections] == [sidecar_url]


def published(answer):
    return {node["http"]["publish_address"] for node in answer.json()["nodes"].values()}


@pytest.mark.parametrize(
    "target",
    ["/_nodes/_all/http", "/_nodes/http?timeout=1000ms", "/_nodes/http,settings?flat_settings&timeout=2s"],
)
def test_each_clients_sniff_gets_the_address_that_it_used(sidecar_url, target):
    assert published(call(sidecar_url, target=target)) == {urlsplit(sidecar_url).netloc}
    behind_tls = {"Host": "search.example", "X-Forwarded-Proto": "https"}
    assert published(call(sidecar_url, target=target, headers=behind_tls)) == {"search.example:443"}


def test_the_published_address_can_be_set(backend_url):
    with running_sidecar(backend_url, "--publish-address", "search.example:9243") as sidecar:
        assert published(call(sidecar.url, target="/_nodes/_all/http")) == {"search.example:9243"}


@pytest.mark.parametrize(
    ("target", "headers"),
    [
        ("/_nodes", None),
        ("/_nodes/http?pretty", None),
        ("/_nodes/_local/http", None),
        ("/_nodes?filter_path=nodes.*.version,nodes.*.http.publish_address,nodes.*.ip", None),
        ("/_nodes/_all/http", {"User-Agent": "curl/8.5.0"}),
    ],
)
def test_people_and_tools_read_true_node_addresses(backend_url, sidecar_url, target, headers):
    direct, relayed = (call(url, target=target, headers=headers) for url in (backend_url, sidecar_url))
    assert published(relayed) == published(direct)
