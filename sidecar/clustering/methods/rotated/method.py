"""The default method: SHOC's frame, with the axes rotated so that each stands for one group.

docs/method.md says where and why it departs from the paper.
"""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.methods.grouping import Grouping, Placement
from sidecar.clustering.methods.rotated.axes import leading_axes, varimax
from sidecar.clustering.methods.rotated.graph import Graph, Labels, large_groups
from sidecar.clustering.methods.rotated.membership import Siblings, fit_siblings
from sidecar.clustering.methods.rotated.merging import Merged, merge_groups
from sidecar.clustering.methods.rotated.similarity import Similarity
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.terms.features import Features

STRENGTH = 0.3
MERGE_THRESHOLD = 0.16
CHILD_THRESHOLD = 0.15
MIN_PARENT = 10  # sampled hits
MIN_SUBTOPIC = 3


class _Family(NamedTuple):
    parent: int  # its group, or -1
    siblings: Siblings


class _Tree(Struct, frozen=True):
    """Places hits that the sample did not hold."""

    similarity: Similarity
    families: list[_Family]  # in the order of their groups
    group_count: int
    projection: NDArray[np.float64] | None  # (sample, axes); only the map needs it

    def place(self, hits: Features) -> Placement:
        similarities = self.similarity.of(hits)
        strengths, start = np.empty((self.group_count, similarities.shape[1]), np.float32), 0
        for parent, siblings in self.families:
            own = siblings.strengths(similarities)
            strengths[start : start + len(own)] = own if parent < 0 else own * np.sign(strengths[parent])
            start += len(own)
        return Placement(strengths.T, self.project(similarities))

    def project(self, similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        if self.projection is None:
            return np.zeros((similarities.shape[1], 0), np.float32)
        # Summing in double precision keeps the outcome the same however BLAS splits a batch.
        return (similarities.T @ self.projection).astype(np.float32)


def group(features: Features, options: ClusterOptions) -> Grouping:
    similarity = Similarity.to(features, options)
    graph = Graph.of(similarity.of(features))
    axes = _axes(graph, options)
    count = axes.shape[1]
    loadings = np.concatenate((np.zeros((len(axes), 1), np.float32), varimax(axes)), axis=1)
    fine, kept = large_groups(graph.regroup(loadings.argmax(axis=1), count), count, 2)
    threshold = options.merge_threshold or MERGE_THRESHOLD
    merged = merge_groups(graph.between(fine, len(kept)), np.bincount(fine)[1:].tolist(), threshold)

    families, strengths = _nest(graph, fine, merged, options)
    parents = [family.parent for family in families for _ in range(len(family.siblings.sizes))]
    projection = (axes * graph.damping[:, None]).astype(np.float64) if options.map else None
    tree = _Tree(similarity, families, len(parents), projection)
    sample = Placement(strengths.T, tree.project(graph.similarities))
    return Grouping(parents, sample, tree.place, graph.mean_degree / len(fine))


def _axes(graph: Graph, options: ClusterOptions) -> NDArray[np.float32]:
    hits = len(graph.damping)
    # More axes than topics: merging finds the number of topics, and the rest become subtopics.
    count = min(max(int(2 * min(hits, 256) ** 0.5), options.size + 1), hits // 2)
    values, axes = leading_axes(graph.similarities, graph.damping, count)
    if options.quality and len(values):
        qualities = np.sqrt((values**2).cumsum() / (values**2).sum())
        axes = axes[:, : qualities.searchsorted(options.quality) + 1]
    return axes


def _nest(
    whole: Graph, fine: Labels, tops: list[Merged], options: ClusterOptions
) -> tuple[list[_Family], NDArray[np.float32]]:
    """Settle the members level by level. A large group's subtopics are the parts that merged into it."""
    families: list[_Family] = []
    rows = np.zeros((0, len(fine)), np.float32)
    pending = [(-1, whole, tops, 1)] if tops else []
    for parent, graph, groups, depth in pending:
        labels = graph.regroup(_merged_labels(groups, tops)[fine[graph.hits]], len(groups))
        labels, kept = large_groups(labels, len(groups), 2 if parent < 0 else MIN_SUBTOPIC)
        if len(kept) < (1 if parent < 0 else 2):
            continue
        siblings, strengths = fit_siblings(graph, labels, len(kept), options.strength or STRENGTH)
        for row, group in enumerate(kept if depth < options.depth else []):
            if groups[group].halves and len(inside := strengths[row].nonzero()[0]) >= MIN_PARENT:
                parts = groups[group].parts(options.child_threshold or CHILD_THRESHOLD)
                pending.append((len(rows) + row, whole.among(graph.hits[inside]), parts, depth + 1))
        families.append(_Family(parent, siblings))
        rows = np.concatenate((rows, np.zeros((len(kept), len(fine)), np.float32)))
        rows[-len(kept) :, graph.hits] = strengths
    return families, rows


def _merged_labels(groups: list[Merged], tops: list[Merged]) -> Labels:
    """By its label, which of these groups each fine group went into."""
    labels = [0] * (1 + sum(len(top.groups) for top in tops))
    for label, merged in enumerate(groups, 1):
        for group in merged.groups:
            labels[group + 1] = label
    return np.array(labels)
