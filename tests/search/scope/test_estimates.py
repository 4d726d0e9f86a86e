"""Counts from a random share of the matches, where all of them would take too long."""

import asyncio
import json
from unittest.mock import AsyncMock

import msgspec
import pytest
from msgspec import Raw

from sidecar.cli.direct import ClientBackend
from sidecar.errors import OutOfTime
from sidecar.search.answer import sub_aggregations
from sidecar.search.answer.buckets import Bucket
from sidecar.search.answer.sub_aggregations import Computed
from sidecar.search.config import SearchConfig
from sidecar.search.options import SearchOptions
from sidecar.search.request.aggregation import split
from sidecar.search.request.recognition import Endpoint
from sidecar.search.scope import background, background_sample, counting, models
from sidecar.search.scope.estimates import estimated
from sidecar.search.scope.sampling import entries_held
from sidecar.search.service import SearchService
from sidecar.search.wire.messages import Reply, Request
from tests.search.asking import every_bucket, filter_of, report_of, topics_of, with_topics
from tests.search.corpus import SIZE
from tests.search.scope.checking import EVERYTHING, assert_exact, counted

QUARTERS = {
    "date_histogram": {"field": "modified", "calendar_interval": "quarter"},
    "aggs": {"spent": {"sum": {"field": "price"}}},
}
CHILDREN = {"quarters": QUARTERS, "price": {"avg": {"field": "price"}}}


def assert_close(backend_url, index, answer, total):
    aggregation = answer["aggregations"]["topics"]
    assert report_of(answer).items() >= {"scope": "all", "estimated": True, "doc_count": total}.items()
    bound = aggregation["doc_count_error_upper_bound"]
    assert 0 < bound < total / 6
    for bucket in every_bucket(topics_of(answer)):
        # The sample depends on the name of the index, so this must hold for all but a freak one.
        assert abs(bucket["doc_count"] - counted(backend_url, index, filter_of(bucket))) <= 1.5 * bound
        quarters = bucket["quarters"]["buckets"]
        assert sum(each["doc_count"] for each in quarters) == pytest.approx(bucket["doc_count"], abs=3)
        spent = sum(each["spent"]["value"] for each in quarters)
        assert spent == pytest.approx(bucket["price"]["value"] * bucket["doc_count"], rel=0.4)


class Stalling(ClientBackend):
    """Never answers a search that counts by rules."""

    async def send(self, request, max_size=None):
        if b"other_bucket_key" in request.body:
            await asyncio.Future()
        return await super().send(request, max_size)


def each_answered(backend, index, bodies, carrier):
    """By one service in this process, so that the limits can be lowered to fit a small index."""

    async def ask():
        service = SearchService(carrier(backend.transport.get_connection()), SearchConfig(time_budget=60))
        headers = (("content-type", "application/json"),)
        requests = (Request("POST", f"/{index}/_search", headers, json.dumps(b).encode()) for b in bodies)
        return [await service.answer(await service.recognise(Endpoint.SEARCH, each)) for each in requests]

    return [json.loads(reply.body) for reply in asyncio.run(ask())]


def answered(backend, index, body, carrier=ClientBackend):
    return each_answered(backend, index, [body], carrier)[0]


def test_too_many_matches_are_counted_in_a_share_of_them(backend, backend_url, library, monkeypatch):
    monkeypatch.setattr(counting, "_COUNTED_EXACTLY", 300 / 60)
    monkeypatch.setattr(counting, "_COUNTED_FOR_AN_ESTIMATE", 200 / 60)
    asked = with_topics(EVERYTHING, CHILDREN, window_size=150, background_filter="*")
    answer = answered(backend, library, asked)
    assert_close(backend_url, library, answer, SIZE)
    assert "partial" not in report_of(answer)
    assert report_of(answer)["bg_count"] == SIZE
    assert all(0.4 < bucket["shoc"]["value"]["lift"] < 2.5 for bucket in topics_of(answer)[:4])
    assert topics_of(answered(backend, library, asked)) == topics_of(answer)


