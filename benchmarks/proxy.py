"""The sidecar through HTTP, against a real OpenSearch that holds the demo corpus.

Run: python -m benchmarks.proxy [relay] [clustered] [start]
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
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import quote, urlsplit

import click
from opensearchpy import OpenSearch

from sidecar.demo import corpus
from sidecar.demo.opensearch import free_port, wait_for
from tests.backend import chosen_backend
from tests.serving import running_sidecar
from tests.web.wire import JSON, call, connect, metric, stand_in

# Each matches over 1,000 documents, so that every window is full.
QUERIES = ["function", "array", "value", "return", "use", "given", "object"]
MEGABYTE = 1024 * 1024
SUB_AGGREGATIONS = {"words": {"avg": {"field": "words"}}, "libraries": {"terms": {"field": "library"}}}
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
    return {"query": {"multi_match": {"query": query, "fields": ["title", "body"]}}, **more}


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


def clustered(query, hint, page=0, aggs=None, **options):
    """A new `hint` makes a new key in the result cache, and leaves the work the same."""
    topics = {"shoc": {"query_hint": hint, **options}} | ({"aggs": aggs} if aggs else {})
    return "_search", search(query, aggs={"topics": topics}) | {"from": page * 10}


def in_msearch(query, hint):
    return "_msearch", f"{{}}\n{json.dumps(clustered(query, hint)[1])}\n".encode()


def as_plugin(query, hint, window):
    mapping = {"title": ["_source.title"], "content": ["highlight.body"]}
    return "_search_with_clusters", {
        "search_request": window(query),
        "query_hint": hint,
        "field_mapping": mapping,
    }


def recorded_window(backend_url, index, size):
    """The sidecar's own window search, as a function of the query."""
    with stand_in() as recorder, running_sidecar(recorder.url) as sidecar:
        recorder.behave(lambda exchange: exchange.forward(backend_url))
        call(sidecar.url, "POST", f"/{index}/_search", clustered("matrix", "", window_size=size)[1])
        [window] = [
            body for *_, text in recorder.seen if text and (body := json.loads(text)).get("size") == size
        ]
    return lambda query: window | search(query)


def measure_clustered(backend_url, index, rounds):
    usual, wide = (recorded_window(backend_url, index, size) for size in (300, 1000))
    cases = {
        "default options": (usual, clustered),
        "next page (cached)": (usual, lambda query, hint: clustered(query, hint, page=1)),
        "sub-aggregations": (usual, lambda query, hint: clustered(query, f"{hint}1", aggs=SUB_AGGREGATIONS)),
        "in _msearch": (usual, lambda query, hint: in_msearch(query, f"{hint}2")),
        "plugin's protocol": (usual, lambda query, hint: as_plugin(query, f"{hint}3", usual)),
        "window of 1,000": (wide, lambda query, hint: clustered(query, f"{hint}4", window_size=1000)),
    }
    alone, through = {name: [] for name in cases}, {name: [] for name in cases}
    with (
        running_sidecar(backend_url) as sidecar,
        closing(connect(backend_url)) as direct,
        closing(connect(sidecar.url)) as connection,
    ):
        for query in QUERIES * 20:  # for the JVM's compiler
            assert timed(direct, f"/{index}/_search", wide(query))[1].count(b'"_id"') == 1000
        turns = len(QUERIES) + rounds
        for turn, (name, (window, request)) in itertools.product(range(turns), cases.items()):
            query = QUERIES[turn % len(QUERIES)]
            endpoint, body = request(query, f"{query} {turn:05}")
            alone[name].append(timed(direct, f"/{index}/_search", window(query))[0])
            through[name].append(timed(connection, f"/{index}/{endpoint}", body)[0])
        computed = metric(sidecar.url, "shoc_stage_seconds_count", stage="cluster")
        assert computed == turns * (len(cases) - 1), "Only the next page should come from the cache."
        memory = sidecar.workers()[0].memory_info().rss

    print(
        "\nA clustered search, beside the backend alone on its window. Targets: 1.7 times, and p99 3 medians."
    )
    print(f"{'':20}{'window ms':>10}{'median ms':>11}{'times':>7}{'p99 ms':>8}{'medians':>9}")
    for name in cases:
        base, times = median(alone[name][-rounds:]), through[name][-rounds:]
        middle = median(times)
        line = f"{name:20}{base:10.1f}{middle:11.1f}{middle / base:7.2f}"
        print(f"{line}{p99(times):8.1f}{p99(times) / middle:9.1f}")
    print(f"The worker then holds {memory / MEGABYTE:.0f} MB, shared pages included. Target: 200.")


def measure_start(backend_url, index):
    ready, first, later = [], [], []
    for _ in range(5):
        started = time.perf_counter()
        with (
            running_sidecar(backend_url, "--workers", 2) as sidecar,
            closing(connect(sidecar.url)) as connection,
        ):
            assert call(sidecar.url, target="/_shoc/ready").status == 200
            ready.append(time.perf_counter() - started)
            times = [
                timed(connection, f"/{index}/_search", clustered(query, query)[1])[0] for query in QUERIES
            ]
            first.append(times[0])
            later += times[1:]
    print(f"\nReady in {median(ready):.2f} s with two workers. Target: 3.")
    print(
        f"The first clustered search takes {median(first):.1f} ms, and the next ones {median(later):.1f} ms."
    )


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["relay", "clustered", "start"]))
@click.option("--rounds", default=200, show_default=True, help="Timed requests in each clustered case.")
@click.option("--index", help="An index of SHOC_TEST_BACKEND that already holds the demo corpus.")
def main(parts, rounds, index):
    with chosen_backend() as backend_url, ExitStack() as stack:
        index = index or stack.enter_context(demo_index(backend_url))
        if not parts or "relay" in parts:
            measure_relay(backend_url, index)
        if not parts or "clustered" in parts:
            measure_clustered(backend_url, index, rounds)
        if not parts or "start" in parts:
            measure_start(backend_url, index)


if __name__ == "__main__":
    main()
