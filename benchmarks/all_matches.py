"""Topics over every match through HTTP: how the time grows with the index, and against scikit-learn.

Run: python -m benchmarks.all_matches [--corpora FOLDER] [peer] [growth]
FOLDER holds labelled collections. Without it, the demo's docstrings are searched. The indices stay on the
server named in SHOC_TEST_BACKEND, and a later run uses them again. Without that variable they are loaded
into a throwaway server.
"""

import json
import random
import time
from collections import defaultdict
from statistics import median

import click
import urllib3
from opensearchpy import OpenSearch, helpers
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.labelled_collections import most_text, read_collections
from tests.backend import chosen_backend
from tests.serving import PATIENT, running_sidecar

SIZES = (10_000, 100_000, 1_000_000)
TOPICS = 20
RUNS = 3
PASSAGE = 600
BY_MONTH = {"months": {"date_histogram": {"field": "date", "calendar_interval": "month"}}}
LAST_MONTH = {"range": {"date": {"gte": "1970-12-01"}}}
RISING = {"background_filter": {"bool": {"must_not": LAST_MONTH}}, "order": "lift"}
YEAR_MILLISECONDS = 365 * 24 * 3600 * 1000


def recombined(collection, count):
    """Each document is a title and a passage from two documents of one topic, so few are alike."""
    chance, by_topic = random.Random(0), defaultdict(list)
    for document in collection.documents:
        by_topic[document["topic"]].append(document)
    for number in range(count):
        first = chance.choice(collection.documents)
        body = chance.choice(by_topic[first["topic"]])["body"]
        start = body.rfind(" ", 0, chance.randrange(max(len(body) - PASSAGE, 1))) + 1
        date = number * YEAR_MILLISECONDS // count
        yield {"title": first["title"], "body": body[start : start + PASSAGE], "date": date}


def grown_index(client, collection, count):
    """One shard, left in the segments that loading made, as a live index is."""
    index = f"benchmark-{collection.name}-recombined-{count}"
    if client.indices.exists(index=index) and client.count(index=index)["count"] == count:
        return index
    client.indices.delete(index=index, ignore_unavailable=True)
    fields = {"title": {"type": "text"}, "body": {"type": "text"}, "date": {"type": "date"}}
    settings = {"number_of_replicas": 0, "refresh_interval": "60s"}
    client.indices.create(index=index, body={"settings": settings, "mappings": {"properties": fields}})
    helpers.bulk(client, recombined(collection, count), index=index, chunk_size=5_000)
    client.indices.refresh(index=index)
    return index


def overview(sidecar, index, seed, query=None, children=None, options=None):
    """Seconds in all, seconds of the sidecar's processor time, and the aggregation."""
    topics = {"shoc": {"size": TOPICS, "seed": seed} | (options or {}), "aggs": children or {}}
    body = {"size": 0, "query": query or {"match_all": {}}, "aggs": {"topics": topics}}
    worker = sidecar.workers()[0]
    started, worked = time.perf_counter(), sum(worker.cpu_times()[:2])
    answer = urllib3.request("POST", f"{sidecar.url}/{index}/_search", json=body, timeout=120).data
    seconds, own = time.perf_counter() - started, sum(worker.cpu_times()[:2]) - worked
    return seconds, own, json.loads(answer)["aggregations"]["topics"]


def warm_up(client, index):
    """A new index can overrun the budget once, and the timed sidecar would then keep to small samples."""
    with running_sidecar(client.transport.get_connection().host, *PATIENT) as patient:
        for seed in range(RUNS):
            overview(patient, index, seed)


def report(name, sidecar, index, **search):
    """Each seed draws another sample, so a first search finds nothing cached. A refresh repeats it."""
    overview(sidecar, index, 0, **search)
    seeds = random.sample(range(1, 1_000_000), RUNS)
    pairs = [[overview(sidecar, index, seed, **search) for _ in range(2)] for seed in seeds]
    medians = []
    for kind, runs in zip(("first", "refresh"), zip(*pairs, strict=True), strict=True):
        seconds, own = median(run[0] for run in runs), median(run[1] for run in runs)
        reports = [run[2]["meta"]["shoc"] for run in runs]
        error = max(run[2]["doc_count_error_upper_bound"] for run in runs)
        counts = f"estimated within {error:,}" if error else "exact"
        errors = [
            each.get("error") or each["warnings"][0]
            for each in reports
            if each.keys() & {"error", "warnings"}
        ]
        print(
            f"{name:32}{kind:8}{seconds * 1000:6.0f} ms,",
            f"the cluster's share {max(1 - own / seconds, 0):4.0%},",
            f"{counts}, worker {sidecar.workers()[0].memory_info().rss / 2**20:.0f} MB",
            f"FAILED {len(errors)} of {RUNS}: {errors[0]}" if errors else "",
        )
        medians.append(seconds)
    return medians


def lsa_seconds(collection):
    texts = [f"{document['title']} {document['body'][:1500]}" for document in collection.documents]
    started = time.perf_counter()
    with threadpool_limits(1):
        weights = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True).fit_transform(texts)
        reduced = normalize(TruncatedSVD(100, random_state=0).fit_transform(weights))
        KMeans(TOPICS, random_state=0).fit(reduced)
    return time.perf_counter() - started


def peer(client, sidecar, collection):
    collection.load(client)
    warm_up(client, collection.index)
    first, refresh = report(f"{collection.name}, {len(collection.documents):,}", sidecar, collection.index)
    lsa = median(lsa_seconds(collection) for _ in range(3))
    print(
        f"LSA and k-means {lsa * 1000:.0f} ms: first {first / lsa:.2f} of that, refresh {refresh / lsa:.2f}"
    )


def growth(client, sidecar, collection):
    for count in SIZES:
        index = grown_index(client, collection, count)
        warm_up(client, index)
        report(f"{count:,} documents", sidecar, index)
        report(f"{count:,} documents, by month", sidecar, index, children=BY_MONTH)
        report(f"{count:,} documents, rising", sidecar, index, query=LAST_MONTH, options=RISING)


PARTS = {"peer": peer, "growth": growth}


@click.command(help=__doc__)
@click.option("--corpora", "folder", type=click.Path(exists=True, file_okay=False))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(folder, parts):
    largest = most_text(read_collections(folder))
    with chosen_backend() as url, OpenSearch(url, timeout=600) as client, running_sidecar(url) as sidecar:
        for name in parts or PARTS:
            PARTS[name](client, sidecar, largest)


if __name__ == "__main__":
    main()