def test_the_sample_stands_in_for_a_count_that_takes_too_long(backend, backend_url, library, monkeypatch):
    monkeypatch.setattr(counting, "_PATIENCE", (0, 0))
    children = CHILDREN | {"shelves": {"cardinality": {"field": "shelf"}}}
    answer = answered(backend, library, with_topics(EVERYTHING, children, window_size=200), Stalling)
    assert_close(backend_url, library, answer, SIZE)
    assert '"ids"' not in json.dumps(topics_of(answer))
    [warning] = report_of(answer)["warnings"]
    assert "200 matches" in warning
    assert "[shelves]" in warning


def test_a_background_that_takes_too_long_costs_only_the_lift(backend, library, monkeypatch):
    async def too_slow(*_):
        raise OutOfTime("No time is left.")

    monkeypatch.setattr(background, "_in_backend", too_slow)
    monkeypatch.setattr(background, "_in_sample", too_slow)
    answer = answered(backend, library, with_topics(EVERYTHING, background_filter="*", order="lift", size=2))
    assert ["lift" in bucket["shoc"]["value"] for bucket in topics_of(answer)] == [False] * 3
    assert "no lift" in report_of(answer)["warnings"][0]


class Recording(Stalling):
    sent = None

    async def send(self, request, max_size=None):
        self.sent.append(request.body or b"")
        return await super().send(request, max_size)


@pytest.mark.parametrize("window_size", [SIZE, 250])
def test_a_large_background_is_sampled_once_for_the_shortlist_and_the_lift(
    backend, backend_url, library, monkeypatch, window_size
):
    monkeypatch.setattr(background_sample, "_SHORTLISTED_EXACTLY", 0)
    monkeypatch.setattr(counting, "_PATIENCE", (0, 0))
    monkeypatch.setattr(Recording, "sent", [])
    monkeypatch.setattr(background_sample, "entries_held", reading := AsyncMock(wraps=entries_held))
    late = {"size": 0, "query": {"range": {"rank": {"gte": 200}}}}
    asked = with_topics(late, background_filter="*", order="lift", size=3, window_size=window_size)
    answer = answered(backend, library, asked, Recording)

    assert len(topics_of(answer)) == 3 + 1
    assert report_of(answer).get("estimated", False) == (window_size < SIZE)
    for bucket in every_bucket(topics_of(answer)):
        error = bucket["shoc"]["value"]["bg_count"] - counted(backend_url, library, filter_of(bucket))
        assert abs(error) <= (SIZE / 8 if window_size < SIZE else 0)
    assert sum(b'"_name"' in body for body in Recording.sent) == 2  # the matches, and the background
    assert reading.await_count == 1


def test_a_count_that_cannot_end_in_time_is_not_even_sent(backend, backend_url, library, monkeypatch):
    monkeypatch.setattr(counting, "_COUNTED_EXACTLY", 300 / 60)
    monkeypatch.setattr(counting, "_ESTIMATE_PER_LOOKUP", 1e9)
    monkeypatch.setattr(sub_aggregations, "count", None)
    answer = answered(backend, library, with_topics(EVERYTHING, CHILDREN, window_size=200))
    assert_close(backend_url, library, answer, SIZE)


class Busy(ClientBackend):
    """Rejects what is large, as a node does whose search queue or heap is full."""

    async def send(self, request, max_size=None):
        if b"other_bucket_key" in request.body or b'"size":2000' in request.body:
            return Reply(429, (), b'{"error":{"type":"rejected_execution_exception"}}')
        return await super().send(request, max_size)


class Slow(ClientBackend):
    async def send(self, request, max_size=None):
        if b'"size":2000' in request.body:
            await asyncio.Future()
        return await super().send(request, max_size)


