"""SHOC's frame on a graph of similarities: link, merge, nest and judge the members.

docs/method.md says where and why it departs from the paper.
"""

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.methods.grouping import CountedHits, Grouping, Placement
from sidecar.clustering.methods.rotated.graph import LARGE_SAMPLE, Assignment, Graph, large_groups
from sidecar.clustering.methods.rotated.linkage import link_hits, map_projection
from sidecar.clustering.methods.rotated.membership import Siblings, fit_membership
from sidecar.clustering.methods.rotated.merging import for_sample_size, merge_groups
from sidecar.clustering.methods.rotated.similarity import compare_sample
from sidecar.clustering.options import ClusterOptions
from sidecar.deadline import check_time
from sidecar.text.vectors import WordVectors

STRENGTH = 0.4
MERGE_THRESHOLD = 0.135
CHILD_THRESHOLD = 0.15
LINKED_DISTANCE = 0.58  # between the profiles of hits that are linked before any merging
HITS_A_REGROUPING = 500
SMALLEST_SHARE = 0.01  # of the sample, which a topic needs unless the caller asks for very many
# Among whole documents, fewer than this are one thread or one author rather than a subject.
FEW_DOCUMENTS, FEW_DOCUMENTS_SHARE = 4, 0.04
MIN_SUBTOPIC = 3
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
    least = _fewest_documents(float(weights.sum()), sample.are_long, options)
    families = _with_subtopics(_topics(graph, weights, least, options), weights, least, options)
    membership, strengths = fit_membership(graph, families, options.strength or STRENGTH)
    projection = map_projection(graph) if options.map else None

    def place(hits: CountedHits) -> Placement:
        parts = [(membership.sums(block), _coordinates(block, projection)) for block in similarity.of(hits)]
        sums, coordinates = zip(*parts, strict=True)
        return Placement(membership.strengths(np.hstack(sums)), np.vstack(coordinates))

    embeddings = similarity.sample.embeddings
    return Grouping(
        parents=[family.parent for family in families for _ in range(family.group_count)],
        sample=Placement(strengths, _coordinates(similarities, projection)),
        place=place,
        centres=None if embeddings is None else strengths.T @ embeddings,
    )


def _coordinates(
    similarities: NDArray[np.float32], projection: NDArray[np.float64] | None
) -> NDArray[np.float32]:
    """(hits, axes) from (sample, hits). Double precision keeps them the same however BLAS splits a batch."""
    if projection is None:
        return np.zeros((similarities.shape[1], 0), np.float32)
    return (similarities.T @ projection).astype(np.float32)


def _fewest_documents(total: float, are_long: bool, options: ClusterOptions) -> float:
    """How many of the sampled documents a topic needs."""
    least = total * min(SMALLEST_SHARE, 1 / (4 * options.size))
    return max(least, min(FEW_DOCUMENTS, FEW_DOCUMENTS_SHARE * total)) if are_long else least


def _without_small(
    groups: tuple[Assignment, int], weights: NDArray[np.float64], least: float
) -> tuple[Assignment, int]:
    assignment, count = groups
    is_large = np.bincount(assignment + 1, weights)[assignment + 1] >= least
    return large_groups(np.where(is_large, assignment, -1), count)


def _topics(graph: Graph, weights: NDArray[np.float64], least: float, options: ClusterOptions) -> Siblings:
    threshold = options.merge_threshold or MERGE_THRESHOLD
    # Merging cannot part what is linked, so finer topics must begin with finer groups.
    distance = LINKED_DISTANCE * min(MERGE_THRESHOLD / threshold, 1)
    threshold = for_sample_size(threshold, len(graph.hits))
    # Linking takes cubic time, and in a large sample the other hits do as well by joining afterwards.
    # The sample is in the order of its hashes, so its first hits are a fair and steady part of it.
    is_large = len(graph.hits) > LARGE_SAMPLE
    part = Graph.of(graph.similarities[:LARGE_SAMPLE, :LARGE_SAMPLE]) if is_large else graph
    linked, count = merge_groups(part, *link_hits(part, distance, options.quality or 1), threshold)
    groups = np.concatenate((linked, np.full(len(graph.hits) - len(linked), -1))), count
    for _ in range(1 + len(graph.hits) // HITS_A_REGROUPING):
        check_time()
        groups = graph.regroup(*groups)
    return Siblings(-1, graph, *_without_small(groups, weights, least))


def _with_subtopics(
    topics: Siblings, weights: NDArray[np.float64], least: float, options: ClusterOptions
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
                children = Siblings(
                    first_group + number,
                    graph,
                    *_without_small(
                        link_hits(graph, distance), weights[graph.hits], max(MIN_SUBTOPIC, least / 2)
                    ),
                )
                if children.group_count > 1:
                    pending.append((children, depth + 1))
        first_group += family.group_count
    return [family for family, _ in pending]
