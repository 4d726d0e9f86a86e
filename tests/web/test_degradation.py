"""Whatever happens to clustering, the caller gets the hits."""

import json
import os
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from sidecar.search.options import DEFAULT_WINDOW_SIZE
from tests.serving import PATIENT, running_sidecar, wait_until
from tests.web.conftest import Rig
from tests.web.wire import Exchange, call, metric, stand_in, zip_bomb

MEGABYTE = 1024 * 1024
FIELDS = {"title": "title", "highlight": "body"}
PAGE = {"size": 3, "query": {"match": {"title": "jaguar"}}}
CLUSTERED = PAGE | {"aggs": {"topics": {"shoc": FIELDS, "aggs": {"kinds": {"terms": {"field": "subject"}}}}}}


def is_page(exchange):
    return json.loads(exchange.body or "{}").get("size") == 3


def assert_hits_without_topics(answer, direct, reason):
    assert answer.status == 200
    body = answer.json()
    assert [hit["_source"] for hit in body["hits"]["hits"]] == [
        hit["_source"] for hit in direct["hits"]["hits"]
    ]
    assert body["hits"]["total"] == direct["hits"]["total"]
    assert body["aggregations"]["topics"]["buckets"] == []
    assert reason in body["aggregations"]["topics"]["meta"]["shoc"]["error"]
    assert reason in answer.header("warning")[0]


@pytest.fixture(scope="module")
def hasty_rig():
    with stand_in() as node, running_sidecar(node.url, "--time-budget", 1, "--log-level", "debug") as sidecar:
        yield Rig(node, sidecar)


@pytest.fixture
def direct(backend_url, jaguars):
    return call(backend_url, "POST", f"/{jaguars}/_search", PAGE).json()


@pytest.mark.parametrize("victim", [b'"highlight"', b'"kinds"'], ids=["window", "sub-aggregations"])
@pytest.mark.parametrize(
    ("fault", "reason", "cause"),
    [
        (Exchange.reset, "closed the connection", "backend"),
        (lambda exchange: exchange.reply(429), "429", "backend"),
        (Exchange.stall, "time budget", "time_budget"),
    ],
)
def test_a_further_request_fails(request, backend_url, jaguars, direct, victim, fault, reason, cause):
    rig = request.getfixturevalue("hasty_rig" if cause == "time_budget" else "rig")
    rig.node.behave(
        lambda exchange: fault(exchange) if victim in exchange.body else exchange.forward(backend_url)
    )
    before = metric(rig.sidecar.url, "shoc_degraded_total", reason=cause)
    assert_hits_without_topics(rig.call("POST", f"/{jaguars}/_search", CLUSTERED), direct, reason)
    assert metric(rig.sidecar.url, "shoc_degraded_total", reason=cause) == before + 1
    assert [line["warned"] for line in rig.sidecar.events("request") if line["route"] == "search"][-1]


def test_a_window_of_endless_text_is_not_read_to_its_end(rig, backend_url, jaguars, direct):
    rig.node.behave(
        lambda e: e.forward(backend_url) if is_page(e) or not e.body else e.reply(body=b" " * 40 * MEGABYTE)
    )
    assert_hits_without_topics(rig.call("POST", f"/{jaguars}/_search", CLUSTERED), direct, "window_size")


