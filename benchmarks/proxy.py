"""The sidecar through HTTP, against a real OpenSearch.

Run: python -m benchmarks.proxy [--corpora FOLDER] [relay] [first] [features] [start]
Without a folder of labelled collections, it searches the demo's docstrings, singly and joined into long ones.
nginx and wrk are used where they are installed. Everything stays on loopback.
"""

import itertools
import json
import re
import shutil
import subprocess
import tempfile
import time
import uuid
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import mean, median, quantiles
from urllib.parse import quote, urlsplit

import click
from opensearchpy import OpenSearch

from benchmarks.labelled_collections import matching, read_collections
from sidecar.demo import corpus
from sidecar.demo.opensearch import free_port, wait_for
from tests.backend import chosen_backend
from tests.serving import PATIENT, running_sidecar
from tests.web.wire import JSON, call, connect, metric, stand_in

PARTS = ["relay", "first", "features", "start"]
WHOLE_DOCUMENT = 500  # characters of a median body; a collection below it counts as short texts
MEGABYTE = 1024 * 1024
SUB_AGGREGATIONS = {"mean": {"avg": {"field": "n"}}, "last": {"max": {"field": "n"}}}
NGINX = """daemon off; worker_processes 2; pid nginx.pid; events {}
http {
    access_log off; client_body_temp_path temp; proxy_temp_path temp;
    fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    upstream backend { server BACKEND; keepalive 32; }
    server {
        listen 127.0.0.1:PORT; keepalive_requests 1000000;
        location / { proxy_pass http://backend; proxy_http_version 1.1; proxy_set_header Connection ""; }
    }
}"""


@contextmanager
def demo_index(backend_url):
    name = f"benchmark-{uuid.uuid4().hex[:8]}"
    with OpenSearch(backend_url, timeout=120) as client:
        try:
            print(
                f"{corpus.load(client, name):,} documents in OpenSearch {client.info()['version']['number']}"
            )
            yield name
        finally:
            client.indices.delete(index=name, ignore_unavailable=True)


def loaded_collections(backend_url, corpora):
    """The folder's collections, or else the demo's docstrings. The longest documents come first."""
    collections = list(read_collections(corpora).values())
    if not corpora:
        collections.append(collections[0].digests())
    with OpenSearch(backend_url, timeout=120) as client:
        for collection in collections:
            collection.load(client)
    return sorted(collections, key=median_length, reverse=True)


def median_length(collection):
    return median(len(document["body"]) for document in collection.documents)


@contextmanager
def running_nginx(backend_url):
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        config = NGINX.replace("BACKEND", urlsplit(backend_url).netloc).replace("PORT", str(port))
        Path(folder, "nginx.conf").write_text(config)
        with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                url = f"http://127.0.0.1:{port}"
                assert wait_for(url, lambda: process.poll() is None)
                yield url
            finally:
                process.terminate()


def timed(connection, target, body):
    """Milliseconds until the whole answer has been read, and that answer."""
    sent = body if isinstance(body, bytes) else json.dumps(body).encode()
    started = time.perf_counter()
    connection.request("POST", target, sent, JSON)
    response = connection.getresponse()
    answer = response.read()
    elapsed = (time.perf_counter() - started) * 1000
    assert response.status == 200, answer
    assert not response.getheader("warning"), response.getheader("warning")
    return elapsed, answer


def search(query, **more):
    return {"query": matching(query), **more}


def p99(times):
    return quantiles(times, n=100, method="inclusive")[-1]


def throughput(url, index, seconds=2):
    body = quote(json.dumps(search("matrix")))
    target = f"{url}/{index}/_search?source_content_type=application/json&source={body}"
    report = subprocess.check_output(["wrk", "-t1", "-c16", f"-d{seconds}s", target], text=True)
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


