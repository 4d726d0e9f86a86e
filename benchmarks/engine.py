"""Time `sidecar.cluster(...).to_dict()` on one thread: python -m benchmarks.engine [FOLDER]

FOLDER holds labelled result sets. Without it the demo corpus is used, to which the targets do not apply.
One yardstick is the time that scikit-learn's TfidfVectorizer takes for the same texts, in the same run.
"""

import multiprocessing
import time
import tracemalloc
from functools import partial
from statistics import median

import click
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

import sidecar
from benchmarks.labelled_sets import read_folder
from sidecar.clustering.warming import warm_up
from sidecar.demo import corpus

PASSES = 5


@click.command()
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False))
def main(folder):
    files = list(read_folder(folder).values()) if folder else [_demo_sets()]
    web = [sets for sets in files if sets[0]["language"] == "en" and sets[0]["documents"][0]["snippet"]]
    pool = [document for sets in web for each in sets for document in each["documents"]]
    print(f"{'workload':44} {'ms':>8} {'yardsticks':>11}  target", flush=True)
    _unseen(web[0])
    warm_up()
    _row("100 hits", web[0], target=1.2)
    _row("300 hits", _slices(pool, 300))
    _row("1,000 hits", _slices(pool, 1_000), target=0.6)
    _row("10,000 hits", _slices(pool, 10_000), target=0.7)
    _row("1,000 hits, all in the sample", _slices(pool, 1_000), target=2, sample_size=1_000)
    _row("100 hits, semantic: false", web[0], semantic=False)
    _row("100 hits, method: orthogonal", web[0], method="orthogonal")
    _row("100 hits, method: signature", web[0], method="signature")
    _row("300 hits, map: true", _slices(pool, 300), map=True)
    _row("100 hits of 5 kB", _slices(_long_documents(pool), 100))
    for sets in files:
        if sets[0]["language"] != "en":
            _row(f"about 100 hits in {sets[0]['language']}", sets)
    for size in 100, 1_000, 10_000:
        print(f"Peak memory for {size:,} hits: {_peak_megabytes(_slices(pool, size)[0]):.1f} MB")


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


def _row(name, sets, target="", **options):
    """The median set in the fastest pass. The passes of both take turns, as the machine's speed drifts."""
    passes = [
        (_one_pass(partial(_cluster, **options), sets), _one_pass(_vectorise, sets)) for _ in range(PASSES)
    ]
    ours, yardstick = map(min, zip(*passes, strict=True))
    print(f"{name:44} {ours:8.2f} {ours / yardstick:11.2f}  {target}", flush=True)


def _unseen(sets):
    """The first sight of some sets. Each pass needs a new process, and the fastest counts."""
    half = len(sets) // 2
    cases = {
        "in a new worker": (True, [], sets[:5]),
        f"in a worker, after {half} searches": (True, sets[:half], sets[half:]),
        f"from Python, after {half} calls": (False, sets[:half], sets[half:]),
    }
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as processes:
        for name, case in cases.items():
            passes = [processes.apply(_first_and_warm, case) for _ in range(PASSES)]
            first, warm = map(min, zip(*passes, strict=True))
            print(f"{f'100 unseen, {name}':44} {first:8.2f} {first / warm:6.2f}× warm  2×", flush=True)


def _first_and_warm(is_worker, seen, unseen):
    if is_worker:
        warm_up()
    threadpool_limits(1)
    for result_set in seen:
        _cluster(result_set)
    return _one_pass(_cluster, unseen), _one_pass(_cluster, unseen)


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


def _long_documents(pool):
    return [
        {
            "title": pool[start]["title"],
            "snippet": " ".join(d["snippet"] for d in pool[start : start + 50])[:5_000],
        }
        for start in range(0, len(pool) - 50, 25)
    ]


def _demo_sets():
    documents = [{"title": d["title"], "snippet": d["body"][:200]} for d in corpus.documents()]
    return [each | {"language": "en"} for each in _slices(documents, 100)]


if __name__ == "__main__":
    main()
