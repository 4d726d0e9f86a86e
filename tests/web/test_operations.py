"""The server as an operator meets it: signals, workers, replicas, metrics and its own paths."""

import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import msgspec
import numpy as np
import pytest
from safetensors.numpy import save_file

import sidecar as python_api
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.pipeline import cluster_documents
from sidecar.text.vectors import WordVectors
from sidecar.web import openapi
from tests.serving import PATIENT, running_sidecar, wait_until
from tests.web.conftest import SUBJECTS
from tests.web.wire import call, connect, metric, open_socket, stand_in

DOCUMENTS = [{"title": f"Jaguar {text}"} for texts in SUBJECTS.values() for text in texts]
SEARCH = {"query": {"match": {"title": "jaguar"}}, "aggs": {"topics": {"shoc": {}}}}


def refuses_connections(url):
    try:
        open_socket(url).close()
    except ConnectionError:
        return True
    return False


def test_sigterm_lets_requests_in_flight_finish(tmp_path):
    release = threading.Event()
    with (
        stand_in() as node,
        running_sidecar(node.url, env={"TMPDIR": str(tmp_path)}) as sidecar,
        ThreadPoolExecutor() as pool,
    ):
        node.behave(lambda exchange: (release.wait(60), exchange.reply(201)))
        idle = connect(sidecar.url)
        idle.request("GET", "/_shoc/health")
        idle.getresponse().read()
        write = pool.submit(call, sidecar.url, "PUT", "/a/_doc/1", {})
        wait_until(lambda: node.seen)
        sidecar.process.terminate()
        wait_until(lambda: refuses_connections(sidecar.url))
        assert idle.sock.recv(1) == b""
        release.set()
        assert write.result().status == 201
        assert sidecar.process.wait(60) == 0
        idle.close()
    assert list(tmp_path.iterdir()) == []


def test_metrics_add_up_over_workers_and_a_killed_one_is_replaced(backend_url, jaguars):
    with running_sidecar(backend_url, "--workers", 2, *PATIENT) as sidecar:
        first, second = sidecar.workers()
        for paused in (first, second):  # so that the other one serves
            paused.suspend()
            for _ in range(3):
                call(sidecar.url, "POST", f"/{jaguars}/_search", SEARCH)
                call(sidecar.url, target=f"/{jaguars}/_doc/missing")
            wait_until(lambda: metric(sidecar.url, "shoc_request_seconds_count", route="relay") % 3 == 0)
            paused.resume()
        assert {line["pid"] for line in sidecar.events("request")} == {first.pid, second.pid}

        first.kill()
        wait_until(lambda: len(sidecar.events("worker_ready")) == 3)
        second.suspend()
        assert metric(sidecar.url, "shoc_request_seconds_count", route="search", status=200) == 6
        assert metric(sidecar.url, "shoc_request_seconds_count", route="relay", status=404) == 6
        assert metric(sidecar.url, "shoc_stage_seconds_count", stage="page") == 6
        assert metric(sidecar.url, "shoc_stage_seconds_sum", stage="cluster") > 0
        second.resume()


def test_workers_do_not_outlive_a_killed_master(rig, tmp_path):
    with running_sidecar(rig.node.url, env={"TMPDIR": str(tmp_path)}) as sidecar:
        sidecar.process.kill()
        wait_until(lambda: refuses_connections(sidecar.url))


def test_a_restarted_backend_needs_no_restart_of_the_sidecar():
    """A stand-in restarts in no time. The soak test restarts a real server."""
    closing = {"Connection": "close"}  # as a server that stops closes its connections
    with ExitStack() as first_life:
        node = first_life.enter_context(stand_in())
        node.behave(lambda exchange: exchange.reply(201, headers=closing))
        with running_sidecar(node.url) as sidecar:
            assert call(sidecar.url, "PUT", "/a/_doc/1", {}).status == 201
            first_life.close()
            assert call(sidecar.url, "PUT", "/a/_doc/2", {}).status == 502
            assert call(sidecar.url, target="/_shoc/ready").status == 503
            with stand_in(port=node.server_port) as restarted:
                assert call(sidecar.url, "PUT", "/a/_doc/3", {}).status == 200
                assert call(sidecar.url, target="/_shoc/ready").status == 200
                assert [target for _, target, _, _ in restarted.seen] == ["/a/_doc/3"]


def test_two_replicas_give_identical_topics(backend_url, sidecar_url, jaguars):
    def topics(url):
        body = call(url, "POST", f"/{jaguars}/_search", SEARCH).json()
        return body["hits"], body["aggregations"]["topics"]["buckets"]

    with running_sidecar(backend_url, *PATIENT, env={"PYTHONHASHSEED": "7"}) as replica:
        call(replica.url, "POST", "/_shoc/cluster", {"documents": DOCUMENTS[::-1]})  # a past of its own
        assert len(topics(sidecar_url)[1]) >= 3
        assert topics(replica.url) == topics(sidecar_url)


