"""A mixed load on loopback, with OpenSearch restarted and a worker killed midway.

Run: python -m benchmarks.soak [--seconds 600] [--corpora FOLDER]
Searches take turns over all collections and their queries, so whole documents pass through every cache.
It fails on a lost or repeated write, a wrong or hung answer, a fault outside the two outages,
or worker memory that keeps growing.
"""

import http.client
import itertools
import json
import random
import threading
import time
import uuid
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from statistics import median

import click
from opensearchpy import OpenSearch, helpers

from benchmarks.proxy import MEGABYTE, clustered, loaded_collections, search
from sidecar.demo.opensearch import running_opensearch
from tests.serving import running_sidecar, wait_until
from tests.web.wire import JSON, call, connect, read_answer

MOST_GROWTH_MB = 10
MOST_MEMORY_MB = 250
MOST_DEGRADED = 0.01  # share of clustered searches; a JVM that has just started can use up the time budget


class Unanswered(Exception):
    """An honest failure, which is in order during an outage alone."""


class Degraded(Exception):
    """The right hits, without topics."""


class Soak:
    def __init__(self, backend_url, sidecar, collections):
        self.sidecar = sidecar
        self.stop = threading.Event()
        self.outages = []  # [start, end]
        self.outcomes = []  # (kind, outcome, start, end)
        self.acknowledged = set()
        self.memory = defaultdict(list)  # megabytes, by worker
        self.indices = [collection.index for collection in collections]
        self.pages = {
            (index, query): page_of(call(backend_url, "POST", f"/{index}/_search", search(query)).json())
            for index, collection in zip(self.indices, collections, strict=True)
            for query in collection.queries
        }
        self.topics = {}

    def run_client(self, request):
        with closing(connect(self.sidecar.url)) as connection:
            for index, query in itertools.cycle(random.sample(list(self.pages), len(self.pages))):
                if self.stop.is_set():
                    return
                started = time.monotonic()
                try:
                    outcome = "right" if request(connection, index, query) else "wrong"
                except Degraded:
                    outcome = "degraded"
                except TimeoutError:
                    outcome = "hung"
                except (Unanswered, OSError, http.client.HTTPException):
                    outcome = "failed"
                self.outcomes.append((request.__name__, outcome, started, time.monotonic()))
                if outcome != "right":
                    time.sleep(0.1)
                if outcome != "right" or random.random() < 0.02:  # new connections reach every worker
                    connection.close()

    def relayed(self, connection, index, query):
        return page_of(post(connection, f"/{index}/_search", search(query))) == self.pages[index, query]

    def clustered(self, connection, index, query):
        hint = f"{query} {random.randrange(10**5):05}"  # so that few come from the cache
        answer = post(connection, f"/{index}/_search", clustered(query, hint))
        topics = answer["aggregations"]["topics"]
        if page_of(answer) != self.pages[index, query]:
            return False
        return self._has_its_usual_topics(topics, index, query)

    def dashboard(self, connection, index, query):
        """Topics of a whole collection."""
        time.sleep(0.5)
        answer = post(
            connection, f"/{index}/_search", {"size": 0, "aggs": {"topics": {"shoc": {"scope": "all"}}}}
        )
        topics = answer["aggregations"]["topics"]
        if "error" in topics["meta"]["shoc"]:
            raise Degraded
        return len(topics["buckets"]) > 1

    def _has_its_usual_topics(self, topics, index, query):
        if {"error", "partial"} & set(topics["meta"]["shoc"]):
            raise Degraded
        found = [(bucket["key"], bucket["doc_count"]) for bucket in topics["buckets"]]
        return bool(found) and found == self.topics.setdefault((index, query), found)

    def new_words(self, connection, index, query):
        """Words that no worker has seen, which would show a cache without a bound."""
        words = ["".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=8)) for _ in range(500)]
        documents = [{"title": " ".join(random.choices(words, k=20))} for _ in range(100)]
        time.sleep(0.05)
        return post(connection, "/_shoc/cluster", {"documents": documents})["sampled"] == 100

    def bulk(self, connection, index, query):
        """The backend makes the ids, so that a repeated request would leave a second document."""
        keys = [uuid.uuid4().hex for _ in range(20)]
        body = "".join(f'{{"index":{{}}}}\n{{"key":"{key}"}}\n' for key in keys).encode()
        time.sleep(0.05)
        items = post(connection, "/written/_bulk", body)["items"]
        written = {key for key, item in zip(keys, items, strict=True) if item["index"]["status"] == 201}
        self.acknowledged |= written
        if len(written) < len(keys):
            raise Unanswered
        return True

    def watch_memory(self):
        while not self.stop.wait(0.1):  # often enough to see the peak of one search
            for worker in [] if self.outages and self.outages[-1][1] is None else self.sidecar.workers():
                self.memory[worker.pid].append(worker.memory_info().rss / MEGABYTE)

    @contextmanager
    def outage(self):
        self.outages.append(span := [time.monotonic(), None])
        yield
        span[1] = time.monotonic()