def test_the_engine_raises(backend_url, jaguars, direct, tmp_path):
    # Python runs this file as the server starts.
    (tmp_path / "sitecustomize.py").write_text(
        "import sidecar.search.clusterer as clusterer\n"
        "clusterer.cluster_documents = lambda documents, *_, **__: int(str(documents))\n"
    )
    with running_sidecar(
        backend_url, *PATIENT, env={"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    ) as sidecar:
        answer = call(sidecar.url, "POST", f"/{jaguars}/_search", CLUSTERED)
        assert_hits_without_topics(answer, direct, "ValueError")
        own = call(sidecar.url, "POST", "/_shoc/cluster", {"documents": [{"title": "Jaguar"}]})
        assert own.status == 500
        assert sidecar.log.count("ValueError") == 2
        assert "Jaguar" not in sidecar.log + own.body.decode()


def test_overload_sheds_clustering_while_all_else_flows(backend_url, jaguars, direct):
    release, held = threading.Event(), []

    def hold_windows(exchange):
        if exchange.body and json.loads(exchange.body).get("size") == DEFAULT_WINDOW_SIZE:
            held.append(exchange)
            release.wait(60)
        exchange.forward(backend_url)

    flags = ["--max-in-flight", 2, *PATIENT]
    with stand_in() as node, running_sidecar(node.url, *flags) as sidecar, ThreadPoolExecutor() as pool:
        node.behave(hold_windows)
        search = (sidecar.url, "POST", f"/{jaguars}/_search")
        admitted = [pool.submit(call, *search, CLUSTERED) for _ in range(2)]
        wait_until(lambda: len(held) == 2)
        sent = len(node.seen)
        try:
            assert_hits_without_topics(call(*search, CLUSTERED), direct, "too busy")
            assert len(node.seen) == sent + 1  # a shed search costs the backend its page alone
            assert call(*search, PAGE).json()["hits"] == direct["hits"]
            assert call(sidecar.url, "POST", "/_shoc/cluster", {"documents": []}).status == 503
            assert call(sidecar.url, target="/_shoc/health").status == 200
        finally:
            release.set()
        for answer in [*(each.result() for each in admitted), call(*search, CLUSTERED)]:
            assert answer.json()["aggregations"]["topics"]["buckets"]
        assert metric(sidecar.url, "shoc_degraded_total", reason="overload") == 1


def test_ordinary_requests_overtake_maximal_ones(backend_url, jaguars):
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnop", k=6)) for _ in range(20_000)]
    documents = [{"snippet": " ".join(chance.choices(words, k=130))} for _ in range(10_000)]
    body = json.dumps({"documents": documents, "sample_size": 2000, "size": 100, "depth": 5}).encode()
    with running_sidecar(backend_url, "--time-budget", 3) as sidecar, ThreadPoolExecutor() as pool:
        [worker] = sidecar.workers()
        idle = worker.cpu_times().user
        maximal = [pool.submit(call, sidecar.url, "POST", "/_shoc/cluster", body) for _ in range(3)]
        wait_until(lambda: worker.cpu_times().user > idle + 0.3)
        assert call(sidecar.url, "POST", f"/{jaguars}/_search", PAGE).status == 200
        ordinary = call(sidecar.url, "POST", f"/{jaguars}/_search", CLUSTERED)
        assert not all(each.done() for each in maximal)
        assert ordinary.json()["aggregations"]["topics"]["buckets"]
        assert {each.result().status for each in maximal} <= {200, 503}


ASKING = b'{"aggs":{"topics":{"shoc":{}}},"ext":'
ZIPPED = {"Content-Encoding": "gzip"}
PAST_A_LIMIT = {
    "body": (413, lambda: (ASKING + b" " * 60 * MEGABYTE + b"{}}", None)),
    "decompressed": (413, lambda: (zip_bomb(ASKING, 500), ZIPPED)),
    "depth": (400, lambda: (ASKING + b"[" * 200 + b"]" * 200 + b"}", None)),
    "endless depth": (400, lambda: (ASKING + b"[" * 100_000 + b"]" * 100_000 + b"}", None)),
    "aggregations": (400, lambda: ({"aggs": {f"t{n}": {"shoc": {}} for n in range(1000)}}, None)),
    "dictionary": (400, lambda: ({"aggs": {"t": {"shoc": {"stop_words": ["a"] * 10_001}}}}, None)),
    "window": (400, lambda: ({"aggs": {"t": {"shoc": {"window_size": 10_001}}}}, None)),
}
PAST_A_LIMIT_OF_CLUSTER = {
    "body": (413, lambda: (b" " * 60 * MEGABYTE, None)),
    "decompressed": (413, lambda: (zip_bomb(b"", 500), ZIPPED)),
    "depth": (400, lambda: (b'{"documents":[{"x":' + b"[" * 200 + b"]" * 200 + b"}]}", None)),
    "endless depth": (400, lambda: (b'{"documents":' + b"[" * 100_000 + b"]" * 100_000 + b"}", None)),
    "documents": (413, lambda: ({"documents": [{}] * 10_001}, None)),
    "brackets": (413, lambda: (b'{"documents":[' + b"[]," * 3_000_000 + b"[]]}", None)),
}


@pytest.fixture(scope="module")
def capped():
    """A sidecar whose worker, on Linux, has 400 MB of further memory and 20 s of processor time."""
    with stand_in() as node, running_sidecar(node.url) as sidecar:
        if psutil.LINUX:
            [worker] = sidecar.workers()
            worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms + 400 * MEGABYTE,) * 2)
            worker.rlimit(psutil.RLIMIT_CPU, (20, 20))
        yield sidecar, node


@pytest.mark.parametrize(
    ("target", "status", "make"),
    [pytest.param("/a/_search", *case, id=f"search {name}") for name, case in PAST_A_LIMIT.items()]
    + [pytest.param("/_shoc/cluster", *case, id=name) for name, case in PAST_A_LIMIT_OF_CLUSTER.items()],
)
def test_past_a_limit_the_answer_is_a_cheap_refusal(capped, target, status, make):
    sidecar, node = capped
    node.behave(Exchange.reply)
    answer = call(sidecar.url, "POST", target, *make())
    assert answer.status == answer.json()["status"] == status
    assert node.seen == []