def test_server_defaults_apply_everywhere_until_a_request_overrides_them(backend_url, jaguars):
    with running_sidecar(backend_url, "--defaults", '{"size": 1, "title": "title"}', *PATIENT) as sidecar:

        def topics(options):
            body = call(sidecar.url, "POST", f"/{jaguars}/_search", {"aggs": {"t": {"shoc": options}}}).json()
            own = call(sidecar.url, "POST", "/_shoc/cluster", {"documents": DOCUMENTS} | options).json()
            labels = (
                [b["key"] for b in body["aggregations"]["t"]["buckets"]],
                [c["label"] for c in own["clusters"]],
            )
            return [len(set(each) - {"Other topics"}) for each in labels]

        assert topics({}) == [1, 1]
        assert min(topics({"size": 10})) > 1
        schemas = call(sidecar.url, target="/_shoc/openapi.json").json()["components"]["schemas"]
        assert schemas["ShocAggregation"]["properties"]["size"]["default"] == 1


@pytest.mark.parametrize(
    ("encode", "headers"),
    [
        (str.encode, None),
        (lambda text: text.encode("utf-8-sig"), {"Content-Type": "application/x-www-form-urlencoded"}),
        (lambda text: gzip.compress(text.encode()), {"Content-Encoding": "gzip"}),
    ],
)
def test_cluster_answers_as_the_python_api_does(rig, encode, headers):
    options = {"query": "jaguar", "map": True, "sample_size": 8}
    answer = rig.call(
        "POST", "/_shoc/cluster", encode(json.dumps({"documents": DOCUMENTS} | options)), headers
    )
    assert answer.json() == python_api.cluster(DOCUMENTS, **options).to_dict()
    assert len(msgspec.json.decode(answer.body, type=openapi.ClusterResult).clusters) > 1


def test_another_word_vector_model_serves_its_languages(rig, tmp_path):
    words = ["[UNK]", *sorted({word for each in DOCUMENTS for word in each["title"].lower().split()})]
    model = {
        "type": "WordLevel",
        "vocab": {word: row for row, word in enumerate(words)},
        "unk_token": "[UNK]",
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps({"version": "1.0", "model": model}))
    table = np.random.default_rng(0).normal(size=(len(words), 8)).astype(np.float32)
    save_file({"embeddings": table}, tmp_path / "model.safetensors")
    options, vectors = ClusterOptions(language="de"), WordVectors.load(str(tmp_path), ("de",))
    expected = cluster_documents(DOCUMENTS, "", options, vectors=vectors).to_dict()

    request = ("POST", "/_shoc/cluster", {"documents": DOCUMENTS, "language": "de"})
    with running_sidecar(
        rig.node.url, "--word-vectors", tmp_path, "--word-vector-languages", "de", *PATIENT
    ) as sidecar:
        assert call(sidecar.url, *request).json() == expected != rig.call(*request).json()


def test_cluster_takes_a_snippet_cut_inside_an_emoji(rig):
    assert rig.call("POST", "/_shoc/cluster", b'{"documents":[{"title":"cut \\ud83d"}]}').status == 200


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"", "JSON object"),
        (b"[]", "JSON object"),
        (b'{"documents":[{"title":"\xff"}]}', "JSON object"),
        ({}, "[documents]"),
        ({"documents": ["text"]}, "Document 0"),
        ({"documents": [], "query": {}}, "[query]"),
        ({"documents": [], "sise": 3}, "Did you mean [size]"),
        ({"documents": [], "depth": 0}, "[depth] cannot be 0"),
    ],
)
def test_cluster_names_what_is_wrong(rig, body, named):
    answer = rig.call("POST", "/_shoc/cluster", body)
    assert answer.status == 400
    assert named in msgspec.json.decode(answer.body, type=openapi.Error).error.reason


def test_openapi_lists_paths_that_exist_and_schemas_that_resolve(sidecar_url):
    answer = call(sidecar_url, target="/_shoc/openapi.json")
    for path, operations in answer.json()["paths"].items():
        for method, operation in operations.items():
            status = call(sidecar_url, method.upper(), path, {"size": 0} if method == "post" else None).status
            assert status == (400 if method == "post" else 200)
            assert str(status) in operation["responses"]
    referred = {part.split('"')[0] for part in answer.body.decode().split("#/components/schemas/")[1:]}
    assert referred <= set(answer.json()["components"]["schemas"])


def test_unknown_own_paths_and_methods(rig):
    assert rig.call(target="/_shoc/nothing").json()["status"] == 404
    wrong = rig.call(target="/_shoc/cluster")
    assert wrong.status == 405
    assert "POST" in wrong.header("allow")[0]
    assert rig.call("HEAD", "/_shoc/health").header("content-length") == ["15"]


def test_the_explorers_files(rig):
    assert rig.call(target="/_shoc/ui?q=a").header("location") == ["ui/?q=a"]
    page = rig.call(target="/_shoc/ui/")
    assert "default-src 'none'" in page.header("content-security-policy")[0]
    assert rig.call(target="/_shoc/ui/", headers={"If-None-Match": page.header("etag")[0]}).status == 304
    for outside in ("../__init__.py", "%2e%2e/__init__.py", "/etc/hostname"):
        assert rig.call(target=f"/_shoc/ui/{outside}").status == 404
