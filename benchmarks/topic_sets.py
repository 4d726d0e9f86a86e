"""A served topic set, against the same `filters` aggregation sent straight to the cluster.

Run: python -m benchmarks.topic_sets [--corpora FOLDER] [--rounds N]
Each collection gets a set from `shoc topics fit`. The two ways take turns, and stay on loopback.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

import click

from benchmarks.proxy import loaded_collections, timed
from tests.backend import chosen_backend
from tests.serving import running_sidecar
from tests.web.wire import connect

TARGET = 1.1
WARM_UP = 5


def shoc_topics(*arguments):
    command = [sys.executable, "-m", "sidecar", "topics", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def cases(collection):
    """For each, its parameters, the query of a given round, and a function that places the aggregation."""
    size = len(collection.documents)

    def moving_range(turn):
        return {"range": {"n": {"gte": turn}}}

    def under_histogram(topics):
        return {"histogram": {"field": "n", "interval": size // 12 + 1}, "aggs": {"topics": topics}}

    yield "a moving range", "?request_cache=false", moving_range, lambda topics: topics
    yield "under a histogram", "?request_cache=false", moving_range, under_histogram
    yield "from the request cache", "", lambda _: {"match_all": {}}, lambda topics: topics


def compare(collection, file, backend_url, sidecar_url, rounds):
    exported = json.loads(shoc_topics("export", file))
    served = {"terms": {"field": f"_shoc.{file.stem}", "size": 100}}
    with closing(connect(backend_url)) as direct, closing(connect(sidecar_url)) as proxied:
        for name, parameters, query, placed in cases(collection):
            times = {direct: [], proxied: []}
            for turn in range(WARM_UP + rounds):
                # Whichever goes second finds the cluster's caches warmer, so they take turns at that.
                for connection, topics in [(direct, exported), (proxied, served)][:: 1 if turn % 2 else -1]:
                    body = {"size": 0, "query": query(turn), "aggs": {"result": placed(topics)}}
                    sent = json.dumps(body, separators=(",", ":"), ensure_ascii=False).encode()
                    times[connection].append(
                        timed(connection, f"/{collection.index}/_search{parameters}", sent)[0]
                    )
            straight, through = (median(each[WARM_UP:]) for each in times.values())
            row = f"{collection.name}, {len(exported['filters']['filters'])} topics, {name}"
            print(f"{row:<58}{straight:>9.1f}{through:>9.1f}{through / straight:>7.2f}")


@click.command()
@click.option("--corpora", type=click.Path(exists=True, file_okay=False), help="A folder of collections.")
@click.option("--rounds", default=30, help="Timed requests for each case and way.")
def main(corpora, rounds):
    with chosen_backend() as backend_url, tempfile.TemporaryDirectory() as folder:
        files = {Path(folder, f"{one.name}.json"): one for one in loaded_collections(backend_url, corpora)}
        for file, collection in files.items():
            shoc_topics("fit", collection.index, "--out", file, "--url", backend_url)
        print(f"{f'Median ms. The target ratio is {TARGET}':<58}{'direct':>9}{'served':>9}{'ratio':>7}")
        with running_sidecar(backend_url, "--topic-sets", folder) as sidecar:
            for file, collection in files.items():
                compare(collection, file, backend_url, sidecar.url, rounds)


if __name__ == "__main__":
    main()
