"""Whatever comes in, the answer is a well-formed result or an error that names the cause."""

import json
import os
import subprocess
import sys
import time
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sidecar
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.pipeline import cluster_documents
from sidecar.errors import OutOfTime
from sidecar.text import lexicon
from tests.clustering.subjects import hits, twelve

pytestmark = pytest.mark.filterwarnings("error", "ignore:Option .* has no effect")
METHODS = ["rotated", "orthogonal", "signature"]
WORDS = [
    "otter",
    "Otters",
    "kelp",
    "sea",
    "the",
    "of",
    "und",
    "7",
    "|",
    ".",
    "<b>",
    "&amp;",
    "苹果",
    "手机",
    "の",
    "\0",
]
texts = st.lists(st.sampled_from(WORDS) | st.text(st.characters(), max_size=3), max_size=7).map(" ".join)
documents = st.lists(st.fixed_dictionaries({"title": texts, "snippet": texts | st.none()}), max_size=30)
choices = st.fixed_dictionaries(
    {"method": st.sampled_from(METHODS)},
    optional={
        "sample_size": st.integers(1, 30),
        "size": st.integers(1, 4),
        "depth": st.integers(1, 4),
        "min_doc_count": st.integers(1, 4),
        "semantic": st.booleans(),
        "map": st.booleans(),
        "query": texts,
        "exclude_labels": st.lists(texts, max_size=2),
        "stop_words": st.lists(texts, max_size=2),
        "synonyms": st.lists(st.lists(texts, max_size=3), max_size=2),
    }
    | dict.fromkeys(["quality", "strength", "merge_threshold", "child_threshold"], st.floats(0.001, 1)),
)


def check_tree(clusters, within, depth, least):
    assert depth > 0 or not clusters
    assert len({cluster["label"] for cluster in clusters}) == len(clusters)
    for cluster in clusters:
        assert cluster["label"].strip()
        assert set(cluster["documents"]) <= within
        assert len(cluster["documents"]) >= (1 if cluster.get("other_topics") else least)
        check_tree(cluster["clusters"], set(cluster["documents"]), depth - 1, least)


@settings(max_examples=400)
@given(documents, choices)
def test_any_hits_give_a_well_formed_result(hit_list, options):
    result = sidecar.cluster(hit_list, **options)
    clusters = json.loads(json.dumps(result.to_dict(), allow_nan=False))["clusters"]
    everything = set(range(len(hit_list)))
    assert {id_ for cluster in clusters for id_ in cluster["documents"]} == everything
    assert len(result.topics) <= options.get("size", 15)
    assert all(0 < topic.score <= 1 and (topic.strengths <= 1).all() for topic in result.topics)
    check_tree(clusters, everything, options.get("depth", 2), options.get("min_doc_count", 2))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "hit_list",
    [[], [{}], [{"title": "One hit"}], [{"title": "", "snippet": None}] * 5, [{"title": "Same text"}] * 50],
)
def test_the_smallest_inputs(hit_list, method):
    result = sidecar.cluster(hit_list, method=method, map=True)
    assert [len(cluster["documents"]) for cluster in result.to_dict()["clusters"]] == [len(hit_list)][
        : len(hit_list)
    ]
    assert result.fold_in(twelve()).folded_in == 12