def post(connection, target, body):
    connection.request("POST", target, body if isinstance(body, bytes) else json.dumps(body).encode(), JSON)
    answer = read_answer(connection.getresponse())
    if answer.status != 200 or answer.json().get("_shards", {}).get("failed"):
        raise Unanswered
    return answer.json()


def page_of(answer):
    return answer["hits"]["total"], [
        (hit["_id"], hit["_score"], hit["_source"]) for hit in answer["hits"]["hits"]
    ]


def drive(soak, server, seconds):
    clients = [soak.relayed] * 3 + [soak.clustered] * 2 + [soak.bulk] * 2 + [soak.new_words, soak.dashboard]
    with ThreadPoolExecutor(len(clients) + 1) as pool:
        running = [pool.submit(soak.watch_memory), *(pool.submit(soak.run_client, each) for each in clients)]
        try:
            time.sleep(seconds * 0.4)
            print("Killing a worker")
            with soak.outage():
                soak.sidecar.workers()[0].kill()
                wait_until(lambda: len(soak.sidecar.events("worker_ready")) == 3)
            time.sleep(seconds * 0.1)
            print("Restarting OpenSearch")
            with soak.outage():
                server.stop()
                server.start()
                indices = ",".join([*soak.indices, "written"])
                health = f"/_cluster/health/{indices}?wait_for_status=yellow&wait_for_no_initializing_shards"
                wait_until(lambda: call(server.url, target=health).status == 200)
            time.sleep(seconds * 0.5)
        finally:
            soak.stop.set()
        for each in running:
            each.result()


def answer_faults(soak):
    counts = Counter()
    for kind, outcome, start, end in soak.outcomes:
        # A connection that was idle when its worker died fails a moment later.
        excused = outcome == "failed" and any(start < to + 1 and since < end for since, to in soak.outages)
        counts[kind, "failed in an outage" if excused else outcome] += 1
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{kind:10} {outcome:20} {count:9,}")
        if outcome in ("wrong", "hung", "failed"):
            yield f"{count} {kind} requests: {outcome}"
    if counts["clustered", "degraded"] > MOST_DEGRADED * counts["clustered", "right"]:
        yield "too many searches came without topics"
    print(f"The slowest answer took {max(end - start for *_, start, end in soak.outcomes):.1f} s.")


def write_faults(soak, client):
    client.indices.refresh(index="written")
    stored = Counter(hit["_source"]["key"] for hit in helpers.scan(client, index="written"))
    missing, repeated = len(soak.acknowledged - set(stored)), stored.total() - len(stored)
    print(f"{len(soak.acknowledged):,} writes acknowledged: {missing} missing, {repeated} repeated.")
    if missing or repeated or not soak.acknowledged:
        yield "writes are missing or repeated"


def memory_faults(soak):
    """The first quarter of a worker's life is its warm-up. A median spans many fillings of its caches."""
    for pid, samples in soak.memory.items():
        quarter = max(1, len(samples) // 4)
        warm, last = median(samples[: 2 * quarter][-quarter:]), median(samples[-quarter:])
        print(
            f"Worker {pid}: {warm:.0f} MB once warm, {last:.0f} MB at its end, {max(samples):.0f} MB at most."
        )
        if last - warm > MOST_GROWTH_MB or max(samples) > MOST_MEMORY_MB:
            yield f"worker {pid} grew too much"


@click.command(help=__doc__)
@click.option("--seconds", default=600, show_default=True, help="How long the load runs, outages aside.")
@click.option(
    "--corpora", type=click.Path(exists=True, file_okay=False), help="A folder of labelled collections."
)
def main(seconds, corpora):
    with (
        running_opensearch() as server,
        OpenSearch(server.url, timeout=120) as client,
        running_sidecar(server.url, "--workers", 2) as sidecar,
    ):
        client.indices.create(index="written", body={"mappings": {"dynamic": False}})
        soak = Soak(server.url, sidecar, loaded_collections(server.url, corpora))
        print(f"Running for {seconds} s")
        drive(soak, server, seconds)
        faults = [*answer_faults(soak), *write_faults(soak, client), *memory_faults(soak)]
        faults += [f"the log has an internal error: {line}" for line in sidecar.events("internal_error")[:3]]
    if faults:
        raise click.ClickException("; ".join(faults))
    print("Passed.")


if __name__ == "__main__":
    main()