def measure_relay(backend_url, index):
    if shutil.which("wrk"):
        throughput(backend_url, index, seconds=45)  # a JVM that is still compiling would flatter any proxy
    with ExitStack() as stack:
        urls = {"direct": backend_url}
        if shutil.which("nginx"):
            urls["nginx"] = stack.enter_context(running_nginx(backend_url))
        urls["sidecar"] = stack.enter_context(running_sidecar(backend_url, "--workers", 2)).url
        connections = {name: stack.enter_context(closing(connect(url))) for name, url in urls.items()}
        times, rates = {name: [] for name in urls}, {name: [] for name in urls}
        # The ways take turns, so that a warming JVM and a noisy machine treat them alike.
        for _, name in itertools.product(range(4), urls if shutil.which("wrk") else ()):
            rates[name].append(throughput(urls[name], index))
        for _, name in itertools.product(range(3000), urls):
            times[name].append(timed(connections[name], f"/{index}/_search", search("matrix"))[0])

    print("\nA relayed search of 10 hits. Targets: adds at most 0.4 ms, keeps half of the throughput.")
    print(f"{'':10}{'median ms':>10}{'adds':>8}{'p99 ms':>8}{'per second, 16 connections':>30}{'kept':>6}")
    for name in urls:
        steady = times[name][1000:]
        line = f"{name:10}{median(steady):10.2f}{median(steady) - median(times['direct'][1000:]):8.2f}"
        line += f"{p99(steady):8.2f}"
        if rates[name]:
            rate = median(rates[name][1:])
            line += f"{rate:30,.0f}{rate / median(rates['direct'][1:]):6.0%}"
        print(line)
    for program in ("nginx", "wrk"):
        if not shutil.which(program):
            print(f"Install {program} for the figures that are missing.")


def with_fragments(query):
    """What a plugin inside the backend would read: the measure for a search with topics."""
    highlight = {"fields": {"body": {}}, "number_of_fragments": 2, "fragment_size": 150, "no_match_size": 300}
    return search(query, size=300, _source=["title"], highlight=highlight)


def clustered(query, hint=None, aggs=None, **options):
    """A new `hint` makes a new key in the result cache, and leaves the work the same."""
    topics = {"shoc": options | ({"query_hint": hint} if hint else {})} | ({"aggs": aggs} if aggs else {})
    return search(query, aggs={"topics": topics})


def backend_requests(backend_url, collection):
    """For each query, the searches that the sidecar sends for it, once it knows the index."""
    target, sent = f"/{collection.index}/_search", {}
    with stand_in() as recorder, running_sidecar(recorder.url, *PATIENT) as sidecar:
        for query in [*collection.queries[-2:], *collection.queries]:
            recorder.behave(lambda exchange: exchange.forward(backend_url))
            call(sidecar.url, "POST", target, clustered(query))
            sent[query] = [(path, body) for _, path, _, body in recorder.seen if "/_search" in path]
    return sent


def time_first_searches(backend_url, collection, passes):
    """Each pass has a new sidecar and asks each query once, so neither results nor words are cached."""
    target, sent = f"/{collection.index}/_search", backend_requests(backend_url, collection)
    times, memory = defaultdict(list), 0
    with closing(connect(backend_url)) as direct:
        for query in collection.queries * 2 * passes:  # for the JVM's compiler
            for request in [(target, with_fragments(query)), *sent[query]]:
                timed(direct, *request)
        for _ in range(passes):
            with running_sidecar(backend_url) as sidecar, closing(connect(sidecar.url)) as connection:
                for query in collection.queries:
                    times["fragments"].append(timed(direct, target, with_fragments(query))[0])
                    times["sidecar"].append(timed(connection, target, clustered(query))[0])
                    times["backend"].append(sum(timed(direct, *request)[0] for request in sent[query]))
                seconds = metric(sidecar.url, "shoc_stage_seconds_sum", stage="cluster")
                times["engine"].append(seconds * 1000 / len(collection.queries))
                memory = max(memory, sidecar.workers()[0].memory_info().rss)
    return times, memory