@pytest.mark.parametrize(
    ("given_documents", "options", "message"),
    [
        ("text", {}, r"\[documents\] must be a list"),
        (["text"], {}, "Document 0 is 'text'"),
        ([{"title": {"a": 1}}], {}, r"\[title\] is a dict"),
        ([{"id": "a"}, {"id": "a"}], {}, r"Several documents have the \[id\] 'a'"),
        ([{"id": []}], {}, r"\[id\] is a list"),
        ([], {"query": 7}, r"\[query\] is a int"),
        ([], {"sample_size": 2001}, r"\[sample_size\] cannot be 2001. Use a whole number from 1 up to 2,000"),
        ([], {"size": True}, r"\[size\] cannot be True"),
        ([], {"strength": float("nan")}, r"\[strength\] cannot be nan"),
        ([], {"method": "lingo"}, "Use one of orthogonal, rotated, signature"),
        ([], {"language": "klingon"}, r"\[language\] cannot be 'klingon'. Use auto or an ISO 639-1 code"),
        ([], {"sample": 5}, r"Unknown option \[sample\]. Did you mean \[sample_size\]"),
        ([], {"stop_words": "word"}, r"\[stop_words\] cannot be 'word'. Use a list"),
        ([], {"stop_words": ["a"] * 10_001}, "up to 10,000 entries"),
        ([], {"synonyms": [["a"] * 100] * 101}, "has 10,100 entries"),
        ([], {"exclude_labels": ["/(/"]}, r"\[exclude_labels\]: The pattern '/\(/' is no regular expression"),
        ([], {"exclude_labels": ["/(a{999}){999}/"]}, "invalid repetition size"),
        ([], {"exclude_labels": [f"{n}*" for n in range(501)]}, "at most 500"),
    ],
)
def test_bad_input_names_its_cause(given_documents, options, message):
    with pytest.raises(sidecar.InvalidInput, match=message):
        sidecar.cluster(given_documents, **options)


def test_no_phrase_spans_two_values_of_a_field():
    result = sidecar.cluster([{"title": ["red", "fox", number]} for number in range(3)])
    assert result.topics[0].label in {"Red", "Fox"}


def test_a_curly_apostrophe_makes_no_other_hit():
    def described(*apostrophes):
        copies = [{"title": f"The baker{mark}s oven", "snippet": "Bread and flour"} for mark in apostrophes]
        return sidecar.cluster(twelve() + copies).to_dict()

    assert described("'", "’") == described("'", "'")


def test_a_deadline_stops_the_work_but_does_not_outlive_the_call(monkeypatch):
    with pytest.raises(OutOfTime):
        cluster_documents(twelve(), "", ClusterOptions(), deadline=time.monotonic() - 1)
    result = cluster_documents(twelve(), "", ClusterOptions(), deadline=time.monotonic() + 600)
    monkeypatch.setattr(time, "monotonic", lambda: float("inf"))
    assert result.fold_in(hits(bread=3)).folded_in == 3


def test_the_same_bytes_in_any_process_whatever_it_has_seen():
    script = (
        "import json, sys, sidecar; from tests.clustering.subjects import *\n"
        "sidecar.cluster(hits(9, roses=int(sys.argv[1]), stars=5, bread=5))\n"
        "documents = twelve() + hits(0, ['bread'], bread=60, stars=40, piano=30)\n"
        "print(json.dumps(sidecar.cluster(documents, map=True, synonyms=['loaf, crust']).to_dict()))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script, seed], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in ("1", "40")
    }
    assert len(outputs) == 1


def test_threads_get_the_same_answers_while_the_word_cache_turns_over(monkeypatch):
    inputs = [
        hits(seed, bread=15, stars=15) + [{"title": f"w{seed}x{n}"} for n in range(60)] for seed in range(24)
    ]
    expected = [sidecar.cluster(hit_list, sample_size=40).to_dict() for hit_list in inputs]
    monkeypatch.setattr(lexicon, "MAX_WORDS", 200)
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(lambda hit_list: sidecar.cluster(hit_list, sample_size=40).to_dict(), inputs))
            == expected
        )
    assert len(lexicon.shared_lexicon().words) <= 200


@pytest.mark.parametrize("unit", ["word ", "x", "字", "<a ", "a.", "&amp;"])
def test_huge_texts_are_read_in_bounded_memory(unit):
    text = unit * (1_000_000 // len(unit))
    sidecar.cluster(twelve())
    tracemalloc.start()
    try:
        result = sidecar.cluster([{"title": f"n{n}", "snippet": text} for n in range(5)] + twelve())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(result.topics) >= 3
    assert peak < 30e6


def test_a_full_word_cache_is_freed_at_once_even_while_its_results_are_kept(monkeypatch):
    result = sidecar.cluster(hits(bread=30, stars=30, piano=30), sample_size=20, map=True)
    old = weakref.ref(lexicon.shared_lexicon())
    with monkeypatch.context() as patch:
        patch.setattr(lexicon, "MAX_WORDS", 0)
        lexicon.shared_lexicon()
    assert old() is None
    assert result.assign(hits(1, bread=1))[0][0].label.startswith("Sourdough")