def test_a_busy_cluster_gets_estimates_from_a_small_sample(backend, backend_url, library, monkeypatch):
    monkeypatch.setattr(models, "_SMALL_SAMPLE", 200)
    answer = answered(backend, library, with_topics(EVERYTHING, CHILDREN), Busy)
    assert_close(backend_url, library, answer, SIZE)
    assert "only 200 matches" in report_of(answer)["warnings"][0]


def test_a_small_sample_stands_in_for_one_that_takes_too_long(backend, backend_url, library, monkeypatch):
    monkeypatch.setattr(models, "_PATIENCE", (0, 0))
    answer = answered(backend, library, with_topics(EVERYTHING), Slow)
    assert report_of(answer).items() >= {"sampled": 400, "doc_count": SIZE, "partial": True}.items()
    assert len(topics_of(answer)) > 4
    assert_exact(backend_url, library, answer)


@pytest.mark.parametrize(("respite", "sampled"), [(60, [400, 400, 400]), (0, [400, 400, SIZE])])
def test_a_large_sample_is_tried_again_only_after_a_respite(backend, library, monkeypatch, respite, sampled):
    class BusyOnce(ClientBackend):
        rejected = False

        async def send(self, request, max_size=None):
            if b'"size":2000' in request.body and not self.rejected:
                self.rejected = True
                return Reply(429, (), b"{}")
            return await super().send(request, max_size)

    monkeypatch.setattr(models, "_RESPITE_SECONDS", respite)
    searches = [with_topics(EVERYTHING, seed=seed, depth=1) for seed in (0, 0, 1)]
    answers = each_answered(backend, library, searches, BusyOnce)
    assert [report_of(answer)["sampled"] for answer in answers] == sampled


def tenfold(definition, result, typed=False):
    """What becomes of one sub-aggregation's result when a tenth of the matches was counted."""
    body = with_topics({}, {"x": definition})
    [aggregation] = split(body, SearchOptions(), asked_in_url=False)[1]
    key = "kind#x" if typed else "x"
    bucket = Bucket("1", "Label", 1.0, (), 5, {}, [], results={key: Raw(json.dumps(result))})
    [scaled] = estimated(Computed([bucket], total=10, counted=10), aggregation, 100, typed=typed).buckets
    assert scaled.doc_count == 50
    return msgspec.json.decode(scaled.results[key])


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize(
    ("definition", "result", "expected"),
    [
        ({"avg": {}}, {"value": 1.5}, {"value": 1.5}),
        ({"sum": {}}, {"value": 1.5, "value_as_string": "1.5"}, {"value": 15.0}),
        ({"stats": {}}, {"count": 2, "avg": 2.0, "sum": 4.0}, {"count": 20, "avg": 2.0, "sum": 40.0}),
        ({"filter": {}}, {"doc_count": 3}, {"doc_count": 30}),
        ({"filters": {}}, {"buckets": {"a": {"doc_count": 1}}}, {"buckets": {"a": {"doc_count": 10}}}),
        (
            {"terms": {}},
            {"sum_other_doc_count": 2, "buckets": [{"key": 7, "doc_count": 3}]},
            {"sum_other_doc_count": 20, "buckets": [{"key": 7, "doc_count": 30}]},
        ),
    ],
)
def test_totals_are_scaled_and_averages_are_not(definition, result, expected, typed):
    assert tenfold(definition, result, typed) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [("_count", 20), ("spent", 20), ("price", 2), ("stats.sum", 20), ("stats[avg]", 2), ("open>_count", 20)],
)
def test_a_pipeline_is_scaled_if_what_it_reads_is(path, expected):
    siblings = {"spent": {"sum": {}}, "price": {"avg": {}}, "stats": {"stats": {}}, "open": {"filter": {}}}
    definition = {"histogram": {}, "aggs": siblings | {"change": {"derivative": {"buckets_path": path}}}}
    scaled = tenfold(definition, {"buckets": [{"change": {"value": 2.0}}]})
    assert scaled == {"buckets": [{"change": {"value": expected}}]}
