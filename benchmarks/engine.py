"""Time `sidecar.cluster(...).to_dict()` on one thread.

Run: python -m benchmarks.engine [--sets FOLDER] [--corpora FOLDER]

The folders hold labelled result sets and whole collections. The demo's docstrings stand in for a missing
one, and the targets do not apply to them. One yardstick is the time that scikit-learn's TfidfVectorizer
takes for the same texts, in the same run.
"""

import multiprocessing
import time
import tracemalloc
from functools import partial
from statistics import median

import click
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

import sidecar
from benchmarks.labelled_collections import most_text, read_collections
from benchmarks.labelled_sets import read_folder
from sidecar.clustering.warming import warm_up

PASSES = 5
NEW_PROCESSES = 2
MOST_SETS = 44  # of a row
HITS = 300
OPENING = 1_500  # characters of a whole document
SNIPPET = 200

FOLDER = click.Path(exists=True, file_okay=False)


@click.command(help=__doc__)
@click.option("--sets", type=FOLDER, help="A folder of labelled result sets.")
@click.option("--corpora", type=FOLDER, help="A folder of collections. The one with most text is searched.")
def main(sets, corpora):
    warm_up()
    print(f"{'workload':56} {'ms':>8} {'yardsticks':>11}  target", flush=True)
    _whole_documents(most_text(read_collections(corpora)))
    _snippets(list(read_folder(sets).values()) if sets else [_demo_sets()])


def _whole_documents(collection):
    """The searches take turns, as they do for users. A search that is repeated would measure a cache."""
    searches = _searches(collection)
    _row(f"{len(searches)} searches of {collection.name} in turn, all hits sampled", searches, target=0.5)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as processes:
        for name, is_worker in ("a new worker", True), ("a new Python process", False):
            passes = [processes.apply(_first_sight, (searches, is_worker)) for _ in range(NEW_PROCESSES)]
            _print_row(f"  the same in {name}, on unseen text", passes, target=1.0)
    print(f"Peak memory for one such search: {_peak_megabytes(searches[0]):.1f} MB")


def _snippets(files):
    web = [sets for sets in files if sets[0]["language"] == "en" and sets[0]["documents"][0]["snippet"]]
    pool = [document for sets in web for each in sets for document in each["documents"]]
    _row("100 snippets", web[0], target=0.9)
    _row("300 snippets", _slices(pool, 300))
    _row("1,000 snippets", _slices(pool, 1_000), target=0.6)
    _row("10,000 snippets", _slices(pool, 10_000), target=0.5)
    _row("1,000 snippets, all sampled", _slices(pool, 1_000), sample_size=1_000)
    _row("100 snippets, semantic: false", web[0], semantic=False)
    _row("100 snippets, method: orthogonal", web[0], method="orthogonal")
    _row("100 snippets, method: signature", web[0], method="signature")
    _row("300 snippets, map: true", _slices(pool, 300), map=True)
    for sets in files:
        if sets[0]["language"] != "en":
            _row(f"About 100 hits in {sets[0]['language']}", sets)
    for size in 100, 1_000, 10_000:
        print(f"Peak memory for {size:,} snippets: {_peak_megabytes(_slices(pool, size)[0]):.1f} MB")


def _cluster(result_set, **options):
    sidecar.cluster(result_set["documents"], query=result_set["query"], **options).to_dict()


def _vectorise(result_set):
    TfidfVectorizer().fit_transform([f"{d['title']} {d['snippet']}" for d in result_set["documents"]])


def _one_pass(work, sets):
    times = []
    for result_set in sets:
        start = time.perf_counter()
        work(result_set)
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def _both_passes(sets, **options):
    return _one_pass(partial(_cluster, **options), sets), _one_pass(_vectorise, sets)


def _row(name, sets, target="", **options):
    """The passes of the engine and the yardstick take turns, as the machine's speed drifts."""
    _print_row(name, [_both_passes(sets[:MOST_SETS], **options) for _ in range(PASSES)], target)


def _print_row(name, passes, target):
    """The median set in the fastest pass."""
    ours, yardstick = map(min, zip(*passes, strict=True))
    print(f"{name:56} {ours:8.2f} {ours / yardstick:11.2f}  {target}", flush=True)


def _first_sight(searches, is_worker):
    if is_worker:
        warm_up()
    threadpool_limits(1)
    return _both_passes(searches)


def _peak_megabytes(result_set):
    _cluster(result_set)
    tracemalloc.start()
    _cluster(result_set)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _slices(pool, size):
    pool = pool * -(-size // len(pool))
    return [
        {"query": "", "documents": [d | {"id": n} for n, d in enumerate(pool[start : start + size])]}
        for start in range(0, len(pool) - size + 1, size)
    ]


def _searches(collection):
    """Each query's best hits by TF-IDF, which spares this benchmark a server."""
    texts = [f"{document['title']} {document['body']}" for document in collection.documents]
    vectoriser = TfidfVectorizer(sublinear_tf=True)
    relevance = (vectoriser.fit_transform(texts) @ vectoriser.transform(collection.queries).T).toarray().T
    openings = [{"title": d["title"], "snippet": d["body"][:OPENING]} for d in collection.documents]
    return [
        {"query": query, "documents": [openings[n] for n in np.argsort(-scores)[:HITS] if scores[n]]}
        for query, scores in zip(collection.queries, relevance, strict=True)
        if scores.any()
    ]


def _demo_sets():
    docstrings = read_collections(None)["docstrings"].documents
    documents = [{"title": d["title"], "snippet": d["body"][:SNIPPET]} for d in docstrings]
    return [each | {"language": "en"} for each in _slices(documents, 100)]


if __name__ == "__main__":
    main()
