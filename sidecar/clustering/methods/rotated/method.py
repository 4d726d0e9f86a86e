"""SHOC's frame on a graph of similarities: link, merge, nest and judge the members.

docs/method.md says where and why it departs from the paper.
"""

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.methods.grouping import CountedHits, Grouping, Placement
from sidecar.clustering.methods.rotated.graph import Graph
from sidecar.clustering.methods.rotated.linkage import link_hits, map_projection
from sidecar.clustering.methods.rotated.membership import Siblings, fit_membership
from sidecar.clustering.methods.rotated.merging import merge_groups
from sidecar.clustering.methods.rotated.similarity import compare_sample
from sidecar.clustering.options import ClusterOptions
from sidecar.deadline import check_time
from sidecar.text.vectors import WordVectors

STRENGTH = 0.4
MERGE_THRESHOLD = 0.135
CHILD_THRESHOLD = 0.15
LINKED_DISTANCE = 0.58  # between the profiles of hits that are linked before any merging
MIN_PARENT = 10  # documents that a topic needs to be split


def group(
    sample: CountedHits,
    weights: NDArray[np.float64],
    options: ClusterOptions,
    word_vectors: WordVectors | None,
) -> Grouping:
    """`weights` tells how many documents each sampled hit stands for."""
    similarity, similarities = compare_sample(sample, word_vectors)
    graph = Graph.of(similarities)
    check_time()
    families = _with_subtopics(_topics(graph, options), weights, options)
    membership, strengths = fit_membership(graph, families, options.strength or STRENGTH)
    projection = map_projection(graph) if options.map else np.zeros((len(weights), 0))

    def place(hits: CountedHits) -> Placement:
        # Summing in double precision keeps the outcome the same however BLAS splits a batch.
        to_sample = similarity.of(hits).astype(np.float64)
        return Placement(membership.strengths(to_sample), (to_sample @ projection).astype(np.float32))

    embeddings = similarity.sample.embeddings
    return Grouping(
        parents=[family.parent for family in families for _ in range(family.group_count)],
        sample=Placement(strengths, similarities @ projection.astype(np.float32)),
        place=place,
        centres=None if embeddings is None else strengths.T @ embeddings,
    )


def _topics(graph: Graph, options: ClusterOptions) -> Siblings:
    threshold = options.merge_threshold or MERGE_THRESHOLD
    # Merging cannot part what is linked, so finer topics must begin with finer groups.
    linked = link_hits(graph, LINKED_DISTANCE * min(MERGE_THRESHOLD / threshold, 1), options.quality or 1)
    check_time()
    return Siblings(-1, graph, *graph.regroup(*merge_groups(graph, *linked, threshold)))


def _with_subtopics(
    topics: Siblings, weights: NDArray[np.float64], options: ClusterOptions
) -> list[Siblings]:
    """Level by level, link the hits of each large group again, by how they differ from the rest of it."""
    distance = 1 - (options.child_threshold or CHILD_THRESHOLD)
    pending, first_group = [(topics, 1)] if topics.group_count else [], 0
    for family, depth in pending:
        for number in range(family.group_count if depth < options.depth else 0):
            inside = (family.assignment == number).nonzero()[0]
            if weights[family.graph.hits[inside]].sum() >= MIN_PARENT:
                check_time()
                graph = family.graph.among(inside)
                children = Siblings(first_group + number, graph, *link_hits(graph, distance, centring=1))
                pending += [(children, depth + 1)] * (children.group_count > 1)
        first_group += family.group_count
    return [family for family, _ in pending]
