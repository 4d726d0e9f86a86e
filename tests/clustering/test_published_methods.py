from itertools import compress

import numpy as np
import pytest
from scipy.sparse import csr_array

import sidecar
from sidecar.clustering.methods.published import decompose, organise
from sidecar.clustering.methods.signature import signatures
from sidecar.clustering.options import ClusterOptions
from tests.clustering.subjects import hits, subjects_of, topics


def binary(rows):
    return np.array([[int(digit) for digit in row] for row in rows.split()], np.float32)


TERMS = ["Summarization", "Relevance", "Topic", "Generic", "Text", "Language", "Model"]
FIGURE_12 = csr_array(
    binary("111100110001 101001000000 010000001011 001000100000 001100001000 000011000100 000011000110").T
)
TABLE_1 = csr_array(
    binary(
        "000001 100101 000101 000100 100100 100000 011110 000110 011000 010110 "
        "001110 011010 011100 010100 010010 001100 001010 100110 011001 111001"
    )
)


def test_figure_12_decomposition():
    svd = decompose(FIGURE_12, quality=0.8, max_rank=7)
    assert svd.singular_values == pytest.approx([3.206, 2.613], abs=1e-3)
    assert svd.quality == pytest.approx(0.811, abs=1e-3)
    x = [[0.76, 0.33, 0.32, 0.26, 0.33, 0.11, 0.15], [-0.25, 0.17, 0.04, -0.09, -0.10, 0.61, 0.72]]
    y = [
        [0.34, 0.34, 0.52, 0.34, 0.08, 0.18, 0.32, 0.24, 0.20, 0.08, 0.15, 0.34],
        [-0.03, -0.08, -0.10, -0.13, 0.51, 0.57, -0.13, -0.10, -0.02, 0.51, 0.29, -0.08],
    ]
    assert pytest.approx(np.array(x), abs=0.011) == svd.term_vectors.T
    assert pytest.approx(np.array(y), abs=0.011) == svd.hit_vectors(FIGURE_12).T


def test_figure_12_clusters_overlap_and_take_their_leading_terms():
    # Commas keep the terms from forming phrases, and a number keeps hits with the same terms apart.
    documents = [
        {"id": number, "title": ", ".join([*compress(TERMS, row), str(number)])}
        for number, row in enumerate(FIGURE_12.toarray(), 1)
    ]
    kept = [f"!{term}" for term in TERMS]
    found = topics(
        sidecar.cluster(documents, method="orthogonal", quality=0.8, strength=0.15, stop_words=kept)
    )
    # The paper also lists D11 in the first and D12 in the second, against its own vectors.
    assert [topic["documents"] for topic in found] == [[1, 2, 3, 4, 6, 7, 8, 9, 12], [5, 6, 10, 11]]
    assert [topic["phrases"][0] for topic in found] == ["Summarization", "Model"]


def test_a_higher_quality_keeps_more_vectors():
    ranks = [len(decompose(FIGURE_12, quality, 7).singular_values) for quality in (0.5, 0.8, 0.9, 1)]
    assert ranks == [1, 2, 3, 7]


def test_figure_13_merges_by_the_union_and_nests_by_the_smaller():
    members = binary("1111111100 0111111110 1100000000 0000000011").T > 0
    hierarchy = organise(members, ClusterOptions(merge_threshold=0.7, child_threshold=0.6))
    assert (hierarchy.bases, hierarchy.parents) == ([[0, 1], [2], [3]], [-1, 0, -1])
    assert organise(members, ClusterOptions(merge_threshold=0.8, child_threshold=0.9)).parents == [
        -1,
        -1,
        0,
        -1,
    ]


def test_a_parent_takes_in_all_of_its_childs_hits():
    members = binary("111110 000111").T
    hierarchy = organise(members > 0, ClusterOptions(merge_threshold=0.9, child_threshold=0.6))
    assert hierarchy.strengths(members).T.tolist() == [[1, 1, 1, 1, 1, 1], [0, 0, 0, 1, 1, 1]]


@pytest.mark.parametrize(
    ("titles", "label"),
    [
        (["otter"] * 5 + ["kelp"] * 3 + ["otter. kelp"], {"Otter", "Kelp"}),
        (["sea otter"] * 4 + ["otter"] * 3, {"Sea Otter"}),
    ],
)
def test_figure_14_joins_the_labels_of_merged_clusters_unless_one_holds_the_other(titles, label):
    documents = [{"title": f"{title}. x{number}"} for number, title in enumerate(titles)]
    result = sidecar.cluster(documents, method="orthogonal", quality=1, merge_threshold=0.1)
    assert [set(topic.phrases) for topic in result.topics] == [label]


@pytest.mark.parametrize(("rank", "distinct_rows"), [(1, 4), (2, 6), (3, 10), (4, 14), (5, 20)])
def test_rounding_the_rank_k_matrix_joins_the_rows_of_table_1(rank, distinct_rows):
    rows = signatures(TABLE_1, decompose(TABLE_1, 1, max_rank=rank), 0.5)
    assert len(np.unique(rows, axis=0)) == distinct_rows


@pytest.mark.parametrize("method", ["orthogonal", "signature"])
def test_clear_subjects_are_found_and_named(method):
    found = topics(sidecar.cluster(hits(bread=20, stars=16, bikes=12), method=method, quality=0.8))
    assert {tuple(subjects_of(topic)) for topic in found} == {("bread",), ("stars",), ("bikes",)}
    assert {"Radio Telescope", "Mountain Bike"} <= {topic["phrases"][0] for topic in found}