def measure_first(backend_url, collections, passes):
    print(
        "\nA first search with topics, over the backend's time for 300 hits with two highlighted fragments."
    )
    print("Mean ms. `backend` is the sidecar's own requests sent directly, one after another.")
    columns = [
        "fragments",
        "sidecar",
        "times",
        "target",
        "backend",
        "its share",
        "engine",
        "p99",
        "worker MB",
    ]
    print(f"{'':20}" + "".join(f"{column:>10}" for column in columns))
    for collection in collections:
        times, memory = time_first_searches(backend_url, collection, passes)
        base, whole, backend, engine = (
            mean(times[name]) for name in ("fragments", "sidecar", "backend", "engine")
        )
        target = 0.6 if median_length(collection) >= WHOLE_DOCUMENT else 1.7
        print(
            f"{collection.name:20}{base:10.1f}{whole:10.1f}{whole / base:10.2f}{target:10.1f}{backend:10.1f}"
            f"{backend / whole:10.0%}{engine:10.1f}{p99(times['sidecar']):10.1f}{memory / MEGABYTE:10.0f}"
        )


def feature_requests(query, hint):
    """Each feature's endpoint and body. Only the next page finds its topics in the cache."""
    mapping = {"title": ["_source.title"], "content": ["highlight.body"]}
    as_plugin = {"search_request": with_fragments(query), "query_hint": f"{hint}1", "field_mapping": mapping}
    return {
        "default options": ("_search", clustered(query, hint)),
        "next page (cached)": ("_search", clustered(query, hint) | {"from": 10}),
        "sub-aggregations": ("_search", clustered(query, f"{hint}2", aggs=SUB_AGGREGATIONS)),
        "in _msearch": ("_msearch", f"{{}}\n{json.dumps(clustered(query, f'{hint}3'))}\n".encode()),
        "plugin's protocol": ("_search_with_clusters", as_plugin),
        "window of 1,000": ("_search", clustered(query, f"{hint}4", window_size=1000)),
    }


def measure_features(backend_url, collection, passes):
    times = defaultdict(list)
    with running_sidecar(backend_url) as sidecar, closing(connect(sidecar.url)) as connection:
        for turn, query in enumerate(collection.queries * passes):
            for name, (endpoint, body) in feature_requests(query, f"{query} {turn:05}").items():
                times[name].append(timed(connection, f"/{collection.index}/{endpoint}", body)[0])
    print(f"\nEach way to ask, on {collection.name}, with its queries in turn through one worker.")
    print(f"{'':20}{'median ms':>10}{'p99 ms':>10}")
    for name, taken in times.items():
        print(f"{name:20}{median(taken):10.1f}{p99(taken):10.1f}")


def measure_start(backend_url, collection, passes):
    ready, first = [], []
    for query in collection.queries[:passes]:
        started = time.perf_counter()
        with (
            running_sidecar(backend_url, "--workers", 2) as sidecar,
            closing(connect(sidecar.url)) as connection,
        ):
            assert call(sidecar.url, target="/_shoc/ready").status == 200
            ready.append(time.perf_counter() - started)
            first.append(timed(connection, f"/{collection.index}/_search", clustered(query))[0])
    print(f"\nReady in {median(ready):.2f} s with two workers. Target: 3.")
    print(f"A new worker's first search with topics takes {median(first):.1f} ms on {collection.name}.")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--corpora", type=click.Path(exists=True, file_okay=False), help="A folder of labelled collections."
)
@click.option("--passes", default=5, show_default=True, help="Passes over each collection's queries.")
def main(parts, corpora, passes):
    parts = set(parts or PARTS)
    with chosen_backend() as backend_url:
        if "relay" in parts:
            with demo_index(backend_url) as index:
                measure_relay(backend_url, index)
        collections = loaded_collections(backend_url, corpora) if parts != {"relay"} else []
        if "first" in parts:
            measure_first(backend_url, collections, passes)
        if "features" in parts:
            measure_features(backend_url, collections[0], passes)
        if "start" in parts:
            measure_start(backend_url, collections[0], passes)


if __name__ == "__main__":
    main()
