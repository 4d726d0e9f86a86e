"""Whatever a request that names a topic field holds, it is rewritten or refused, and it stays small."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidecar.errors import InvalidInput
from sidecar.search.config import SearchConfig
from sidecar.search.request.recognition import classify
from sidecar.search.service import SearchService
from sidecar.search.wire.messages import Reply, Request
from sidecar.sets.files import load_fields
from tests.sets.served import FIELD, SAMPLE

CONFIG = SearchConfig(topic_fields=load_fields(SAMPLE))
KEYS = st.sampled_from(
    f"""{FIELD} _shoc field fields aggs aggregations terms term exists range regexp query_string query filter
    bool must should post_filter order size include exclude missing meta buckets_path bucket_sort cardinality
    value gt partition num_partitions _count a""".split()
)
LEAVES = KEYS | st.sampled_from([None, True, 0, 3, 1.5, "", "asc", "Urgent", "\ud800", "(", f"{FIELD}:a"])
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3)
)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=2)


class Refusing:
    """A backend that notes the size of what it was sent."""

    largest = 0

    async def send(self, request, max_size=None):
        self.largest = max(self.largest, len(request.body))
        return Reply(400, (), b"{}")


def bytes_sent(body, target="/a/_search"):
    async def run():
        request = Request("POST", target, (("content-type", "application/json"),), json.dumps(body).encode())
        if recognised := await service.recognise(classify("POST", target), request):
            await service.answer(recognised)

    service = SearchService(backend := Refusing(), CONFIG)
    asyncio.run(run())
    return backend.largest


def rewritten_or_refused(body, target="/a/_search"):
    try:
        return bytes_sent(body, target) < 100_000
    except InvalidInput:
        return True


@settings(max_examples=300)
@given(KEYS, st.sampled_from([FIELD, "_shoc"]), VALUES, OBJECTS, OBJECTS)
def test_odd_clauses_and_aggregations(kind, field, value, more, beside):
    clause, aggregation = {kind: {field: value}}, beside | {kind: more | {"field": field}}
    assert rewritten_or_refused(beside | {"post_filter": {"bool": more | {"must": clause}}})
    assert rewritten_or_refused({"query": clause}, "/a/_count")
    assert rewritten_or_refused({"aggs": {"a": beside | {"terms": more | {"field": field}}, "b": value}})
    assert rewritten_or_refused({"aggs": {"f": {"filter": value, "aggs": {"a": aggregation}}}})


@given(st.lists(st.sampled_from([*'()[]{}"/\\:^~*+-! a1', f"{FIELD}:", " AND ", " TO "])).map("".join))
def test_odd_query_strings(text):
    assert rewritten_or_refused({"query": {"query_string": {"query": f"{FIELD}:{text}"}}})


def test_nested_pipelines_do_not_multiply_the_request():
    below = {}
    for _ in range(20):
        children = {"f": {"filter": {"match_all": {}}, "aggs": below}, "cut": {"bucket_sort": {"size": 1}}}
        below = {"t": {"terms": {"field": FIELD, "size": 1, "order": {"f": "asc"}}, "aggs": children}}
    assert bytes_sent({"aggs": below}) < 50 * bytes_sent({"aggs": {"t": {"terms": {"field": FIELD}}}})


@pytest.mark.parametrize(
    "settings",
    [
        {"query": f"{FIELD}:a" + " +b" * 2_000, "fields": ["f" * 100_000]},
        {"query": f"{FIELD}:a " + "[" * 1_000_000},
        {"query": f"{FIELD}:[" + '\\"' * 500_000},
    ],
    ids=["repeated settings", "open brackets", "escaped quotes"],
)
def test_a_costly_query_string_is_refused(settings):
    with pytest.raises(InvalidInput):
        bytes_sent({"query": {"query_string": settings}})
