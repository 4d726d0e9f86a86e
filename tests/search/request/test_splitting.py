"""The request splitter under any input: it plans or relays, splits or refuses, and never fails."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sidecar.errors import InvalidInput
from sidecar.search.carrot2 import request as carrot2_request
from sidecar.search.config import SearchConfig
from sidecar.search.request.aggregation import holds_shoc
from sidecar.search.request.matches import matches_of
from sidecar.search.request.recognition import Endpoint, classify, recognise
from sidecar.search.request.splitting import split_request
from sidecar.search.wire.jsontext import decode_request, encode
from sidecar.search.wire.messages import Request
from sidecar.search.wire.replies import refusal

CONFIG = SearchConfig()
HEADERS = (("content-type", "application/json"),)
WORDS = st.sampled_from(
    [
        "aggs",
        "aggregations",
        "shoc",
        "terms",
        "field",
        "_shoc",
        "meta",
        "size",
        "order",
        "min_doc_count",
        "title",
        "query",
        "match",
        "query_string",
        "buckets_path",
        "max_bucket",
        "bucket_sort",
        "from",
        "global",
        "topics",
        "topics>a",
        "_count",
        "asc",
        "index",
        "preference",
        "pit",
        "collapse",
        "inner_hits",
        "highlight",
        "fields",
        "language",
        "stop_words",
    ]
)
TEXT = WORDS | st.text(st.characters() | st.sampled_from('\ud800\udc00\\"/*'), max_size=6)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT
VALUES = st.recursive(
    LEAVES, lambda v: st.lists(v, max_size=3) | st.dictionaries(TEXT, v, max_size=3), max_leaves=8
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=3)
DEFINITIONS = st.fixed_dictionaries(
    {"shoc": st.just({}) | OBJECTS}, optional={"aggs": OBJECTS, "meta": OBJECTS}
) | st.fixed_dictionaries(
    {"terms": OBJECTS.map(lambda t: t | {"field": "_shoc"})}, optional={"meta": OBJECTS}
)
ASKING = st.builds(
    lambda rest, siblings, name, definition: rest | {"aggs": siblings | {name: definition}},
    OBJECTS.filter(lambda body: "aggregations" not in body),
    OBJECTS,
    TEXT,
    DEFINITIONS,
)


def split_or_refuse(target, body, headers=HEADERS):
    request = Request("POST", target, headers, body)
    try:
        if not (recognised := recognise(classify("POST", target), request, CONFIG.limits)):
            return None
        split = split_request(recognised, CONFIG)
    except InvalidInput as error:
        assert refusal(error)["status"] in (400, 413)
        return error
    for item in split.items.values():
        assert isinstance(item.search.query_words + item.search.index, str)
        assert json.loads(item.search.request(item.search.ranking).body.splitlines()[-1])
    return split


@settings(max_examples=300)
@given(ASKING)
@example({"query": None, "aggs": {"aggs": {"shoc": {}}}})
def test_a_search_that_asks_is_split_cleanly_or_refused(body):
    split = split_or_refuse("/a/_search", json.dumps(body).encode())
    assert split is not None
    if not isinstance(split, InvalidInput):
        page = json.loads(split.page.body)
        assert not holds_shoc(page)
        untouched = {key: value for key, value in json.loads(json.dumps(body)).items() if key != "aggs"}
        assert {key: value for key, value in page.items() if key != "aggs"} == untouched
        (item,) = split.items.values()
        assert encode(matches_of(item.search).body)


@given(st.lists(st.tuples(OBJECTS, ASKING | OBJECTS), min_size=1, max_size=3))
def test_a_batch_keeps_its_positions_and_its_ordinary_items(items):
    lines = [json.dumps(part).encode() for item in items for part in item]
    split = split_or_refuse("/_msearch", b"\n".join([*lines, b""]))
    asking = {position for position, (_, body) in enumerate(items) if holds_shoc(body)}
    assert (split is None) == (not asking)
    if split:
        sent = split.page.body.splitlines()
        assert len(sent) == len(lines)
        assert split.items.keys() | split.refusals.keys() == asking
        assert all(sent[n] == line for n, line in enumerate(lines) if n // 2 not in asking)


@given(
    ASKING, st.integers(0, 200), st.integers(0, 3), st.binary(max_size=4), st.text("&;=%?shoc", max_size=9)
)
def test_damaged_bytes_never_raise(body, start, length, inserted, query_string):
    text = json.dumps(body).encode()
    damaged = text[:start] + inserted + text[start + length :]
    split_or_refuse(f"/_search?{query_string}", damaged)
    split_or_refuse(f"/_msearch?{query_string}", b"{}\n" + damaged + b"\n")
    split_or_refuse("/_search", damaged, (("content-encoding", "gzip"),))


PLUGIN_KEYS = ["search_request", "attributes", "algorithm", "language", "max_hits", "create_ungrouped"]


@given(st.dictionaries(st.sampled_from(PLUGIN_KEYS), VALUES, max_size=2), st.lists(TEXT, max_size=3))
def test_a_plugin_request_is_translated_or_refused(values, entries):
    dictionaries = {
        "labelFilters": [{"exact": entries, "glob": [" ".join(entries), f"* {' '.join(entries)}"]}]
    }
    body = {
        "query_hint": "",
        "field_mapping": {"title": ["_source.t"]},
        "attributes": {"dictionaries": dictionaries},
    }
    request = Request("POST", "/a/_search_with_clusters", HEADERS, json.dumps(body | values).encode())
    try:
        assert carrot2_request.parse(request, CONFIG).search.target == "/a/_search"
    except InvalidInput as error:
        assert values
        assert refusal(error)["status"] == 400


@given(OBJECTS)
@example({"\\ud800": "\\\ud800 \ud83d\ude00 // /*"})
def test_a_request_is_written_back_with_the_same_values(body):
    text = json.dumps(body).encode()
    assert json.loads(encode(decode_request(text))) == json.loads(text)


@pytest.mark.parametrize("length", range(80, 100))
def test_a_refusal_is_json_wherever_it_cuts_a_lone_surrogate_short(length):
    body = {"aggs": {"x" * length + "\ud800": {"shoc": {"size": 0}}}}
    assert isinstance(split_or_refuse("/_search", json.dumps(body).encode()), InvalidInput)


@pytest.mark.parametrize(
    "unit", [b'"\\', b"/*", b'\\"', b"\\ud800", b"aggs: ", b'aggs":{ ', b"field: ", b"{"]
)
def test_a_megabyte_of_one_fragment_is_read_in_one_pass(unit):
    """A pattern that rescanned would take hours here."""
    body = b'{"shoc":"//' + unit * (1_000_000 // len(unit))
    assert split_or_refuse("/_search", body) is None


@pytest.mark.parametrize(
    ("method", "target", "endpoint"),
    [
        ("GET", "/_search", Endpoint.SEARCH),
        ("POST", "/a,b*/_search/?q=/x/y", Endpoint.SEARCH),
        ("POST", "/%3Clogs-%7Bnow%2Fd%7D%3E/_search", Endpoint.SEARCH),
        ("POST", "/_all/_msearch", Endpoint.MULTI_SEARCH),
        ("GET", "/a/_search/template", Endpoint.TEMPLATE),
        ("POST", "/a/type/_search_with_clusters", Endpoint.CARROT2),
        ("POST", "/a/_doc/_search", None),
        ("POST", "/a/_update/_search_with_clusters", None),
        ("POST", "/_scripts/_search", None),
        ("POST", "/a/%5Fsearch", None),
        ("POST", "//_search", None),
        ("POST", "/_search/scroll", None),
        ("DELETE", "/a/_search", None),
        ("GET", "/", None),
    ],
)
def test_endpoints_are_matched_on_raw_segments(method, target, endpoint):
    assert classify(method, target) is endpoint
